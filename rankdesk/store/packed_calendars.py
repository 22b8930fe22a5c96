"""Packing homes' calendars into their stored form, and merging updates into them.

A calendar has two independent parts: which nights are covered and blocked, and the nights' terms (prices and
stay rules). A change to one passes the other through as bytes, and so does a change to another term.

Nights are day numbers. A range from `start` up to `stop` excludes `stop`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from rankdesk.core.errors import RankdeskError
from strategies.base.arrays import Floats, Ints, Mask, day_number
from strategies.index.calendar import NO_CALENDAR, PackedCalendar
from strategies.index.nights import NIGHTS_PER_WORD
from strategies.index.terms import PRICE_STEPS, RUN_TYPES, TERMS, Term, pack_runs, unpack_runs

# Nights and minimum stays are stored in 16 bits each.
EARLIEST_NIGHT, LATEST_NIGHT = date(2000, 1, 1), date(2099, 12, 31)
MAX_MIN_NIGHTS = 2**16 - 1
PAST_PRICE_DAYS = 90  # how long a past night's price is safe from being dropped
KEEP = -1  # in an update of a term, a night whose stored value stays
EMPTY_CALENDAR = PackedCalendar(NO_CALENDAR, None, b"")  # what a home with no stored row has

# Nights as the bits of one integer, counted from `ORIGIN`, so that union and difference are `|` and `& ~`.
NightSet = int
ORIGIN = day_number(EARLIEST_NIGHT) // NIGHTS_PER_WORD * NIGHTS_PER_WORD


@dataclass(frozen=True, eq=False)
class CalendarPatch:
    """An update to whether consecutive nights of one home are blocked, from `first` on.

    `ends` says that the source lists free nights too, so that nothing after its last night can be booked.
    Nights flagged in `unknown` keep what is stored.
    """

    first: int
    blocked: Mask
    ends: bool = False
    unknown: Mask | None = None

    @property
    def stop(self) -> int:
        return self.first + len(self.blocked)


class NightsChange(NamedTuple):
    """A change to a home's nights from check-in up to check-out. A field that is None changes nothing.

    `needs_calendar` is the setting of the home's market when the change was made. `price` is encoded by
    `pack_runs`, since it may differ each night, and drops the stored prices before `keep_prices_from`.
    """

    home_id: str
    check_in: date
    check_out: date
    available: bool | None = None
    min_nights: int | None = None
    needs_calendar: bool = False
    max_nights: int | None = None
    closed_to_arrival: bool | None = None
    closed_to_departure: bool | None = None
    price: bytes | None = None
    keep_prices_from: date | None = None

    def terms(self) -> dict[Term, Ints]:
        """Return each term that the change sets, with a value for each night."""
        start, stop = day_number(self.check_in), day_number(self.check_out)
        return {
            term: unpack_runs(term, value, start, stop)
            if isinstance(value, bytes)
            else np.full(stop - start, value, np.int64)
            for term in TERMS
            if (value := getattr(self, term)) is not None
        }


def pack_calendar(
    first_night: int, blocked: Mask, last_night: int | None, minimums: Ints | None = None
) -> PackedCalendar:
    """Pack a calendar from each night's blocked flag and optional minimum stay (0 for none).

    Both arrays begin at `first_night`. `with_terms` adds any other term.
    """
    _require_storable(first_night, first_night + len(blocked))
    flags = np.concatenate([np.zeros(first_night % NIGHTS_PER_WORD, bool), blocked])
    bits = np.packbits(flags, bitorder="little").tobytes().rstrip(b"\0")
    runs = b"" if minimums is None else pack_runs("min_nights", first_night, minimums)
    return PackedCalendar(first_night, last_night, bits + bytes(-len(bits) % 8), runs)


def calendar_free_from(day: int, today: int) -> PackedCalendar:
    """Build a calendar that is blocked from today until `day`, and free from then on with no end."""
    return pack_calendar(today, np.ones(max(day - today, 0), bool), None)


def unpack_calendar(calendar: PackedCalendar, start: int, stop: int) -> tuple[Mask, Ints]:
    """Return whether each night from `start` up to `stop` is blocked, and its minimum stay (0 for none)."""
    return _unpack_blocked(calendar, start, stop), unpack_runs("min_nights", calendar.min_nights, start, stop)


def nights_of(calendar: PackedCalendar | None) -> PackedCalendar | None:
    """Return the nights that a calendar covers and blocks, without terms, or None if it has only terms."""
    return PackedCalendar(*calendar[:3]) if calendar and calendar.first_night != NO_CALENDAR else None


def with_nights(calendar: PackedCalendar | None, nights: PackedCalendar | None) -> PackedCalendar:
    """Return a calendar with the terms of the first, that covers and blocks what `nights` does."""
    return PackedCalendar._make((nights or EMPTY_CALENDAR)[:3] + (calendar or EMPTY_CALENDAR)[3:])


def merge_calendar(stored: PackedCalendar | None, update: CalendarPatch) -> PackedCalendar:
    """Return the stored calendar with an update applied. Only one that `ends` changes what it covers."""
    last_night = update.stop - 1 if update.ends else None
    if stored is None or stored.first_night == NO_CALENDAR:
        return with_nights(stored, pack_calendar(update.first, update.blocked, last_night))
    start = min(stored.first_night, update.first)
    after_bits = _origin(stored) + int.from_bytes(stored.blocked, "little").bit_length()
    blocked = _unpack_blocked(stored, start, max(after_bits, stored.first_night, update.stop))
    if stored.last_night is not None:
        if update.ends:
            # Nights between the calendar and the update were not bookable, and nothing says they are now.
            blocked[stored.last_night + 1 - start : update.first - start] = True
            blocked[update.stop - start : stored.first_night - start] = True
        last_night = max(stored.last_night, last_night or 0)
    known = True if update.unknown is None else ~update.unknown
    np.copyto(blocked[update.first - start : update.stop - start], update.blocked, where=known)
    if stored.last_night is None:
        first = update.first if update.ends else start
    else:
        first = start if update.ends else stored.first_night
    return with_nights(stored, pack_calendar(first, blocked[first - start :], last_night))


def price_steps(amounts: Floats) -> Ints:
    """Convert amounts of money to the values of the term `price`. NaN becomes 0, which is no price."""
    return np.rint(np.nan_to_num(amounts) * PRICE_STEPS).astype(np.int64)


def oldest_price_kept(first: int, today: int) -> int:
    """Return the night before which a home's prices are dropped, when it gets new ones from `first` on."""
    return min(first, today - PAST_PRICE_DAYS)


