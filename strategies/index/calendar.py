"""Which nights each home is free, and its minimum stay on each. Nights are day numbers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Floats, Ints, Mask, spans
from strategies.base.budget import costly_property
from strategies.base.fields import objects

WORD = 64  # nights in one word of a bitmap
NO_END = 2**31 - 1
NO_CALENDAR = -1
SLOTS_A_STEP = 1024  # room is made for so many homes at a time, so that adding one seldom copies anything

# A bit for each slot and night: one column for each stretch of 64 nights in which any is set.
Bitmap = dict[int, NDArray[np.uint64]]


class PackedCalendar(NamedTuple):
    """One home's calendar, as it is stored.

    `blocked` has a bit a night in little-endian 64-bit words, starting at the multiple of 64 at or before
    `first_night`. `minimums` has little-endian 16-bit pairs (night, minimum stay from that night on) in
    order of night, where a minimum of 0 means none is given.

    A calendar covers `first_night` to `last_night`, which is no night if the last is before the first. One
    whose `last_night` is None covers all nights, earlier ones too.
    """

    first_night: int
    last_night: int | None
    blocked: bytes
    minimums: bytes


@dataclass(frozen=True, eq=False)
class CalendarBatch:
    """Many homes' packed calendars as columns. Their bytes are joined, and the sizes are in bytes."""

    home_ids: Column
    first_nights: Ints
    last_nights: Ints
    blocked: bytes
    blocked_sizes: Ints
    minimums: bytes
    minimum_sizes: Ints

    @classmethod
    def of(cls, by_home: Mapping[str, PackedCalendar]) -> Self:
        calendars = by_home.values()
        return cls(
            objects(by_home),
            np.array([one.first_night for one in calendars], np.int64),
            np.array([NO_END if one.last_night is None else one.last_night for one in calendars], np.int64),
            b"".join(one.blocked for one in calendars),
            np.array([len(one.blocked) for one in calendars], np.int64),
            b"".join(one.minimums for one in calendars),
            np.array([len(one.minimums) for one in calendars], np.int64),
        )


def _with_values(column: Column, size: int, slots: Ints, values: Column, blank: int = 0) -> Column:
    """The same column where that would change nothing, else one of `size` slots.

    A change first makes the old columns read-only. Any other is of its own making, and is not copied again.
    """
    if len(column) == size and np.array_equal(column.take(slots), values):
        return column
    if len(column) < size or not column.flags.writeable:
        old, column = column, np.empty(size, column.dtype)
        column[: len(old)], column[len(old) :] = old, blank
    column[slots] = values
    return column


def _with_bits(bitmap: Bitmap, size: int, slots: Ints, counts: Ints, numbers: Column, bits: Column) -> Bitmap:
    """With all bits of `slots` replaced. Each slot in turn has `counts` of the words `numbers` and `bits`."""
    kept = sorted({*bitmap, *np.flatnonzero(np.bincount(numbers[bits != 0])).tolist()})
    starts = np.full(max([int(numbers.max(initial=0)), *kept]) + 1, 0)
    starts[kept] = np.arange(len(kept)) * len(slots)
    words = np.zeros((len(kept), len(slots)), np.uint64)
    if kept:
        np.add.at(words.reshape(-1), starts.take(numbers) + np.arange(len(slots)).repeat(counts), bits)
    return {
        number: _with_values(bitmap.get(number, words[0, :0]), size, slots, own)
        for number, own in zip(kept, words, strict=True)
    }


