"""The availability index: bitmaps of each home's blocked nights, and its minimum stay on each night.

Nights are day numbers. Homes are addressed by slot, which unlike a row stays the same when homes move.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Floats, Ints, Mask, concat_ranges
from strategies.base.budget import costly_property
from strategies.base.fields import object_array

NIGHTS_PER_WORD = 64  # nights in one word of a bitmap
NO_END = 2**31 - 1
NO_CALENDAR = -1
SLOT_GROWTH = 1024  # arrays grow by this many slots at a time, so that adding a home seldom copies them

# A bit for each slot and night. The key is a word's number (night // NIGHTS_PER_WORD), and the value has that
# word for every slot. A word in which no bit was ever set has no entry.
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
            object_array(by_home),
            np.array([calendar.first_night for calendar in calendars], np.int64),
            np.array(
                [NO_END if calendar.last_night is None else calendar.last_night for calendar in calendars],
                np.int64,
            ),
            b"".join(calendar.blocked for calendar in calendars),
            np.array([len(calendar.blocked) for calendar in calendars], np.int64),
            b"".join(calendar.minimums for calendar in calendars),
            np.array([len(calendar.minimums) for calendar in calendars], np.int64),
        )


def _with_values(column: Column, size: int, slots: Ints, values: Column, blank: int = 0) -> Column:
    """Return a column of `size` slots with `values` at `slots`, or the same column if nothing changes.

    It is copy-on-write. `Calendar.with_changes` first makes the old columns read-only, so a writeable column
    is a copy made during this change, and is updated in place.
    """
    if len(column) == size and np.array_equal(column.take(slots), values):
        return column
    if len(column) < size or not column.flags.writeable:
        old, column = column, np.empty(size, column.dtype)
        column[: len(old)], column[len(old) :] = old, blank
    column[slots] = values
    return column


def _with_bits(bitmap: Bitmap, size: int, slots: Ints, counts: Ints, numbers: Column, bits: Column) -> Bitmap:
    """Return the bitmap with all bits of `slots` replaced.

    `numbers` and `bits` hold the new words' numbers and contents, `counts` of them for each slot in turn.
    """
    word_numbers = sorted({*bitmap, *np.flatnonzero(np.bincount(numbers[bits != 0])).tolist()})
    starts = np.full(max([int(numbers.max(initial=0)), *word_numbers]) + 1, 0)
    starts[word_numbers] = np.arange(len(word_numbers)) * len(slots)
    words = np.zeros((len(word_numbers), len(slots)), np.uint64)
    if word_numbers:
        np.add.at(words.reshape(-1), starts.take(numbers) + np.arange(len(slots)).repeat(counts), bits)
    return {
        number: _with_values(bitmap.get(number, words[0, :0]), size, slots, column)
        for number, column in zip(word_numbers, words, strict=True)
    }


@dataclass(frozen=True, eq=False)
class MinimumStays:
    """Every home's minimum stays, run-length encoded.

    `changes` has a bit set on each night that begins a run. A home's segment of `stays` starts at its offset
    in `firsts`: a 0, then the minimum of each run. So a popcount of a home's bits up to a night finds the
    minimum in force, with no search. Homes without any minimum share the first 0.
    """

    changes: Bitmap = field(default_factory=dict)
    firsts: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    stays: NDArray[np.uint16] = field(default_factory=lambda: np.zeros(1, np.uint16))

    @costly_property
    def _offsets(self) -> dict[int, Column]:
        """Each slot's offset in `stays` just before each word of `changes`, and after the last word."""
        offsets, in_force = {}, self.firsts
        for number, bits in self.changes.items():
            offsets[number], in_force = in_force, in_force + np.bitwise_count(bits)
        return offsets | {NO_END: in_force}

    def on(self, slots: Ints, night: int) -> Column:
        """Return each slot's minimum stay for a check-in on `night`, or 0 for none."""
        number, bit = divmod(night, NIGHTS_PER_WORD)
        word = number if number in self.changes else next(later for later in self._offsets if later > number)
        offsets = self._offsets[word].take(slots)
        if word == number:
            offsets += np.bitwise_count(self.changes[number].take(slots) << int(NIGHTS_PER_WORD - 1 - bit))
        return self.stays.take(offsets)

    def _segments(self, slots: Ints) -> tuple[Column, Ints]:
        """Return where these homes' segments start in `stays`, ascending, and their lengths."""
        slots = slots[slots < len(self.firsts)]
        slots = slots[self.firsts.take(slots) > 0]
        slots = slots.take(self.firsts.take(slots).argsort())
        counts = (np.bitwise_count(bits.take(slots)) for bits in self.changes.values())
        return self.firsts.take(slots), sum(counts, np.ones(len(slots), np.int64))

    def with_changes(self, size: int, slots: Ints, batch: CalendarBatch) -> "MinimumStays":
        """Return a copy with room for `size` slots, and the batch's minimum stays at `slots`."""
        pairs, counts = np.frombuffer(batch.minimums, "<u2"), batch.minimum_sizes // 4
        nights, minimums = pairs[0::2], pairs[1::2]
        firsts, stays, (removed_starts, lengths) = self.firsts, self.stays, self._segments(slots)
        changes = _with_bits(
            self.changes,
            size,
            slots,
            counts,
            nights // NIGHTS_PER_WORD,
            np.uint64(1) << nights % NIGHTS_PER_WORD,
        )
        if (
            size == len(firsts)
            and not any(bits.flags.writeable for bits in changes.values())
            and np.array_equal(stays.take(concat_ranges(firsts.take(slots) + 1, counts)), minimums)
        ):
            return self
        if len(removed_starts):
            shifts = np.append(0, lengths.cumsum()).astype(np.uint32)
            firsts, stays = (
                firsts - shifts.take(removed_starts.searchsorted(firsts)),
                np.delete(stays, concat_ranges(removed_starts, lengths)),
            )
        has_any, starts = counts > 0, counts.cumsum() - counts
        added = np.insert(minimums, starts[has_any], 0)
        starts = np.where(has_any, len(stays) + starts + has_any.cumsum() - 1, 0)
        return MinimumStays(changes, _with_values(firsts, size, slots, starts), np.append(stays, added))


