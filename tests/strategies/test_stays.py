"""Prices of stays, flexible dates and alternatives, on cases that can be worked out by hand."""

from copy import deepcopy
from datetime import date, timedelta
from random import Random

import numpy as np
import pytest

from rankdesk.search.results import results_of
from strategies.alternatives import FEW_RESULTS, MAX_MOVE_DAYS, MAX_OTHER_DATES, alternatives_to
from strategies.base.stays import moves_within
from strategies.booking import rules
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.explain import exclusions, why_empty
from strategies.index import prices
from strategies.index.calendar import NO_CALENDAR, Calendar, CalendarBatch, PackedCalendar
from strategies.index.terms import PRICE_STEPS, pack_runs
from strategies.signals.field import FieldSignal
from strategies.strategy import Strategy
from tests.strategies import reference
from tests.strategies.agreement import assert_agree
from tests.strategies.builders import MARKETS, catalog_of, home, ranked, search_of
from tests.strategies.generated import World


def july(day):
    return date(2026, 7, day)


def stay(first, stop):
    return {"check_in": july(first), "check_out": july(stop)}


def offers(homes, **search):
    results = results_of(ranked(homes, **search), 0, ())
    return {one["home_id"]: (one.get("check_in"), one["total_price"]) for one in results}


def test_a_total_has_nights_extra_guests_cleaning_and_the_service_fee():
    fees = {"guests_included": 4, "extra_guest_fee": 15, "cleaning_fee": 80}
    homes = [home("a", capacity=6, price=100, prices={july(3): 160}, **fees)]
    markets = {"Nashville": MARKETS["Nashville"] | {"service_fee": 10}}
    assert offers(homes, markets=markets, guests=5, **stay(1, 4)) == {"a": (None, 533.5)}


def test_a_limit_is_met_to_the_cent_and_an_unpriced_night_makes_the_total_unknown():
    homes = [
        home("exact", price=199.99),
        home("a cent more", price=199.99, cleaning_fee=0.01),
        home("unpriced", prices={july(1): 50, july(2): 50}),
    ]
    assert offers(homes, max_price=199.99, **stay(1, 4)) == {"exact": (None, 599.97)}
    assert offers(homes, **stay(1, 4))["unpriced"] == (None, None)
    assert offers(homes, max_price=60, **stay(1, 3)) == {"unpriced": (None, 100)}


def test_a_home_priced_at_0_is_not_offered_for_its_fees_alone():
    homes = [
        home("placeholder", price=0, cleaning_fee=40),
        home("partly priced", price=0, cleaning_fee=40, prices={july(1): 50}),
    ]
    assert offers(homes, **stay(1, 3)) == {"placeholder": (None, None), "partly priced": (None, None)}
    assert offers(homes[:1], max_price=100, **stay(1, 2)) == {}
    assert offers(homes, max_price=100, **stay(1, 2)) == {"partly priced": (None, 90)}


def test_monthly_rooms_keep_their_own_price():
    markets = {"Nashville": MARKETS["Nashville"] | {"lets_by": "month", "service_fee": 10}}
    ranking = ranked([home("a", price=900, cleaning_fee=50)], markets=markets, max_price=900, **stay(1, 31))
    assert results_of(ranking, 0, ("price",))[0].keys() == {"rank", "home_id", "distance_miles", "price"}


def test_a_signal_reads_the_price_of_the_stay_and_caches_none_of_it():
    catalog = catalog_of([home("a", price=100, prices={july(4): 400}), home("b", price=150)])
    cheap_first = Strategy(signals=(FieldSignal(field="price", weight=-1),))
    searches = [{}, stay(3, 5), stay(1, 3), {}]
    scores = [rank(catalog, cheap_first, search_of(catalog, **one)).scores.tolist() for one in searches]
    assert scores == [[-100, -150], [-150, -250], [-100, -150], [-100, -150]]


def test_flexible_dates_take_the_smallest_move_then_the_earlier_and_never_the_past():
    homes = [
        home("as asked", price=100),
        home("either way", price=100, prices={july(9): 40}, no_arrival={july(10)}),
        home("later", price=100, blocked={july(9), july(10), july(11)}),
        home("too far", price=100, blocked={july(9), july(11), july(13)}),
    ]
    assert offers(homes, flex_days=2, **stay(10, 12)) == {
        "as asked": ("2026-07-10", 200),
        "either way": ("2026-07-09", 140),
        "later": ("2026-07-12", 200),
    }
    yesterday = {"check_in": date(2026, 3, 1), "check_out": date(2026, 3, 2), "flex_days": 1}
    assert offers(homes[:1], **yesterday) == {"as asked": ("2026-03-02", 100)}


def test_flexible_dates_in_two_rounds_agree_with_the_reference(monkeypatch):
    monkeypatch.setattr(rules, "MANY_HOMES", 0)
    world = World(Random("two rounds"), "inland", 120)
    catalog = catalog_of(world.homes, world.markets)
    dated = [search for search in (world.search() for _ in range(16)) if "check_in" in search]
    assert (
        sum(assert_agree(catalog, world.homes, world.markets, one | {"flex_days": 4}) for one in dated) > 50
    )


