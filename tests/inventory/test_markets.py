import pytest
from sqlalchemy import select

from models import MarketRow
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.inventory.markets import edit_market, market_settings_of, rename_areas
from rankdesk.merchandising.history import undo
from tests.strategies.builders import CENTRE, home
from tests.support.stock import add_homes, order_of, query_of


@pytest.mark.parametrize(
    ("centre", "expected"),
    [
        (CENTRE, ("America/Chicago", "USD", "mi")),
        ((40.42, -3.70), ("Europe/Madrid", "EUR", "km")),
        ((12.97, 77.59), ("Asia/Kolkata", "INR", "km")),
    ],
)
def test_a_new_market_takes_the_customs_of_its_place(desk, centre, expected):
    add_homes(desk, [], "New", centre)
    market = desk.snapshot().market("new")
    assert (market.time_zone, market.currency, market.distance_unit) == expected


def test_moving_the_centre_moves_a_search_of_the_whole_market(desk, actor):
    far = home("far", 8)
    add_homes(desk, [home("near", 1), far])
    edit_market(desk, actor, "Nashville", {"latitude": far["latitude"], "longitude": far["longitude"]})
    assert order_of(desk, strategy="distance") == ["far", "near"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"time_zone": "Mars/Base"}, "not a time zone"),
        ({"currency": "XYZ1"}, "not a currency"),
        ({"name": "MEMPHIS"}, "already a market"),
        ({"name": " "}, "name"),
        ({"cluster_radius": 5}, "cluster_radius"),
        ({"service_fee": 101}, "service_fee"),
        ({"service_fee": 0.12}, "for 12%, give 12"),
        ({"service_fee": "-1%"}, "service_fee"),
        ({"service_fee": 10, "lets_by": "month"}, "by the month has no service fee"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_a_bad_setting_is_refused_by_name(desk, actor, changes, cause):
    add_homes(desk, [])
    add_homes(desk, [], "Memphis")
    with pytest.raises(RankdeskError, match=cause):
        edit_market(desk, actor, "Nashville", changes)


def test_a_stale_form_does_not_put_back_an_old_setting(desk, actor):
    add_homes(desk, [])
    seen = market_settings_of(desk.snapshot().markets[0])
    edit_market(desk, actor, "Nashville", seen | {"currency": "EUR"}, seen)
    assert edit_market(desk, actor, "Nashville", seen | {"distance_unit": "km"}, seen) == ["distance_unit"]
    with pytest.raises(ConflictError):
        edit_market(desk, actor, "Nashville", seen | {"currency": "GBP"}, seen)
    assert desk.snapshot().markets[0].currency == "EUR"


def test_areas_given_one_name_become_one_place(desk, actor):
    add_homes(desk, [home("a", 1, area="37203"), home("b", 3, area="37204"), home("c", 9, area="37205")])
    rename_areas(desk, actor, "Nashville", {"37203": "Centre", "37204": "Centre"})
    assert sorted(order_of(desk, place="centre", radius_miles=1.1)) == ["a", "b"]
    with pytest.raises(RankdeskError, match="renamed “37203” to “Centre”"):
        rename_areas(desk, actor, "Nashville", {"37203": "Again"})


def test_a_service_fee_reaches_a_running_search_and_can_be_undone(desk, actor, command):
    add_homes(desk, [home("a", price=100, cleaning_fee=40)])

    def total():
        return query_of(desk, check_in="2040-06-01", check_out="2040-06-03").run().homes.quotes().totals[0]

    assert total() == 240
    assert command("market", "set", "Nashville", "service_fee=12.5%").code == 0
    assert total() == 270
    assert "12.5%" in command("market", "list").out
    assert "Changed the service fee of Nashville" in command("history").out
    undo(desk, actor, desk.snapshot().revision)
    assert total() == 240


def stored_need(desk):
    with desk.read() as session:
        return session.scalar(select(MarketRow.needs_calendar))


def test_saving_other_settings_leaves_the_need_of_a_calendar_undecided(desk, actor):
    add_homes(desk, [])
    seen = market_settings_of(desk.snapshot().markets[0])
    assert edit_market(desk, actor, "Nashville", seen | {"currency": "EUR"}, seen) == ["currency"]
    assert stored_need(desk) is None
    assert edit_market(desk, actor, "Nashville", seen | {"needs_calendar": True}, seen) == ["needs_calendar"]
    assert desk.snapshot().markets[0].needs_calendar is True
    undo(desk, actor, desk.snapshot().revision)
    assert stored_need(desk) is None


def test_a_command_can_decide_that_no_calendar_is_needed(desk, command):
    add_homes(desk, [])
    assert command("market", "set", "Nashville", "needs_calendar=false").code == 0
    assert stored_need(desk) is False
