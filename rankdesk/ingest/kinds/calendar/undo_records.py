"""The record of what an import changed in one home's calendar, and the reversal of that change.

A record is JSON with two sides, before and after. Each has the calendar, or null, and the reservations that
only it has. A calendar is its first and last night, then its bytes in hex. A term that the import left alone
is empty or absent on both sides.
"""

from typing import Any

import numpy as np
import orjson

from rankdesk.inventory.reservations import Availability, Reservation, held_nights, without_nights
from rankdesk.store.packed_calendars import (
    EARLIEST_NIGHT,
    EMPTY_CALENDAR,
    LATEST_NIGHT,
    blocked_night_set,
    nights_of,
    with_blocked,
    with_nights,
)
from strategies.base.arrays import day_number
from strategies.index.calendar import PackedCalendar
from strategies.index.terms import TERMS, Term, pack_runs, unpack_runs


def encode_difference(before: Availability, after: Availability) -> str | None:
    """Return the record of a change, or None if there is none."""
    if before == after:
        return None
    return orjson.dumps([_encode_side(before, after), _encode_side(after, before)]).decode()


def _encode_side(side: Availability, other: Availability) -> tuple[Any, ...]:
    reservations = list(map(tuple, side.reservations - other.reservations))
    if not (calendar := side.calendar):
        return None, reservations
    pairs = zip(calendar[3:], (other.calendar or EMPTY_CALENDAR)[3:], strict=True)
    terms = ("" if runs == other_runs else runs.hex() for runs, other_runs in pairs)
    return (*calendar[:2], calendar.blocked.hex(), *terms), reservations


def _decode_side(side: list[Any]) -> Availability:
    packed, reservations = side
    calendar = packed and PackedCalendar(packed[0], packed[1], *map(bytes.fromhex, packed[2:]))
    return Availability(calendar, frozenset(map(Reservation._make, reservations)))


def revert(now: Availability, difference: list[Any]) -> Availability:
    """Return the present availability without the recorded change. What was changed again since stays."""
    before, after = map(_decode_side, difference)
    calendars = [side.calendar or EMPTY_CALENDAR for side in (before, after, now)]
    nights = _revert_nights(*map(nights_of, calendars))
    others = now.reservations - after.reservations
    if held := held_nights(others) & blocked_night_set(now.calendar):
        nights = with_blocked(nights, blocked_night_set(nights) | held, calendars[-1].first_night)
    terms = {term: _revert_term(term, *(getattr(side, term) for side in calendars)) for term in TERMS}
    calendar = with_nights(PackedCalendar(*EMPTY_CALENDAR[:3], *terms.values()), nights)
    freed_since = blocked_night_set(after.calendar) & ~blocked_night_set(now.calendar)
    return Availability(
        None if calendar == EMPTY_CALENDAR else calendar,
        others | without_nights(before.reservations, freed_since),
    )


def _revert_nights(
    before: PackedCalendar | None, after: PackedCalendar | None, now: PackedCalendar | None
) -> PackedCalendar | None:
    """Return `before`, with each blocked night and end in which `now` differs from `after`."""
    if now == after:
        return before
    if before == after or not (now and after):
        return now
    old, imported, present = map(blocked_night_set, (before, after, now))
    since = imported ^ present
    before = before or PackedCalendar(now.first_night, None, b"")
    ends = before if now[:2] == after[:2] or now.last_night is None else now
    return with_blocked(ends, old & ~since | present & since)


def _revert_term(term: Term, before: bytes, after: bytes, now: bytes) -> bytes:
    """Return `before`, with each night's value in which `now` differs from `after`."""
    if now == after:
        return before
    if before == after:
        return now
    start, stop = day_number(EARLIEST_NIGHT), day_number(LATEST_NIGHT) + 1
    old, imported, present = (unpack_runs(term, runs, start, stop) for runs in (before, after, now))
    return pack_runs(term, start, np.where(present != imported, present, old))