@dataclass(frozen=True, eq=False)
class MinimumStays:
    """A home's part of `stays` starts at its place in `firsts`: a 0, then one for each night in `changes`.

    So counting a home's bits up to a night finds the minimum in force, with no search. Homes without any
    minimum share the first 0.
    """

    changes: Bitmap = field(default_factory=dict)
    firsts: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    stays: NDArray[np.uint16] = field(default_factory=lambda: np.zeros(1, np.uint16))

    @costly_property
    def _places(self) -> dict[int, Column]:
        """The place in `stays` of what is in force before each word of `changes`, and after the last."""
        places, in_force = {}, self.firsts
        for number, bits in self.changes.items():
            places[number], in_force = in_force, in_force + np.bitwise_count(bits)
        return places | {NO_END: in_force}

    def on(self, slots: Ints, night: int) -> Column:
        number, bit = divmod(night, WORD)
        word = number if number in self.changes else next(later for later in self._places if later > number)
        places = self._places[word].take(slots)
        if word == number:
            places += np.bitwise_count(self.changes[number].take(slots) << int(WORD - 1 - bit))
        return self.stays.take(places)

    def _parts(self, slots: Ints) -> tuple[Column, Ints]:
        """Where in `stays` these homes' parts start, ascending, and their lengths."""
        slots = slots[slots < len(self.firsts)]
        slots = slots[self.firsts.take(slots) > 0]
        slots = slots.take(self.firsts.take(slots).argsort())
        counts = (np.bitwise_count(bits.take(slots)) for bits in self.changes.values())
        return self.firsts.take(slots), sum(counts, np.ones(len(slots), np.int64))

    def changed(self, size: int, slots: Ints, batch: CalendarBatch) -> "MinimumStays":
        pairs, counts = np.frombuffer(batch.minimums, "<u2"), batch.minimum_sizes // 4
        nights, minimums = pairs[0::2], pairs[1::2]
        firsts, stays, (cuts, lengths) = self.firsts, self.stays, self._parts(slots)
        changes = _with_bits(self.changes, size, slots, counts, nights // WORD, np.uint64(1) << nights % WORD)
        if (
            size == len(firsts)
            and not any(bits.flags.writeable for bits in changes.values())
            and np.array_equal(stays.take(spans(firsts.take(slots) + 1, counts)), minimums)
        ):
            return self
        if len(cuts):
            shifts = np.append(0, lengths.cumsum()).astype(np.uint32)
            firsts, stays = (
                firsts - shifts.take(cuts.searchsorted(firsts)),
                np.delete(stays, spans(cuts, lengths)),
            )
        has_any, starts = counts > 0, counts.cumsum() - counts
        added = np.insert(minimums, starts[has_any], 0)
        starts = np.where(has_any, len(stays) + starts + has_any.cumsum() - 1, 0)
        return MinimumStays(changes, _with_values(firsts, size, slots, starts), np.append(stays, added))


@dataclass(frozen=True, eq=False)
class Calendar:
    """Every home's calendar, by slot.

    `count` homes have one, and all of those cover `latest_start` to `earliest_end`. These three spare most
    searches from checking each home's own.
    """

    first_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    last_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    blocked: Bitmap = field(default_factory=dict)
    minimums: MinimumStays = field(default_factory=MinimumStays)
    count: int = 0
    latest_start: int = NO_CALENDAR
    earliest_end: int = NO_END

    def changed(self, homes: int, batches: Iterable[tuple[Ints, CalendarBatch]]) -> "Calendar":
        """With room for so many homes, and the calendars of each batch's slots replaced.

        It shares with this one every column that stays the same.
        """
        columns: list[Column] = [self.first_night, self.last_night, self.minimums.firsts]
        for column in (*columns, *self.blocked.values(), *self.minimums.changes.values()):
            column.flags.writeable = False
        size, new = homes + -homes % SLOTS_A_STEP, self
        if size > len(self.first_night):
            batches = chain([(np.zeros(0, np.int64), CalendarBatch.of({}))], batches)
        for slots, batch in batches:
            counts, bits = batch.blocked_sizes // 8, np.frombuffer(batch.blocked, "<u8")
            new = Calendar(
                _with_values(new.first_night, size, slots, batch.first_nights, NO_CALENDAR),
                _with_values(new.last_night, size, slots, batch.last_nights, NO_END),
                _with_bits(new.blocked, size, slots, counts, spans(batch.first_nights // WORD, counts), bits),
                new.minimums.changed(size, slots, batch),
                self.count,
                self.latest_start,
                self.earliest_end,
            )
        if new.first_night is self.first_night and new.last_night is self.last_night:
            return new
        return replace(
            new,
            count=int(np.count_nonzero(new.first_night != NO_CALENDAR)),
            latest_start=int(new.first_night.max(initial=NO_CALENDAR, where=new.last_night != NO_END)),
            earliest_end=int(new.last_night.min(initial=NO_END)),
        )

    def first_covered(self, slots: Ints) -> NDArray[np.int32]:
        """The first night that each calendar covers; before any night for one with no end, or for none."""
        return np.where(self.last_night.take(slots) == NO_END, NO_CALENDAR, self.first_night.take(slots))

    def _blocked_bits(self, slots: Ints, start: int, stop: int) -> Iterator[tuple[int, NDArray[np.uint64]]]:
        for number in range(start // WORD, (stop - 1) // WORD + 1):
            if number in self.blocked:
                low, high = max(start - number * WORD, 0), min(stop - number * WORD, WORD)
                yield number, self.blocked[number].take(slots) & np.uint64((1 << high) - (1 << low))

    def is_free(self, slots: Ints, start: int, stop: int) -> Mask:
        """Whether no night from `start` up to, but not including, `stop` is blocked."""
        words = [bits for _, bits in self._blocked_bits(slots, start, stop)]
        return reduce(np.bitwise_or, words) == 0 if words else np.ones(len(slots), bool)

    def blocked_nights(self, slot: int, start: int, stop: int) -> list[int]:
        return [
            number * WORD + bit
            for number, bits in self._blocked_bits(np.array([slot]), start, stop)
            for bit in range(WORD)
            if int(bits[0]) >> bit & 1
        ]

    def minimum_stay(self, slots: Ints, night: int) -> Ints:
        """The minimum stay for a check-in on `night`, or 0 where the calendar gives none."""
        return self.minimums.on(slots, night).astype(np.int64)

    def occupancy(self, slots: Ints, start: int, stop: int) -> Floats:
        """The blocked share of the nights from `start` up to `stop` that the calendar covers; NaN if none."""
        blocked = np.zeros(len(slots))
        for _, bits in self._blocked_bits(slots, start, stop):
            blocked += np.bitwise_count(bits)
        first, last = self.first_night[slots], self.last_night[slots].astype(np.int64)
        covered = np.minimum(last + 1, stop) - np.maximum(self.first_covered(slots), start)
        known = (first != NO_CALENDAR) & (covered > 0)
        return np.divide(blocked, covered, out=np.full(len(slots), np.nan), where=known)
