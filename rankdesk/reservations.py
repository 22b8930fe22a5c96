"""Reservations: what holds a home's nights, so that cancelling one frees only what nothing else holds.

A calendar says which nights are blocked, and every held night is. A night can also be blocked with no
reservation behind it, as by a nightly calendar. Nights are day numbers.
"""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from rankdesk.calendars import NightsChange, NightSet, night_set, runs_of
from strategies.arrays import day_number
from strategies.calendar import PackedCalendar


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


def after_list(
    stored: Reservations, listed: Reservations, keys: Collection[str]
) -> tuple[Reservations, NightSet]:
    """A home's reservations once a list has added, moved and cancelled some, and the nights that this frees.

    `listed` are the list's rows for this home. `keys` are the ids on which it has the last word: one that is
    not among this home's rows has moved to another home, or was never confirmed.
    """
    if not stored and all(one.is_held for one in listed):
        return listed, 0
    replaced = {one for one in stored if one.key in keys}
    released = {one.dates for one in replaced - listed if one.is_held}
    known = {one.key for one in replaced}
    # A cancellation of what was never listed is of a booking that came by another road, and counts once.
    released |= {one.dates for one in listed - stored if not one.is_held and one.key not in known}

    held = {one.dates for one in listed if one.is_held}
    by_dates = {one.dates for one in listed - stored if not one.is_held and one.key is None}
    kept = set()
    for one in stored - replaced:
        if one.key is None and one.dates in (released if one.is_held else held):
            continue  # the same booking, heard of without its id; or a cancellation that a rebooking outdates
        kept.add(one._replace(is_held=False) if one.dates in by_dates else one)
    news = {one for one in listed if one.key or one.is_held or one.dates not in held}
    after = frozenset(kept | news)
    return after, reduce(or_, (night_set(*dates) for dates in released), 0) & ~held_nights(after)
