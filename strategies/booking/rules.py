"""The rules that decide whether a home takes a stay, and the nearest dates on which it does.

Each test takes the stay's first night as `Nights`, so the same code tests one date or many at once.
"""

from functools import lru_cache
from typing import Literal

import numpy as np

from strategies.base.arrays import Column, Ints, Mask
from strategies.base.stays import Stay
from strategies.index.catalog import Catalog
from strategies.index.nights import Nights, earliest, latest

NOT_BOOKABLE = -1


StayLimit = Literal["min_nights", "max_nights"]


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
    starts, preference, start_by_preference = _moved_starts(stay, today)
    if not len(starts):
        return np.full(len(rows), NOT_BOOKABLE)
    is_bookable = catalog.calendar.is_free(slots, starts, starts + stay.nights)
    is_bookable &= meets_stay_rules(catalog, rows, slots, starts, stay.nights)
    # A maximum over rows is several times quicker than `argmax` over them.
    return start_by_preference.take((is_bookable.view(np.uint8) * preference).max(axis=0))


@lru_cache(256)
def _moved_starts(stay: Stay, today: int) -> tuple[Ints, Column, Ints]:
    """Return the stay's possible first nights and their preference, 1 being the worst, as two columns.

    The third array gives the first night for a preference, and `NOT_BOOKABLE` for 0.
    """
    starts = np.array(stay.possible_starts(today)[::-1], np.int64)
    preference = np.arange(1, len(starts) + 1, dtype=np.uint8)
    return starts[:, None], preference[:, None], np.append(NOT_BOOKABLE, starts)
