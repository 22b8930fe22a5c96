"""Track which reservations hold a home's nights, so that a cancellation frees only what no other holds.

A calendar says which nights are blocked, and every held night is. A night can also be blocked with no
reservation behind it, as by an imported nightly calendar. Nights are day numbers. Nothing here does I/O.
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
    """The nights from `start` up to, but not including, `stop`.

    It is identified by `key`, its external id, or else by its dates. One that is not `is_held` is a
    tombstone: it has ended, and is kept so that a repeat of its cancellation frees nothing.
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
    return reduce(
        or_, (night_set(booking.start, booking.stop) for booking in reservations if booking.is_held), 0
    )


def without_nights(reservations: Reservations, freed: NightSet) -> Reservations:
    """Return the reservations once some nights are freed: any that held one is cut short, split or ended."""
    affected = [
        booking
        for booking in reservations
        if booking.is_held and night_set(booking.start, booking.stop) & freed
    ]
    remainders = set()
    for booking in affected:
        runs = runs_of(night_set(booking.start, booking.stop) & ~freed)
        remainders |= {booking._replace(start=start, stop=stop) for start, stop in runs}
        if booking.key and not runs:
            remainders.add(booking._replace(is_held=False))
    return reservations.difference(affected) | remainders if affected else reservations


def reservations_after(reservations: Reservations, change: NightsChange) -> Reservations:
    """Return the reservations once the API has blocked or freed some nights.

    A block becomes a reservation with no id, identified by its dates.
    """
    start, stop = day_number(change.check_in), day_number(change.check_out)
    if change.available is None:
        return reservations
    if change.available:
        return without_nights(reservations, night_set(start, stop))
    return reservations | {Reservation(None, start, stop, is_from_api=True)}


@dataclass
class ImportedReservations:
    """The rows that an imported list of reservations has for one home.

    `rows` are held or cancelled. `unconfirmed` have ids, and held nights only if they are stored as held.
    `cancelled_twice` has the dates shared by several cancelled rows with no id, which are different bookings.
    """

    rows: set[Reservation] = field(default_factory=set)
    unconfirmed: set[Reservation] = field(default_factory=set)
    cancelled_twice: set[tuple[int, int]] = field(default_factory=set)

    def add(self, row: Reservation) -> None:
        if row in self.rows and not (row.key or row.is_held):
            self.cancelled_twice.add(row.dates)
        self.rows.add(row)


def merge_reservations(
    stored: Reservations, listed: ImportedReservations, moved: Container[str] = ()
) -> tuple[Reservations, NightSet]:
    """Merge an imported list into a home's stored reservations. Return the result and the nights freed.

    The list can add, move and cancel reservations. `moved` has the ids that it gives to a home that did not
    have them.
    """
    rows = listed.rows
    if not stored and all(row.is_held for row in rows):
        return frozenset(rows | listed.unconfirmed), 0
    keys = {row.key for row in rows | listed.unconfirmed}
    replaced = {old for old in stored if old.key and (old.key in keys or old.key in moved)}
    released = {old.dates for old in replaced - rows if old.is_held}
    # A cancellation of a reservation that was never listed is of one that came another way. It counts once.
    known_keys = {old.key for old in replaced}
    cancellations = {row for row in rows - stored if not row.is_held and row.key not in known_keys}
    cancelled_dates = {row.dates for row in cancellations if row.key is None}
    released |= {row.dates for row in cancellations}
    released |= {old.dates for old in stored if old == Reservation(None, *old.dates)} & listed.cancelled_twice

    # A held row with no id replaces a cancelled one with the same dates, unless the list has both.
    reinstated = {row.dates for row in rows if row.is_held and row.key is None}
    remaining = {
        old._replace(is_held=False) if old.dates in cancelled_dates else old
        for old in stored - replaced
        if old.key or old.dates not in (released if old.is_held else reinstated)
    }
    after = frozenset(remaining | rows | listed.unconfirmed)
    return after, reduce(or_, (night_set(*dates) for dates in released), 0) & ~held_nights(after)