@pytest.mark.parametrize(
    ("details", "search", "name", "reason"),
    [
        ({"max_nights": 3}, {}, "max_nights", "Takes stays of at most 3 nights; the search was for 4"),
        ({"no_arrival": {july(1)}}, {}, "closed_to_arrival", "Takes no arrivals on 1 July 2026"),
        ({"no_departure": {july(5)}}, {}, "closed_to_departure", "Allows no departures on 5 July 2026"),
        (
            {"cleaning_fee": 90},
            {"max_price": 120},
            "price",
            "Costs $122.50 a night on those dates, $490 in all; the search was for at most $120",
        ),
        (
            {"min_nights": 7},
            {"flex_days": 2},
            "flexible_dates",
            "Cannot be booked for 4 nights starting within 2 days of 1 July 2026. "
            "From 1 July 2026: takes stays of at least 7 nights; the search was for 4",
        ),
    ],
)
def test_an_explanation_names_the_rule_that_removed_a_home(details, search, name, reason):
    ranking = ranked([home("a", price=100, **details)], **stay(1, 5), **search)
    (exclusion,) = exclusions(ranking.catalog, ranking.strategy, ranking.search, 0)
    assert (exclusion.filter, exclusion.reason, why_empty(ranking).filter) == (name, reason, name)


def test_alternatives_are_the_nearest_dates_and_the_filter_that_costs_most():
    homes = [
        home("soon", price=100, tags=["Pool", "Sauna"], blocked={july(10), july(11)}),
        *(home(f"no sauna {number}", price=100, tags=["Pool"]) for number in range(2)),
        home("dear", price=300, tags=["Pool", "Sauna"]),
    ]
    found = alternatives_to(ranked(homes, max_price=200, tags=("Pool", "Sauna"), **stay(10, 12)))
    assert [(other.stay.check_in.day, other.total) for other in found.dates] == [(8, 1), (12, 1), (7, 1)]
    assert (found.without.asked_for, found.without.value, found.without.total) == (
        "tagged “Sauna”",
        "Sauna",
        2,
    )

    too_many = alternatives_to(ranked(homes, guests=9, **stay(10, 12)))
    assert (too_many.dates, too_many.without.options, too_many.without.total) == ([], ("guests",), 3)
    assert alternatives_to(ranked([home(str(number)) for number in range(FEW_RESULTS)])) is None


@pytest.mark.slow
def test_the_counts_of_alternatives_are_those_of_the_reference():
    world, offered = World(Random("alternatives"), "inland", 30), 0
    catalog = catalog_of(world.homes, world.markets)

    def total(search):
        return len(reference.in_order(reference.results(world.homes, world.markets, search), "balanced"))

    for search in (world.search() for _ in range(36)):
        ranking = rank(catalog, BUILT_IN["balanced"][1], search_of(catalog, **search))
        if "check_in" not in search or not (found := alternatives_to(ranking)):
            continue
        moves = [days for days in moves_within(MAX_MOVE_DAYS) if abs(days) > search.get("flex_days", 0)]
        moved = (
            {name: search[name] + timedelta(days) for name in ("check_in", "check_out")} for days in moves
        )
        totals = [(dates["check_in"], total(search | dates | {"flex_days": 0})) for dates in moved]
        better = [(day, count) for day, count in totals if count > ranking.total]
        assert [(other.stay.check_in, other.total) for other in found.dates] == better[:MAX_OTHER_DATES]
        offered += len(found.dates)
    assert offered > 5


def test_nightly_prices_follow_each_change_and_leave_the_old_index_alone(monkeypatch):
    monkeypatch.setattr(prices, "HOMES_PER_STEP", 7)
    monkeypatch.setattr(prices, "MANY_LANES", 9)
    random, start, nights = np.random.default_rng(2), 20_000, 200
    calendar, expected = Calendar(), np.zeros((nights, 1100), np.int64)
    # Whole dollars, then cents, then sums too large for 32 bits, then none.
    for homes, changed, unit in [
        (30, 25, 1000),
        (30, 2, 1000),
        (1100, 3, 10),
        (1100, 20, 10**9),
        (1100, 30, 0),
    ]:
        slots, packed = random.choice(30, changed, replace=False), {}
        for slot in slots:
            expected[:, slot] = random.integers(0, 4, nights) * random.integers(1, 900) * unit
            expected[random.integers(nights) :, slot] = 0
            runs = pack_runs("price", start, expected[:, slot])
            packed[str(slot)] = PackedCalendar(NO_CALENDAR, None, b"", price=runs)
        old, old_columns = calendar, deepcopy(list(calendar.prices.columns()))
        calendar = calendar.with_changes(homes, [(slots, CalendarBatch.of(packed))])
        np.testing.assert_equal(list(old.prices.columns()), old_columns)
        table = calendar.term_table("price", np.arange(homes), start, start + nights)
        np.testing.assert_equal(table, expected[:, :homes] / PRICE_STEPS)
        if unit:
            again = calendar.with_changes(homes, [(slots, CalendarBatch.of(packed))])
            assert all(
                new is kept
                for new, kept in zip(again.prices.columns(), calendar.prices.columns(), strict=True)
            )
    assert not calendar.prices.blocks
