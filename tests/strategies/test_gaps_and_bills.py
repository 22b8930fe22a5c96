"""Gaps, a home's nights and a total's lines, held to plain loops over the reference."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import combinations, pairwise
from random import Random

import numpy as np
import pytest

from strategies.base.arrays import day_number
from strategies.booking.breakdown import breakdown
from strategies.booking.gaps import find_gaps
from strategies.booking.nights import nights_of
from strategies.candidates import Candidates
from tests.strategies.builders import catalog_of, search_of
from tests.strategies.generated import PLACES, World
from tests.strategies.reference import can_stay, total_price

DAY = timedelta(1)
NO_CLOSED_DAYS = {"no_arrival": (), "no_departure": ()}
NO_MINIMUM = {"minimums": {}, "min_nights": None}
NO_MAXIMUM = {"maximums": {}, "max_nights": None}


@pytest.fixture(scope="module", params=list(PLACES)[:3])
def world(request):
    world = World(Random(request.param), request.param, 150)
    for home in world.homes:
        if home.get("blocked"):
            home["blocked"] |= {world.some_day(-3, 45) for _ in range(10)}
    world.catalog = catalog_of(world.homes, world.markets)
    world.rows = world.catalog.homes.rows_of([home["id"] for home in world.homes])
    return world


def longest_stay(world, home, first, stop):
    """The longest stay that the home takes between two days, or None."""
    days = [first + DAY * after for after in range((stop - first).days + 1)]
    search = {"market": "Here", "now": datetime(2000, 1, 1, tzinfo=UTC)}
    stays = (search | {"check_in": one, "check_out": other} for one, other in combinations(days, 2))
    taken = (stay for stay in stays if can_stay(home, stay, world.markets))
    return max(((stay["check_out"] - stay["check_in"]).days for stay in taken), default=None)


def plain_gaps(world, home, days):
    blocked = sorted(home.get("blocked", ()))
    if last := home.get("last_night"):
        blocked = [night for night in blocked if (home["first_night"] or night) <= night <= last]
    for before, stop in pairwise(blocked):
        if world.day <= (first := before + DAY) < stop <= world.day + DAY * days:
            leniency = {
                "min_nights": NO_CLOSED_DAYS | NO_MAXIMUM,
                "max_nights": NO_CLOSED_DAYS,
                "closed_days": {},
            }
            failed = (
                name for name, off in leniency.items() if not longest_stay(world, home | off, first, stop)
            )
            nights = [first + DAY * after for after in range((stop - first).days)]
            prices = [home.get("prices", {}).get(night, home["price"] or None) for night in nights]
            value = None if None in prices else round(sum(prices), 3)
            yield first, stop, value, next(failed, None), longest_stay(world, home | NO_MINIMUM, first, stop)


def test_gaps_are_those_of_a_plain_loop(world):
    gaps = list(find_gaps(world.catalog, world.rows, day_number(world.day), 30))
    assert [
        (gap.row, gap.check_in, gap.check_out, gap.value, gap.cause, gap.selling_minimum) for gap in gaps
    ] == [
        (row, *gap)
        for row, home in zip(world.rows, world.homes, strict=True)
        for gap in plain_gaps(world, home, 30)
    ]
    assert Counter(gap.cause for gap in gaps).keys() >= {None, "min_nights", "closed_days"}
    assert all(bool(gap.advice) == bool(gap.cause) for gap in gaps)
    assert not list(find_gaps(world.catalog, world.rows[:0], day_number(world.day)))


def test_a_homes_nights_show_what_a_search_would_find(world):
    start = day_number(world.day)
    for row, home in zip(world.rows[:60], world.homes, strict=False):
        for night, morning in pairwise(nights_of(world.catalog, row, start, start + 20)):
            takes = (
                night.state == "free" and night.min_nights == 1 and night.may_arrive and morning.may_depart
            )
            assert takes == bool(longest_stay(world, home, night.day, morning.day))
            assert night.price == home.get("prices", {}).get(night.day, home["price"] or None)
            assert night.max_nights == (home.get("maximums", {}).get(night.day) or home["max_nights"] or None)


def test_the_lines_of_a_total_add_up_to_it(world):
    seen = set()
    for nights, row, home in zip([1, 3, 7, 29] * 50, world.rows, world.homes, strict=False):
        stay = {"check_in": world.day, "check_out": world.day + DAY * nights, "guests": 5}
        search = search_of(world.catalog, market="Here", **stay)
        lines = breakdown(Candidates(world.catalog, search, np.array([row])).quotes())
        market = world.markets[home["market"]]
        assert sum(Decimal(str(amount)) for amount in lines.values()) == (
            total_price(home, stay, market) or 0
        )
        assert market["service_fee"] or "service" not in lines
        seen |= lines.keys()
    assert seen >= {"nights", "discount", "extra_guests", "cleaning"}
