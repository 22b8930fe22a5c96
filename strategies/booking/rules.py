"""The rules that decide whether a home takes a stay, and the nearest dates on which it does.

Each test takes the stay's first night as `Nights`, so the same code tests one date or many at once.
"""

from functools import lru_cache
from typing import Literal

import numpy as np

from strategies.base.arrays import Column, Ints, Mask
from strategies.base.stays import MAX_FLEX_DAYS, Stay, moves_within
from strategies.index.catalog import Catalog
from strategies.index.nights import Nights, earliest, latest

StayLimit = Literal["min_nights", "max_nights"]

NOT_BOOKABLE = -1
MANY_HOMES = 5_000  # from this many, flexible dates are quicker to test in two rounds
_ALL: slice | Ints = slice(None)
_ROW_NUMBERS = np.arange(1, 2 * MAX_FLEX_DAYS + 2, dtype=np.uint8)[:, None]


def stay_limit(catalog: Catalog, term: StayLimit, rows: Ints, slots: Ints, start: Nights) -> Column:
    """Return each home's minimum or maximum stay: the check-in night's, else the home's own, else NaN."""
    nightly = catalog.calendar.rules[term].on(slots, start)
    return np.where(nightly, nightly, catalog.homes[term].take(rows))


def _keeps_limit(
    catalog: Catalog, term: StayLimit, rows: Ints, slots: Ints, start: Nights, nights: int
) -> Mask:
    """Compare a stay's length with `stay_limit`, in masks, which is several times quicker than choosing."""
    rule, breaks = catalog.calendar.rules[term], np.greater if term == "min_nights" else np.less
    if not rule.is_used:
        is_broken: Mask = breaks(catalog.homes[term].take(rows), nights)
        return ~is_broken
    nightly = rule.on(slots, start)
    is_broken = breaks(nightly, nights)
    if np.count_nonzero(nightly) < nightly.size:
        is_unset = nightly == 0
        is_broken = is_broken & ~is_unset | is_unset & breaks(catalog.homes[term].take(rows), nights)
    return ~is_broken


def is_long_enough(catalog: Catalog, rows: Ints, slots: Ints, start: Nights, nights: int) -> Mask:
    return _keeps_limit(catalog, "min_nights", rows, slots, start, nights)


def is_short_enough(catalog: Catalog, rows: Ints, slots: Ints, start: Nights, nights: int) -> Mask:
    return _keeps_limit(catalog, "max_nights", rows, slots, start, nights)


def may_arrive(catalog: Catalog, slots: Ints, day: Nights) -> Mask:
    is_open: Mask = catalog.calendar.rules["closed_to_arrival"].on(slots, day) == 0
    return is_open


def may_depart(catalog: Catalog, slots: Ints, day: Nights) -> Mask:
    is_open: Mask = catalog.calendar.rules["closed_to_departure"].on(slots, day) == 0
    return is_open


def has_begun(catalog: Catalog, slots: Ints, start: Nights) -> Mask:
    """Mark the homes whose calendar starts by the night `start`."""
    return catalog.calendar.first_covered(slots) <= start


def reaches(catalog: Catalog, slots: Ints, stop: Nights) -> Mask:
    """Mark the homes whose calendar covers the night before `stop`."""
    return catalog.calendar.last_night.take(slots) >= stop - 1


def meets_stay_rules(catalog: Catalog, rows: Ints, slots: Ints, start: Nights, nights: int) -> Mask:
    """Mark the homes whose calendar covers the stay and whose stay rules allow it, blocked or not.

    Given a column of nights, it may return a single row that holds for all of them.
    """
    calendar, stop = catalog.calendar, start + nights
    allows = is_long_enough(catalog, rows, slots, start, nights)
    allows = allows & is_short_enough(catalog, rows, slots, start, nights)
    if calendar.rules["closed_to_arrival"].is_used:
        allows = allows & may_arrive(catalog, slots, start)
    if calendar.rules["closed_to_departure"].is_used:
        allows = allows & may_depart(catalog, slots, stop)
    if calendar.latest_start > earliest(start):
        allows = allows & has_begun(catalog, slots, start)
    if calendar.earliest_end < latest(stop) - 1:
        allows = allows & reaches(catalog, slots, stop)
    return allows


def bookable_starts(catalog: Catalog, rows: Ints, slots: Ints, stay: Stay, today: int) -> Ints:
    """Return the first night of the stay that each home offers for flexible dates, or `NOT_BOOKABLE`.

    It is the smallest move that can be booked, and the earlier of two.
    """
    moves = _possible_moves(stay.flex_days, max(today - stay.start, -stay.flex_days))
    result = np.full(len(rows), NOT_BOOKABLE)
    if not len(moves):
        return result
    starts = moves + stay.start
    is_bookable, undecided = catalog.calendar.is_free(slots, starts, starts + stay.nights), _ALL
    if len(rows) >= MANY_HOMES:
        # Testing the rules on the best date alone costs far less, and settles most homes that are free then.
        best, free = int(starts[-1, 0]), is_bookable[-1].nonzero()[0]
        settled = free.compress(
            meets_stay_rules(catalog, rows.take(free), slots.take(free), best, stay.nights)
        )
        is_open = np.logical_or.reduce(is_bookable[:-1])
        result[settled], is_open[settled] = best, False
        undecided = is_open.nonzero()[0]
        is_bookable = is_bookable.take(undecided, axis=1)
    is_bookable &= meets_stay_rules(catalog, rows[undecided], slots[undecided], starts, stay.nights)
    # Each row counts for its number. A maximum over rows is several times quicker than `argmax` over them.
    best_rows = (is_bookable.view(np.uint8) * _ROW_NUMBERS[: len(moves)]).max(axis=0)
    result[undecided] = np.concatenate([[NOT_BOOKABLE], starts[:, 0]]).take(best_rows)
    return result


@lru_cache(128)
def _possible_moves(flex_days: int, least: int) -> Ints:
    """Return the moves of at least `least` days as a column, with the best one last."""
    return np.array([days for days in moves_within(flex_days) if days >= least][::-1], np.int64)[:, None]