@dataclass(frozen=True, eq=False)
class Calendar:
    """Every home's calendar, by slot.

    `count` homes have one, and all of those cover `latest_start` to `earliest_end`. These three let most
    searches skip checking each home's own coverage.
    """

    first_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    last_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    blocked: Bitmap = field(default_factory=dict)
    minimums: MinimumStays = field(default_factory=MinimumStays)
    count: int = 0
    latest_start: int = NO_CALENDAR
    earliest_end: int = NO_END

    def with_changes(self, home_count: int, batches: Iterable[tuple[Ints, CalendarBatch]]) -> "Calendar":
        """Return a copy with room for `home_count` homes, and each batch's calendars at its slots.

        It shares with this one every column that stays the same.
        """
        columns: list[Column] = [self.first_night, self.last_night, self.minimums.firsts]
        for column in (*columns, *self.blocked.values(), *self.minimums.changes.values()):
            column.flags.writeable = False
        size, new = home_count + -home_count % SLOT_GROWTH, self
        if size > len(self.first_night):
            batches = chain([(np.zeros(0, np.int64), CalendarBatch.of({}))], batches)
        for slots, batch in batches:
            counts, bits = batch.blocked_sizes // 8, np.frombuffer(batch.blocked, "<u8")
            new = Calendar(
                _with_values(new.first_night, size, slots, batch.first_nights, NO_CALENDAR),
                _with_values(new.last_night, size, slots, batch.last_nights, NO_END),
                _with_bits(
                    new.blocked,
                    size,
                    slots,
                    counts,
                    concat_ranges(batch.first_nights // NIGHTS_PER_WORD, counts),
                    bits,
                ),
                new.minimums.with_changes(size, slots, batch),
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
        """Return the first night that each calendar covers: -1 for one with no end, or for no calendar."""
        return np.where(self.last_night.take(slots) == NO_END, NO_CALENDAR, self.first_night.take(slots))

    def _blocked_bits(self, slots: Ints, start: int, stop: int) -> Iterator[tuple[int, NDArray[np.uint64]]]:
        for number in range(start // NIGHTS_PER_WORD, (stop - 1) // NIGHTS_PER_WORD + 1):
            if number in self.blocked:
                low, high = (
                    max(start - number * NIGHTS_PER_WORD, 0),
                    min(stop - number * NIGHTS_PER_WORD, NIGHTS_PER_WORD),
                )
                yield number, self.blocked[number].take(slots) & np.uint64((1 << high) - (1 << low))

    def is_free(self, slots: Ints, start: int, stop: int) -> Mask:
        """Mark the slots with no blocked night from `start` up to, but not including, `stop`."""
        words = [bits for _, bits in self._blocked_bits(slots, start, stop)]
        return reduce(np.bitwise_or, words) == 0 if words else np.ones(len(slots), bool)

    def blocked_nights(self, slot: int, start: int, stop: int) -> list[int]:
        return [
            number * NIGHTS_PER_WORD + bit
            for number, bits in self._blocked_bits(np.array([slot]), start, stop)
            for bit in range(NIGHTS_PER_WORD)
            if int(bits[0]) >> bit & 1
        ]

    def minimum_stay(self, slots: Ints, night: int) -> Ints:
        """Return the minimum stay for a check-in on `night`, or 0 where the calendar gives none."""
        return self.minimums.on(slots, night).astype(np.int64)

    def occupancy(self, slots: Ints, start: int, stop: int) -> Floats:
        """Return the blocked share of the covered nights from `start` up to `stop`, or NaN if none."""
        blocked = np.zeros(len(slots))
        for _, bits in self._blocked_bits(slots, start, stop):
            blocked += np.bitwise_count(bits)
        first, last = self.first_night[slots], self.last_night[slots].astype(np.int64)
        covered = np.minimum(last + 1, stop) - np.maximum(self.first_covered(slots), start)
        known = (first != NO_CALENDAR) & (covered > 0)
        return np.divide(blocked, covered, out=np.full(len(slots), np.nan), where=known)
