from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from models import SearchPageRow, SearchRow
from rankdesk.admin.keys import Keyring
from rankdesk.api.serving.cursors import Cursor
from rankdesk.api.serving.requests import PageRequest
from rankdesk.core.errors import FieldError
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.publishing.publications import cancel_publication, publish, roll_back
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy, save_version
from rankdesk.search.results import ALL_RESULT_FIELDS, results_page
from strategies.index.priorities import Priority
from tests.api.callers import fault, ids, until
from tests.merchandising.publishing.changes import with_capacity_weight
from tests.support.stock import order_of, query_of

STAY = {"check_in": "2090-01-01", "check_out": "2090-01-03"}


def test_a_guest_gets_the_previews_page_without_what_is_private(api, desk, actor):
    save_priorities(desk, actor, [Edit("h20", Priority(100))], "A reason")
    api.caught_up()
    for search in (
        {},
        {"market": None, "lat": 36.17, "lon": -86.7, "radius_miles": 6, "guests": 4, "max_price": 350},
        {"market": None, "box": "36.1,-86.9,36.3,-86.7", **STAY},
        {"polygon": "36.0,-87;36.4,-87;36.2,-86.6", "strategy": "priority"},
        {"market": None, "place": "nashville", "keyword": "CAFE", "tags": ["pool"]},
        {"guests": 99},
    ):
        preview = results_page(query_of(desk, **search), 1, 12)
        answer = api.search(**search, page_size=12, fields=",".join(ALL_RESULT_FIELDS[1:]))
        for result in preview["results"]:
            del result["score"]
        assert {name: answer[name] for name in answer.keys() - {"search_id", "next_cursor"}} == preview
        assert bool(answer["results"]) == ("guests" not in search or search["guests"] < 99)
    assert api.search()["results"][0].keys() == {"rank", "home_id", "distance_miles"}
    assert ids(api.search(sort="price", strategy="priority")) == [f"h{n}" for n in range(29, -1, -1)]
    for private in ("score", "priority", "revenue", "owner_id", "address"):
        assert fault(api.ask(fields=private)) == (422, "fields.0")


def test_a_page_has_the_markets_size_and_a_cursor_keeps_its_own(api, desk, actor):
    edit_market(desk, actor, "Nashville", {"page_size": 12})
    first = api.caught_up().search()
    edit_market(desk, actor, "Nashville", {"page_size": 5})
    second = api.caught_up().search(cursor=first["next_cursor"])
    assert (first["page_size"], ids(first) + ids(second)) == (12, order_of(desk)[:24])
    assert (len(ids(api.search())), len(ids(api.search(page_size=7)))) == (5, 7)


def test_only_the_attributes_made_public_can_be_filtered_by(api):
    api.submit("homes", homes=[{"id": "h3", "attributes": {"view": "Lake", "pets": 2.0, "margin": 31}}])
    assert ids(api.search(attribute=["view=lake", "pets=2"])) == ["h3"]
    refusals = [api.ask(attributes=one) for one in ("margin=31", "margin=30")]
    assert fault(refusals[0]) == (422, "attributes")
    assert refusals[0].text == refusals[1].text


def test_pages_keep_to_one_order_across_a_publish_and_are_logged_as_one_search(api, desk, actor):
    before, asked = order_of(desk, guests=1), {"visitor_id": "v1", "guests": 1}
    pages = [api.search(**asked, page_size=8)]
    publish(desk, actor, "price")
    api.caught_up()
    while cursor := pages[-1]["next_cursor"]:
        pages.append(api.search(**asked, cursor=cursor))
    assert [home for page in pages for home in ids(page)] == before != ids(api.search(**asked))
    assert [one["rank"] for page in pages for one in page["results"]] == list(range(1, 31))

    cursor, (search_id,) = pages[0]["next_cursor"], {page["search_id"] for page in pages}
    assert ids(api.search(**asked, cursor=cursor, page=4)) == before[24:]
    for other in ({"guests": 2}, {"visitor_id": "v2"}, {"sort": "price"}, {"cursor": cursor[::-1]}):
        assert fault(api.ask(**asked | {"cursor": cursor} | other)) == (422, "cursor")
    assert fault(api.ask(**asked, cursor=cursor, page_size=9)) == (422, "page_size")

    until(lambda: not api.health()["search_log"]["waiting"])
    with desk.read() as session:
        logged = session.get(SearchRow, search_id)
        shown = select(SearchPageRow).filter_by(search_id=search_id).order_by(SearchPageRow.first_position)
        assert [(one.first_position, one.home_ids) for one in session.scalars(shown)] == [
            (start + 1, before[start : start + 8]) for start in range(0, 30, 8)
        ]
        assert (logged.visitor_id, logged.strategy, logged.total) == ("v1", "onion@1", 30)
        assert logged.options == {"market": "Nashville", "guests": 1}