def with_terms(
    calendar: PackedCalendar | None, first: int, terms: Mapping[Term, Ints], keep_prices_from: int = 0
) -> PackedCalendar:
    """Return the calendar with terms set for consecutive nights from `first` on. 0 clears, and `KEEP` keeps.

    Setting prices drops those of the nights before `keep_prices_from`.
    """
    calendar = calendar or EMPTY_CALENDAR
    packed = calendar._asdict()
    for term, values in terms.items():
        start, stop = first, first + len(values)
        _require_storable(start, stop)
        if span := term_span(calendar, term):
            oldest = max(span[0], keep_prices_from if term == "price" else 0)
            start, stop = min(start, oldest), max(stop, span[1])
            merged = unpack_runs(term, packed[term], start, stop)
        else:
            merged = np.zeros(len(values), np.int64)
        np.copyto(merged[first - start : first - start + len(values)], values, where=values != KEEP)
        packed[term] = pack_runs(term, start, merged)
    return PackedCalendar(**packed)


def term_span(calendar: PackedCalendar, term: Term) -> list[int]:
    """Return the first night that has a term and the night after the last, or nothing if none has it."""
    nights = np.frombuffer(getattr(calendar, term), RUN_TYPES[term])["night"]
    return [int(nights[0]), int(nights[-1])] if len(nights) else []


def count_differing_nights(term: Term, first: PackedCalendar, second: PackedCalendar) -> int:
    """Count the nights on which two calendars differ in a term."""
    ends = term_span(first, term) + term_span(second, term) or [0]
    one, other = (unpack_runs(term, getattr(side, term), min(ends), max(ends)) for side in (first, second))
    return int(np.count_nonzero(one != other))


