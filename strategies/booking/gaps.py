"""Gaps: runs of free nights between two blocked ones, and whether a home's own rules let a guest book any."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import date
from typing import Literal, NamedTuple

import numpy as np

from strategies.base.arrays import Column, Floats, Ints, Mask, concat_ranges, day_of
from strategies.base.phrases import count_noun
from strategies.booking import rules
from strategies.booking.prices import quote
from strategies.index.catalog import Catalog

DAYS_AHEAD = 60

# The rule that makes a gap unsellable. A maximum does so only where it is below the minimum.
Cause = Literal["min_nights", "max_nights", "closed_days"]
CAUSES: tuple[Cause | None, ...] = (None, "min_nights", "max_nights", "closed_days")


class Gap(NamedTuple):
    """One of `Gaps`. `cause` is None if it can be sold, and the numbers are None where there are none."""

    row: int
    check_in: date
    check_out: date
    nights: int
    value: float | None
    cause: Cause | None
    min_nights: int
    selling_minimum: int | None

    @property
    def advice(self) -> str:
        """Why no guest can book it and what would let one, in a sentence or two. Empty if one can."""
        if self.cause == "min_nights":
            fix = f"A minimum of {self.selling_minimum} would sell it."
            return f"The minimum stay is {count_noun(self.min_nights, 'night')}. " + (
                fix if self.selling_minimum else "Days closed to arrival or departure also rule it out."
            )
        if self.cause == "max_nights":
            return "The maximum stay is below the minimum. Raise the one or lower the other."
        return "Days closed to arrival or departure leave no stay. Open them." if self.cause else ""


@dataclass(frozen=True, eq=False)
class Gaps:
    """Gaps as columns, by home and then by date.

    `values` sums the nights' prices, without fees, and is NaN if a night has none. `causes` indexes `CAUSES`.
    `minimums` is the lowest minimum stay on any of a gap's nights. `selling_minimums` is the highest that
    would allow a stay in it: its length, unless a maximum or a closed day shortens that, or else 0.
    """

    rows: Ints
    starts: Ints
    nights: Ints
    values: Floats
    causes: Ints
    minimums: Ints
    selling_minimums: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Gap]:
        columns = (getattr(self, field.name).tolist() for field in fields(self))
        for row, start, nights, value, cause, minimum, selling in zip(*columns, strict=True):
            worth = None if np.isnan(value) else round(value, 3)
            days = day_of(start), day_of(start + nights)
            yield Gap(row, *days, nights, worth, CAUSES[cause], minimum, selling or None)

    @property
    def is_unsellable(self) -> Mask:
        return self.causes > 0

    def take(self, indexes: Ints | Mask | slice) -> "Gaps":
        return Gaps(*(getattr(self, field.name)[indexes] for field in fields(self)))


def find_gaps(catalog: Catalog, rows: Ints, today: int, days: int = DAYS_AHEAD) -> Gaps:
    """Find these homes' gaps that lie wholly within the `days` nights from `today`.

    The blocked nights on either side may be just outside those, as when a guest left this morning.
    """
    rows, starts, nights = _free_runs(catalog, rows, today, today + days)
    if not len(rows):
        return Gaps(rows, starts, nights, np.zeros(0), rows, rows, rows)
    slots = catalog.homes["slot"].take(rows)
    values = _values(catalog, rows, slots, starts, nights)
    return Gaps(rows, starts, nights, values, *_test_stays(catalog, rows, slots, starts, nights))


def _free_runs(catalog: Catalog, rows: Ints, start: int, stop: int) -> tuple[Ints, Ints, Ints]:
    """Return each gap's home, first night and length: two blocked nights in turn that are not adjacent."""
    first, last = catalog.bookable_nights(rows)
    window = np.arange(start - 1, stop + 1)[:, None]
    is_blocked = catalog.calendar.blocked_table(catalog.homes["slot"].take(rows), start - 1, stop + 1)
    homes, offsets = (is_blocked & (window >= first) & (window <= last)).T.nonzero()
    lengths = np.diff(offsets) - 1
    before = np.flatnonzero((lengths > 0) & (homes[1:] == homes[:-1]))
    return rows.take(homes.take(before)), start + offsets.take(before), lengths.take(before)


def _values(catalog: Catalog, rows: Ints, slots: Ints, starts: Ints, nights: Ints) -> Floats:
    """Price each gap's nights. A quote is for one length of stay, so gaps are priced a length at a time."""
    values = np.zeros(len(rows))
    for length in np.unique(nights).tolist():
        same = np.flatnonzero(nights == length)
        values[same] = quote(catalog, rows[same], slots[same], starts[same], length, None).accommodation
    return values


def _test_stays(
    catalog: Catalog, rows: Ints, slots: Ints, starts: Ints, nights: Ints
) -> tuple[Ints, Ints, Ints]:
    """Try every night of every gap as a check-in. Return the `causes`, `minimums` and `selling_minimums`."""
    rows, slots, check_ins = rows.repeat(nights), slots.repeat(nights), concat_ranges(starts, nights)
    room = (starts + nights).repeat(nights) - check_ins
    shortest = np.fmax(rules.stay_limit(catalog, "min_nights", rows, slots, check_ins), 1).astype(np.int64)
    allowed = np.fmin(rules.stay_limit(catalog, "max_nights", rows, slots, check_ins), room).astype(np.int64)
    # The longest stay ends on the last allowed night after which a guest may leave.
    indexes = np.arange(len(check_ins))
    last_nights = np.maximum.accumulate(
        np.where(rules.may_depart(catalog, slots, check_ins + 1), indexes, -1)
    )
    longest = np.clip(last_nights.take(indexes + allowed - 1) + 1 - indexes, 0, allowed)
    longest *= rules.may_arrive(catalog, slots, check_ins)
    firsts = nights.cumsum() - nights

    def no_stay_fits(limits: Ints) -> Column:
        return ~np.logical_or.reduceat(shortest <= limits, firsts)

    causes = np.select([no_stay_fits(room), no_stay_fits(allowed), no_stay_fits(longest)], [1, 2, 3], 0)
    return causes, np.minimum.reduceat(shortest, firsts), np.maximum.reduceat(longest, firsts)
