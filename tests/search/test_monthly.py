from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.guests import ChoiceModel, GuestPopulation
from rankdesk.inventory.calendars import store_calendars
from rankdesk.inventory.markets import edit_market
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.store.packed_calendars import pack_calendar
from rankdesk.tracking.query_sets import generate_query_set
from strategies.base.arrays import day_number
from tests.strategies.builders import home
from tests.support.stock import add_homes

CENTRE = 12.93, 77.62
NOW = datetime.now(UTC)
HERE = ("--market", "Bengaluru")


def day(ahead):
    return NOW.date() + timedelta(ahead)


@pytest.fixture
def load(command, tmp_path):
    def call(*lines):
        (tmp_path / "rooms.csv").write_text("\n".join(lines), "utf-8")
        result = command("import", "homes", tmp_path / "rooms.csv", *HERE)
        assert result.code == 0, result.err
        return result.err

    return call


@pytest.fixture
def rooms(load):
    return load(
        "id,lat,lon,Monthly rent,Gender,Available from,min_nights",
        'ladies,12.93,77.62,"₹9,000/month",Ladies,Immediately,30',
        f'gents,12.931,77.62,"₹8,000",Boys,{day(-40)},30',
        f'mixed,12.932,77.62,"₹15,000",Co-living,{day(20)},90',
        'flat,12.933,77.62,"₹1,20,000",,,330',
    )


def found(desk, **options):
    return set(prepare_query(desk, parse_search(market="Bengaluru", **options)).run().home_ids)


def test_a_move_in_needs_a_free_month_and_meets_any_minimum(desk, actor, rooms, command):
    assert "prices in INR a month" in rooms
    assert found(desk, move_in=day(19)) == {"ladies", "gents", "flat"}
    assert len(found(desk, move_in=day(20))) == 4
    with desk.write(actor, "availability") as write:
        store_calendars(write, {"flat": pack_calendar(day_number(day(49)), np.ones(9, bool), None)})
    assert "flat" in found(desk, move_in=day(19)) - found(desk, move_in=day(20))
    why = command("explain", "mixed", *HERE, "--move-in", day(5), "--budget", 10000).out
    assert f"Available from {day(20).day} {day(20):%B %Y}" in why
    assert "Costs ₹15,000/month; the search was for at most ₹10,000/month" in why
    assert "not both" in command("rank", *HERE, "--move-in", day(5), "--check-out", day(9)).err


def test_gender_rules_and_the_budget_are_hard_filters(desk, rooms):
    assert found(desk, gender="women") == {"ladies"}
    assert found(desk, gender="men") == {"gents"}
    assert found(desk, gender="open-to-women") == {"ladies", "mixed", "flat"}
    assert found(desk, gender="open-to-men", max_price=15_000) == {"gents", "mixed"}
    assert found(desk, gender="any") == {"mixed", "flat"}


def test_a_later_file_moves_the_day_but_never_wipes_a_nightly_calendar(desk, actor, rooms, load):
    lines = "id,Available from", f"mixed,{day(3)}", f"ladies,{day(200)}", "gents,now"
    assert "available: 2 homes" in load(*lines)
    assert "available: 0 homes" in load(*lines)
    assert found(desk, move_in=day(3)) == {"gents", "mixed", "flat"}
    edit_market(desk, actor, "Bengaluru", {"lets_by": "night"})
    assert "is not used, because Bengaluru lets by the night" in load("id,Available from", "ladies,now")
    assert "ladies" not in found(desk, move_in=day(3))


def test_nightly_homes_next_door_never_pass_for_cheap_rooms(desk, rooms):
    add_homes(desk, [home("hotel", latitude=12.93, longitude=77.62, price=2000)], "By the night", CENTRE)
    assert found(desk, radius_miles=5, max_price=9000) == {"ladies", "gents"}
    assert prepare_query(desk, parse_search(market="By the night", radius_miles=5)).run().home_ids == [
        "hotel"
    ]


def test_typical_and_simulated_guests_are_tenants(desk, rooms):
    snapshot, random = desk.snapshot(), np.random.default_rng(1)
    catalog, [market] = snapshot.catalog, snapshot.markets
    searches = generate_query_set(catalog, market, NOW).searches
    assert {one.stay and one.stay.is_move_in for one in searches} == {None, True}
    assert {"women", "open-to-men"} < {one.options.get("gender") for one in searches}
    assert 0.5 < np.mean(["max_price" in one.options for one in searches]) < 1
    crowd = GuestPopulation(catalog, market, NOW)
    [guest] = crowd.draw_guests(random, [NOW])
    taste = ChoiceModel(catalog, crowd.norms, Assumptions(), random)
    taste.charm[:] = 1e6
    assert guest.search.stay.is_move_in
    assert [
        one.revenue for one in taste.simulate_events(random, catalog, guest, ["gents"]) if one.revenue
    ] == [48_000]
