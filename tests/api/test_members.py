from base64 import urlsafe_b64decode
from uuid import uuid4

from rankdesk.merchandising.publishing.publications import publish
from rankdesk.tracking.events.replay import replay
from tests.api.callers import body, fault, ids, until
from tests.api.test_live import database_away
from tests.strategies.builders import home
from tests.support.stock import add_homes, order_of

MEMBER = {"member_id": "m"}


def did(api, kind, home_id):
    api.submit("events", events=[{"event_id": uuid4().hex, "type": kind, "home_id": home_id, **MEMBER}])


def logged(api, desk, actor, answer):
    until(lambda: not api.health()["search_log"]["waiting"])
    return replay(desk, actor, answer["search_id"])


def recommended(api, **given):
    return body(api.get("recommendations", params=given))


def test_a_member_gets_their_own_order_and_keeps_it_from_page_to_page(api, desk, actor):
    common = ids(api.search())
    did(api, "favorite", "h28")
    assert (ids(answer := api.search(**MEMBER)), answer["personal"]) == (common, False)
    publish(desk, actor, "personal")
    assert ids(api.caught_up().search(visitor_id="m")) == ids(api.search(member_id="new")) == common
    assert ids(api.search(**MEMBER, sort="distance")) == order_of(desk, strategy="distance")

    own, pages = order_of(desk, **MEMBER), [api.search(**MEMBER, page_size=8)]
    assert ids(api.submit("rerank", home_ids=common, market="Nashville", **MEMBER)) == own != common
    did(api, "favorite", "h7")
    while cursor := pages[-1]["next_cursor"]:
        assert b"h28" not in urlsafe_b64decode(f"{cursor}==")
        assert fault(api.ask(member_id="other", cursor=cursor)) == (422, "cursor")
        pages.append(api.search(**MEMBER, cursor=cursor))
    assert [one for page in pages for one in ids(page)] == own != ids(api.search(**MEMBER))

    seen = logged(api, desk, actor, pages[0])
    assert (seen.row.member_id, seen.row.personal, list(seen.shown.values())) == ("m", True, own)
    assert seen.row.options == {"market": "Nashville"}
    assert api.submit("erase", **MEMBER)["events"] == 2
    assert ids(api.search(**MEMBER)) == common


def test_without_the_database_a_member_gets_the_common_order_or_the_rest_of_their_own(api, desk, postgres):
    did(api, "favorite", "h28")
    asked = MEMBER | {"strategy": "personal"}
    common, own, first = ids(api.search()), ids(api.search(**asked)), api.search(**asked, page_size=15)
    with database_away(desk, postgres):
        assert (ids(answer := api.search(**asked)), answer["personal"]) == (common, False)
        assert ids(api.search(**asked, cursor=first["next_cursor"])) == own[15:] != common[15:]
        assert ids(recommended(api, **MEMBER)) == common[:12]
    until(lambda: api.health()["status"] == "ok")
    until(lambda: api.search(**asked)["personal"])


def test_recommendations_for_the_front_page_an_area_a_tag_and_a_home(api, desk, actor):
    austin = {"latitude": 30.27, "longitude": -97.74}
    add_homes(desk, [home(f"a{n}", **austin, price=100 * n) for n in (1, 2, 9)], "Austin", (30.27, -97.74))
    api.submit("homes", homes=[{"id": one, "area": "Östra"} for one in ("h2", "h27", "closed")])
    assert ids(recommended(api, visitor_id="v")) == order_of(desk)[:12]
    assert ids(recommended(api, tag="pool")) == ["h1"]
    assert sorted(ids(recommended(api, area="ostra"))) == ["h2", "h27"]
    assert ids(recommended(api, home_id="a1")) == ["a2", "a9"]
    assert ids(recommended(api, home_id="a1", min_price=500)) == ["a9"]

    did(api, "favorite", "a9")
    front = recommended(api, **MEMBER, limit=2)
    assert (front["market"], front["personal"], ids(front)) == ("Austin", True, ["a9", "a2"])
    for liked in ("h2", "h27", "h27"):
        did(api, "favorite", liked)
        answer = recommended(api, **MEMBER, area="Östra")
    assert ids(answer) == ["h27", "h2"]
    row = logged(api, desk, actor, answer).row
    assert (row.source, row.strategy, row.options["area"]) == ("recommendation", "recommended@1", "Östra")
    for field, given in (("home_id", {"home_id": "no"}), ("area", {"area": "no"}), ("limit", {"limit": 101})):
        assert fault(api.get("recommendations", params=given)) == (422, field)


def test_recommendations_keep_to_the_live_page_rules(api, desk, actor):
    api.submit("homes", homes=[{"id": "h7", "confirmed_on": "2020-01-01"}])
    assert "h7" in ids(recommended(api, home_id="h0"))
    publish(desk, actor, "balanced")
    assert "h7" not in ids(recommended(api.caught_up(), home_id="h0", limit=100))
