"""Packing homes' calendars into their stored form, and merging updates into them.

Nights are day numbers. A range from `start` up to `stop` excludes `stop`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from rankdesk.core.errors import RankdeskError
from strategies.base.arrays import Ints, Mask, day_number
from strategies.index.calendar import PackedCalendar
from strategies.index.nights import NIGHTS_PER_WORD

# Nights and minimum stays are stored in 16 bits each.
EARLIEST_NIGHT, LATEST_NIGHT = date(2000, 1, 1), date(2099, 12, 31)
MAX_MIN_NIGHTS = 2**16 - 1

# Nights as the bits of one integer, counted from `ORIGIN`, so that union and difference are `|` and `& ~`.
NightSet = int
ORIGIN = day_number(EARLIEST_NIGHT) // NIGHTS_PER_WORD * NIGHTS_PER_WORD


@dataclass(frozen=True, eq=False)
class CalendarPatch:
    """An update to consecutive nights of one home, from `first` on.

    Without `minimums` the stored ones stay. `ends` says that the source lists free nights too, so that
    nothing after its last night can be booked. Nights flagged in `unknown` keep what is stored.
    """

    first: int
    blocked: Mask
    minimums: Ints | None = None
    ends: bool = False
    unknown: Mask | None = None

    @property
    def stop(self) -> int:
        return self.first + len(self.blocked)


class NightsChange(NamedTuple):
    """A change to a home's nights from check-in up to check-out. A field that is None changes nothing.

    `needs_calendar` is the setting of the home's market when the change was made.
    """

    home_id: str
    check_in: date
    check_out: date
    available: bool | None
    min_nights: int | None
    needs_calendar: bool = False


def pack_calendar(
    first_night: int, blocked: Mask, last_night: int | None, minimums: Ints | None = None
) -> PackedCalendar:
    """Pack a calendar from each night's blocked flag and optional minimum stay (0 for none).

    Both arrays begin at `first_night`. Flags become a bitset, and minimum stays are run-length encoded.
    """
    if first_night < day_number(EARLIEST_NIGHT) or first_night + len(blocked) - 1 > day_number(LATEST_NIGHT):
        raise RankdeskError(f"A calendar holds nights from {EARLIEST_NIGHT.year} to {LATEST_NIGHT.year}.")
    flags = np.concatenate([np.zeros(first_night % NIGHTS_PER_WORD, bool), blocked])
    bits = np.packbits(flags, bitorder="little").tobytes().rstrip(b"\0")
    runs = b""
    if minimums is not None:
        stays = np.concatenate([[0], np.minimum(minimums, MAX_MIN_NIGHTS), [0]])
        starts = np.flatnonzero(stays[1:] != stays[:-1])
        runs = np.column_stack([starts + first_night, stays[starts + 1]]).astype("<u2").tobytes()
    return PackedCalendar(first_night, last_night, bits + bytes(-len(bits) % 8), runs)


def calendar_free_from(day: int, today: int) -> PackedCalendar:
    """Build a calendar that is blocked from today until `day`, and free from then on with no end."""
    return pack_calendar(today, np.ones(max(day - today, 0), bool), None)


def unpack_calendar(calendar: PackedCalendar, start: int, stop: int) -> tuple[Mask, Ints]:
    """Return whether each night from `start` up to `stop` is blocked, and its minimum stay (0 for none)."""
    bits = np.unpackbits(np.frombuffer(calendar.blocked, np.uint8), bitorder="little")
    offsets = np.flatnonzero(bits) + (_origin(calendar) - start)
    blocked = np.zeros(stop - start, bool)
    blocked[offsets[(offsets >= 0) & (offsets < len(blocked))]] = True
    runs = np.frombuffer(bytes(4) + calendar.min_nights, "<u2").astype(np.int64)
    return blocked, runs[1::2][runs[0::2].searchsorted(np.arange(start, stop), "right") - 1]


def merge_calendar(stored: PackedCalendar | None, update: CalendarPatch) -> PackedCalendar:
    """Return the stored calendar with an update applied. Only one that `ends` changes what it covers."""
    last_night = update.stop - 1 if update.ends else None
    if stored is None:
        return pack_calendar(update.first, update.blocked, last_night, update.minimums)
    start = min(stored.first_night, update.first)
    stop = max(_stop(stored), stored.first_night, update.stop)
    blocked, minimums = unpack_calendar(stored, start, stop)
    if stored.last_night is not None:
        if update.ends:
            # Nights between the calendar and the update were not bookable, and nothing says they are now.
            blocked[stored.last_night + 1 - start : update.first - start] = True
            blocked[update.stop - start : stored.first_night - start] = True
        last_night = max(stored.last_night, last_night or 0)
    window = slice(update.first - start, update.stop - start)
    known = True if update.unknown is None else ~update.unknown
    np.copyto(blocked[window], update.blocked, where=known)
    if update.minimums is not None:
        np.copyto(minimums[window], update.minimums, where=known)
    if stored.last_night is None:
        first = update.first if update.ends else start
    else:
        first = start if update.ends else stored.first_night
    return pack_calendar(first, blocked[first - start :], last_night, minimums[first - start :])


def night_set(start: int, stop: int) -> NightSet:
    """Return the nights from `start` up to `stop`."""
    return ((1 << stop - start) - 1) << start - ORIGIN


def runs_of(nights: NightSet) -> list[tuple[int, int]]:
    """Return each run of consecutive nights, as its first night and the one after its last."""
    digits = f"{nights:b}"[::-1]
    return [(ORIGIN + run.start(), ORIGIN + run.end()) for run in re.finditer("1+", digits)]


def blocked_night_set(calendar: PackedCalendar | None) -> NightSet:
    """Return the nights that a calendar blocks."""
    return int.from_bytes(calendar.blocked, "little") << _origin(calendar) - ORIGIN if calendar else 0


def with_blocked(calendar: PackedCalendar, nights: NightSet) -> PackedCalendar:
    """Return the calendar with just these nights blocked. It covers the same nights as before."""
    first = calendar.first_night
    if calendar.last_night is None and nights:
        first = min(first, ORIGIN + (nights & -nights).bit_length() - 1)
    bits = nights >> first - ORIGIN << first % NIGHTS_PER_WORD
    blocked = bits.to_bytes(-(-bits.bit_length() // NIGHTS_PER_WORD) * 8, "little")
    return PackedCalendar(first, calendar.last_night, blocked, calendar.min_nights)


def apply_changes(
    calendars: Mapping[str, PackedCalendar], changes: Iterable[NightsChange]
) -> dict[str, PackedCalendar]:
    """Apply changes in order, and return the calendars that they alter.

    Where a market needs calendars, a booking gives a home without one a calendar that covers all nights, as a
    list of reservations does. Any other change covers only the nights that it frees.
    """
    altered: dict[str, PackedCalendar] = {}
    for change in changes:
        old = calendar = altered.get(change.home_id) or calendars.get(change.home_id)
        if not calendar and change.needs_calendar and change.available is not False:
            calendar = PackedCalendar(day_number(change.check_in), day_number(change.check_in) - 1, b"", b"")
        if restrictions_of(
            new := merge_calendar(calendar, _update_from_change(change, calendar))
        ) != restrictions_of(old):
            altered[change.home_id] = new
    return altered


def _update_from_change(change: NightsChange, calendar: PackedCalendar | None) -> CalendarPatch:
    start, stop = day_number(change.check_in), day_number(change.check_out)
    blocked = np.full(stop - start, change.available is False)
    if change.available is None and calendar:
        blocked = unpack_calendar(calendar, start, stop)[0]
    minimums = None if change.min_nights is None else np.full(stop - start, change.min_nights)
    # Freeing nights past either end of a calendar moves that end. A calendar that has no end is given none.
    ends = bool(change.available and calendar and calendar.last_night is not None)
    return CalendarPatch(start, blocked, minimums, ends)


def restrictions_of(calendar: PackedCalendar | None) -> PackedCalendar | None:
    """Return the calendar, or None if it rules out no stay."""
    return calendar if calendar and (calendar.blocked or calendar.min_nights or calendar.last_night) else None


def _origin(calendar: PackedCalendar) -> int:
    """Return the night of the first bit."""
    return calendar.first_night // NIGHTS_PER_WORD * NIGHTS_PER_WORD


def _stop(calendar: PackedCalendar) -> int:
    """Return the night after the last one that the calendar says anything about."""
    after_bits = _origin(calendar) + int.from_bytes(calendar.blocked, "little").bit_length()
    return max(after_bits, int.from_bytes(calendar.min_nights[-4:-2], "little"))
