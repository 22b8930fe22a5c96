from concurrent.futures import ThreadPoolExecutor

import pytest

from rankdesk.api.serving.requests import SuggestRequest
from rankdesk.api.serving.suggestions import autocomplete
from rankdesk.merchandising.publishing.publications import publish
from strategies.index.completion import home_name_index
from tests.api.callers import body, fault
from tests.strategies.builders import home
from tests.support.stock import add_homes, order_of

AUSTIN = {"latitude": 30.27, "longitude": -97.74}
CABINS = ["h3", "h9", "h14", "h20", "h26", "h29"]


@pytest.fixture
def suggest(api, desk):
    """A function that gives the names of the places, and the ids of the homes."""
    names = {"a1": "Cabin by the lake", "a2": "Blue heron"}
    austin = [home(id, **AUSTIN, name=name, area="Núñez Lake") for id, name in names.items()]
    add_homes(desk, austin, "Austin", tuple(AUSTIN.values()))
    named = [{"id": one, "name": "Cosy cabin", "area": "North Nashville"} for one in CABINS]
    api.submit("homes", homes=[*named, {"id": "closed", "name": "Cabin", "area": "Nowhere"}])

    def ask(q, **given):
        answer = body(api.get("suggest", params={"q": q, **given}))
        return [one["name"] for one in answer["places"]], [one["home_id"] for one in answer["homes"]]

    return ask


def test_it_completes_the_last_word_whatever_the_case_and_accents(api, suggest):
    assert suggest("N") == (["Nashville", "North Nashville", "Núñez Lake"], [])
    assert suggest("nunez au") == (["Núñez Lake"], [])
    assert suggest("au") == (["Austin"], [])
    assert suggest("LOFT cafe") == suggest("café l") == ([], ["h1"])
    for nothing in ("caf lo", "pool", "nowhere", "", "?!"):
        assert suggest(nothing) == ([], [])
    assert body(api.get("suggest?q=lak&fields=price")) == {
        "places": [{"kind": "area", "name": "Núñez Lake", "market": "Austin", **AUSTIN, "homes": 2}],
        "homes": [
            {"rank": 1, "home_id": "a1", "distance_miles": 0, "name": "Cabin by the lake"}
            | {"price": None, "market": "Austin"}
        ],
    }
    for field, given in (("fields.0", "fields=score"), ("market", "market=no"), ("q", f"q={'a' * 301}")):
        assert fault(api.get(f"suggest?{given}")) == (422, field)


def test_homes_come_in_the_live_order_and_pass_the_filters(api, desk, actor, suggest):
    for strategy in ("onion", "price"):
        publish(desk, actor, strategy)
        api.caught_up()
        order = order_of(desk, keyword="cabin")
        assert suggest("cab")[1] == order[:5]
        assert suggest("cab", limit=50)[1] == [*order, "a1"]
    assert suggest("cab", guests=8)[1] == ["h20"]


def test_a_market_confines_it_and_a_position_or_a_history_puts_the_near_first(api, suggest):
    assert suggest("cab", market="austin") == ([], ["a1"])
    assert suggest("n", market="austin")[0] == ["Nashville", "Núñez Lake"]
    assert suggest("n", lat=30, lon=-97)[0] == ["Nashville", "Núñez Lake", "North Nashville"]
    near = suggest("cab", lat=30, lon=-97)[1]
    assert (near[0], len(near)) == ("a1", 5)
    api.submit("events", events=[{"event_id": "e", "type": "click", "home_id": "a2", "member_id": "m"}])
    assert suggest("cab", member_id="m", limit=1)[1] == ["a1"] != suggest("cab", visitor_id="m", limit=1)[1]
    api.submit("events", events=[{"event_id": "f", "type": "favorite", "home_id": "h9", "member_id": "m"}])
    asked = {"strategy": "personal", "limit": 1}
    assert suggest("cab", **asked, member_id="m")[1] == ["h9"] != suggest("cab", **asked)[1]


def test_with_no_homes_or_none_active_and_named_there_is_nothing_to_suggest(desk):
    for homes in ([], [home("closed", active=False)]):
        if homes:
            add_homes(desk, homes)
        answer = autocomplete(SuggestRequest(q="n"), desk.snapshot(), desk.settings, None)
        assert answer == {"places": [], "homes": []}


def test_a_market_does_not_wait_while_all_markets_are_indexed(desk, monkeypatch):
    add_homes(desk, [home("a", name="Cabin")])
    snapshot, meanwhile = desk.snapshot(), []

    def ask(**where):
        return autocomplete(SuggestRequest(q="cab", **where), snapshot, desk.settings, None)["homes"]

    def interrupted(homes, market_id):
        if market_id is None:
            meanwhile.append(pool.submit(ask, market="Nashville").result(timeout=5))
        return home_name_index(homes, market_id)

    monkeypatch.setattr("rankdesk.api.serving.suggestions.home_name_index", interrupted)
    with ThreadPoolExecutor() as pool:
        assert [ask()] == meanwhile
