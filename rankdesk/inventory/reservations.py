"""Reservations: what holds a home's nights, so that cancelling one frees only what nothing else holds.

A calendar says which nights are blocked, and every held night is. A night can also be blocked with no
reservation behind it, as by a nightly calendar. Nights are day numbers.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import NamedTuple

from rankdesk.store.packed_calendars import NightsChange, NightSet, night_set, runs_of
from strategies.base.arrays import day_number
from strategies.index.calendar import PackedCalendar


class Reservation(NamedTuple):
    """The nights from `start` up to `stop`. It is known by `key`, its own id, or else by its dates.

    One that is not `is_held` has ended, and is kept so that hearing of its cancellation again frees nothing.
    """

    key: str | None
    start: int
    stop: int
    is_held: bool = True
    is_from_api: bool = False

    @property
    def dates(self) -> tuple[int, int]:
        return self.start, self.stop


Reservations = frozenset[Reservation]


class Availability(NamedTuple):
    """One home's calendar, if it has one, and its reservations."""

    calendar: PackedCalendar | None = None
    reservations: Reservations = frozenset()


def held_nights(reservations: Iterable[Reservation]) -> NightSet:
    return reduce(or_, (night_set(one.start, one.stop) for one in reservations if one.is_held), 0)


def without_nights(reservations: Reservations, freed: NightSet) -> Reservations:
    """The reservations once some nights are free again: each is cut short, split or ended."""
    cut = [one for one in reservations if one.is_held and night_set(one.start, one.stop) & freed]
    left = set()
    for one in cut:
        runs = runs_of(night_set(one.start, one.stop) & ~freed)
        left |= {one._replace(start=start, stop=stop) for start, stop in runs}
        if one.key and not runs:
            left.add(one._replace(is_held=False))
    return reservations.difference(cut) | left if cut else reservations


def after_change(reservations: Reservations, change: NightsChange) -> Reservations:
    """The reservations once the API has blocked or freed some nights. A block is known by its dates."""
    start, stop = day_number(change.check_in), day_number(change.check_out)
    if change.available is None:
        return reservations
    if change.available:
        return without_nights(reservations, night_set(start, stop))
    return reservations | {Reservation(None, start, stop, is_from_api=True)}


@dataclass
class Listed:
    """What a list says of one home.

    `rows` are held or cancelled. `unconfirmed` have ids, and held nights only if they are stored as held.
    `cancelled_twice` has the dates of several cancelled rows with no id, which are different bookings.
    """

    rows: set[Reservation] = field(default_factory=set)
    unconfirmed: set[Reservation] = field(default_factory=set)
    cancelled_twice: set[tuple[int, int]] = field(default_factory=set)

    def add(self, row: Reservation) -> None:
        if row in self.rows and not (row.key or row.is_held):
            self.cancelled_twice.add(row.dates)
        self.rows.add(row)


def after_list(
    stored: Reservations, listed: Listed, moved: Container[str] = ()
) -> tuple[Reservations, NightSet]:
    """A home's reservations once a list has added, moved and cancelled some, and the nights that this frees.

    `moved` has the ids that the list gives to a home that did not have them.
    """
    rows = listed.rows
    if not stored and all(row.is_held for row in rows):
        return frozenset(rows | listed.unconfirmed), 0
    keys = {row.key for row in rows | listed.unconfirmed}
    replaced = {one for one in stored if one.key and (one.key in keys or one.key in moved)}
    released = {one.dates for one in replaced - rows if one.is_held}
    # A cancellation of what was never listed is of a booking that came by another road, and counts once.
    known = {one.key for one in replaced}
    cancellations = {row for row in rows - stored if not row.is_held and row.key not in known}
    by_dates = {row.dates for row in cancellations if row.key is None}
    released |= {row.dates for row in cancellations}
    released |= {one.dates for one in stored if one == Reservation(None, *one.dates)} & listed.cancelled_twice

    # A held row with no id takes the place of a cancelled one with its dates, unless the list has both.
    reinstated = {row.dates for row in rows if row.is_held and row.key is None}
    kept = {
        one._replace(is_held=False) if one.dates in by_dates else one
        for one in stored - replaced
        if one.key or one.dates not in (released if one.is_held else reinstated)
    }
    after = frozenset(kept | rows | listed.unconfirmed)
    return after, reduce(or_, (night_set(*dates) for dates in released), 0) & ~held_nights(after)
