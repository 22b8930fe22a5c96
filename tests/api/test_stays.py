"""What a running server answers about stays that cannot be booked, and once its market is deleted."""

from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.market_deletion import delete_market
from rankdesk.inventory.markets import edit_market
from tests.api.callers import fault, ids
from tests.strategies.builders import home
from tests.support.stock import add_homes

PAST = {"check_in": "2020-03-06", "check_out": "2020-03-09"}
LATER = {"check_in": "2090-03-06", "check_out": "2090-03-09"}


def test_a_past_stay_and_a_lacking_calendar_are_named_as_the_cause(api, desk):
    def left_out(stay):
        answer = api.submit("rerank", home_ids=["h0", "h1"], market="Nashville", **stay)
        return {one["home_id"]: one["because"] for one in answer["left_out"]}

    assert api.search(**PAST)["empty_because"]["filter"] == "past"
    assert (left_out(PAST), left_out(LATER)) == ({"h0": "past", "h1": "past"}, {})
    edit_market(desk, SYSTEM, "Nashville", {"needs_calendar": True})
    assert ids(api.caught_up().search(**LATER)) == ["h1"]
    assert left_out(LATER) == {"h0": "no_calendar"}


def test_a_server_outlasts_its_last_market(api, desk):
    assert api.search()["total"] == 30
    delete_market(desk, SYSTEM, desk.snapshot().markets[0].id)
    assert api.caught_up().health()["homes"] == 0
    add_homes(desk, [home("h0")])
    assert ids(api.caught_up().search()) == ["h0"]


def test_a_full_batch_of_a_years_prices_fits_and_the_next_search_sees_it(api):
    year = {"check_in": "2090-01-01", "check_out": "2091-01-01", "prices": [1234.56] * 365}
    answer = api.submit("availability", nights=[{"home_id": "h2", **year}] * 1000)
    assert answer["changed"] == 1
    (result,) = api.search(**LATER, min_price=1000, fields="price")["results"]
    assert (result["home_id"], result["price"], result["total_price"]) == ("h2", 380, 3703.68)
    short = {"home_id": "h2", **LATER, "prices": [1, None]}
    assert fault(api.post("availability", json={"nights": [short]})) == (422, "nights.0.prices")


def test_a_search_that_finds_nothing_offers_other_dates_and_flexible_ones_find_them(api):
    api.submit("availability", nights=[{"home_id": "h2", **LATER, "closed_to_arrival": True}])
    wanted = LATER | {"min_price": 380, "max_price": 380}
    alternatives = api.search(**wanted)["alternatives"]
    assert alternatives["dates"][0] == {"check_in": "2090-03-05", "check_out": "2090-03-08", "total": 1}
    assert (alternatives["without"]["options"], alternatives["without"]["total"]) == (
        ["min_price", "max_price"],
        29,
    )
    (result,) = api.search(**wanted, flex_days=1)["results"]
    assert (result["home_id"], result["check_in"], result["total_price"]) == ("h2", "2090-03-05", 1140)
    assert api.search(**LATER)["alternatives"] is None
    assert fault(api.get("search", params={"market": "Nashville", **LATER, "flex_days": 8})) == (
        422,
        "flex_days",
    )