def test_a_cursor_keeps_its_time_for_a_day(api, desk, actor):
    market, now = desk.snapshot().market("Nashville"), datetime.now(UTC)
    request, version = PageRequest(market="Nashville"), desk.snapshot().registry.find("priority")
    with desk.read() as session:
        secret = Keyring.load(session).secret

    def begun(ago):
        return Cursor("s", version.id, (now - ago).timestamp(), 0, 1, 1).encrypt(request, secret)

    earlier = timedelta(hours=23, minutes=59)
    ended = Priority(100, live_until=market.today(now - earlier))
    save_priorities(desk, actor, [Edit("h29", ended)], "It ended at midnight", as_of=ended.live_until)
    assert ids(api.caught_up().search(cursor=begun(earlier))) == ["h29"]
    with pytest.raises(FieldError, match="24 hours"):
        Cursor.decrypt(PageRequest(market="Nashville", cursor=begun(timedelta(hours=25))), secret)


def test_a_draft_is_neither_served_nor_named_until_it_has_been_live(api, desk, actor):
    first = copy_strategy(desk, actor, "priority", "Summer")
    for name in ("Unsaid", "Later", "Called off"):
        copy_strategy(desk, actor, "priority", name)
    publish(desk, actor, "Summer")
    roll_back(desk, actor)
    save_version(desk, actor, first, with_capacity_weight(first, 3))
    for name, days in (("Called off", 1), ("Later", 2)):
        publish(desk, actor, name, at=datetime.now(UTC) + timedelta(days))
    cancel_publication(desk, actor, desk.snapshot().registry.scheduled(datetime.now(UTC))[0].id)

    served = api.caught_up().search(strategy="summer", page_size=1)
    assert (served["strategy"], served["version"]) == ("Summer", 1)
    for draft in ("Summer@2", "unsaid", "later", "called off"):
        answer = api.ask(strategy=draft)
        assert fault(answer) == (422, "strategy")
        assert not any(name in answer.text for name in ("Unsaid", "Later", "Called off"))
    delete_strategy(desk, actor, "Summer")
    assert fault(api.caught_up().ask(strategy="summer", cursor=served["next_cursor"])) == (422, "cursor")


def test_markers_hold_every_result_and_split_when_they_say(api):
    def markers(zoom, **search):
        return api.search(cluster_zoom=zoom, page_size=1, **search)["clusters"]["markers"]

    (whole,) = markers(2)
    assert (whole["count"], whole["rank"], whole["home_id"]) == (30, 1, ids(api.search())[0])
    assert len(markers(whole["splits_at_zoom"] - 1)) == 1 < len(markers(whole["splits_at_zoom"]))
    pins = sorted(markers(19), key=lambda pin: pin["rank"])
    assert [(pin["home_id"], pin["latitude"], pin["splits_at_zoom"]) for pin in pins] == [
        (one["home_id"], one["latitude"], None) for one in api.search(fields="latitude")["results"]
    ]
    assert markers(10, guests=99) == []


def test_rerank_orders_what_it_is_sent_and_accounts_for_the_rest(api, desk):
    sent = ["h29", "h1", "nobody", "h5", "closed", "h0", "h12", "h5"]
    asked = {"lat": 36.5, "lon": -86.78, "guests": 3, "strategy": "priority", **STAY}
    answer = api.submit("rerank", home_ids=sent, **asked)
    assert ids(answer) == [one for one in order_of(desk, **asked, radius_miles=99) if one in sent]
    assert answer["total"] == 3
    assert {one["home_id"]: one["because"] for one in answer["left_out"]} == {
        "h1": "dates",
        "nobody": "unknown",
        "closed": "active",
        "h0": "guests",
    }
    near = api.submit("rerank", home_ids=["h29", "h0"], market="Nashville", radius_miles=1)
    assert near["left_out"] == [{"home_id": "h29", "because": "area"}]
    assert api.submit("rerank", home_ids=[], market="Nashville")["results"] == []


def test_a_guests_own_sort_is_logged(api, desk):
    search_id = api.search(sort="price")["search_id"]
    until(lambda: not api.health()["search_log"]["waiting"])
    with desk.read() as session:
        assert session.get(SearchRow, search_id).options["sort"] == "price"