def night_set(start: int, stop: int) -> NightSet:
    """Return the nights from `start` up to `stop`."""
    return ((1 << stop - start) - 1) << start - ORIGIN


def runs_of(nights: NightSet) -> list[tuple[int, int]]:
    """Return each run of consecutive nights, as its first night and the one after its last."""
    digits = f"{nights:b}"[::-1]
    return [(ORIGIN + run.start(), ORIGIN + run.end()) for run in re.finditer("1+", digits)]


def blocked_night_set(calendar: PackedCalendar | None) -> NightSet:
    """Return the nights that a calendar blocks."""
    if not (calendar and calendar.blocked):
        return 0
    return int.from_bytes(calendar.blocked, "little") << _origin(calendar) - ORIGIN


def with_blocked(calendar: PackedCalendar | None, nights: NightSet, first_night: int = 0) -> PackedCalendar:
    """Return the calendar with just these nights blocked. It covers the same nights as before.

    A home that had no calendar gets one that covers all nights, and is stored from `first_night`.
    """
    if calendar is None or calendar.first_night == NO_CALENDAR:
        calendar = with_nights(calendar, PackedCalendar(max(first_night, ORIGIN), None, b""))
    first = calendar.first_night
    if calendar.last_night is None and nights:
        first = min(first, ORIGIN + (nights & -nights).bit_length() - 1)
    bits = nights >> first - ORIGIN << first % NIGHTS_PER_WORD
    blocked = bits.to_bytes(-(-bits.bit_length() // NIGHTS_PER_WORD) * 8, "little")
    return calendar._replace(first_night=first, blocked=blocked)


def apply_changes(
    calendars: Mapping[str, PackedCalendar], changes: Iterable[NightsChange]
) -> dict[str, PackedCalendar]:
    """Apply changes in order, and return the calendars that they alter."""
    altered: dict[str, PackedCalendar] = {}
    for change in changes:
        old = altered.get(change.home_id) or calendars.get(change.home_id)
        oldest = day_number(change.keep_prices_from) if change.keep_prices_from else 0
        new = with_terms(_with_availability(old, change), day_number(change.check_in), change.terms(), oldest)
        if restrictions_of(new) != restrictions_of(old):
            altered[change.home_id] = new
    return altered


def _with_availability(calendar: PackedCalendar | None, change: NightsChange) -> PackedCalendar | None:
    """Return the calendar with the change's nights blocked or freed.

    A booking gives a home without a calendar one that covers all nights, as a list of reservations does.
    Freeing nights gives it one only where its market needs calendars, and that covers just those nights.
    """
    nights = nights_of(calendar)
    if change.available is None or (change.available and not (nights or change.needs_calendar)):
        return calendar
    start, stop = day_number(change.check_in), day_number(change.check_out)
    # Freeing nights past either end of a calendar moves that end. A calendar that has no end is given none.
    ends = change.available and (nights is None or nights.last_night is not None)
    return merge_calendar(calendar, CalendarPatch(start, np.full(stop - start, not change.available), ends))


def restrictions_of(calendar: PackedCalendar | None) -> PackedCalendar | None:
    """Return the calendar, or None if it rules out no stay and prices no night."""
    return calendar if calendar and any(calendar[1:]) else None


def _require_storable(start: int, stop: int) -> None:
    if start < day_number(EARLIEST_NIGHT) or stop - 1 > day_number(LATEST_NIGHT):
        raise RankdeskError(f"A calendar holds nights from {EARLIEST_NIGHT.year} to {LATEST_NIGHT.year}.")


def _unpack_blocked(calendar: PackedCalendar, start: int, stop: int) -> Mask:
    bits = np.unpackbits(np.frombuffer(calendar.blocked, np.uint8), bitorder="little")
    offsets = np.flatnonzero(bits) + (_origin(calendar) - start)
    blocked = np.zeros(stop - start, bool)
    blocked[offsets[(offsets >= 0) & (offsets < len(blocked))]] = True
    return blocked


def _origin(calendar: PackedCalendar) -> int:
    """Return the night of the first bit."""
    return calendar.first_night // NIGHTS_PER_WORD * NIGHTS_PER_WORD
