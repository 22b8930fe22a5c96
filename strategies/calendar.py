"""Which nights each home is free, and its minimum stay on each. Nights are day numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strategies.arrays import Floats, Ints, Mask

WORD = 64  # nights in one word of a bitmap
NO_END = 2**31 - 1
NO_CALENDAR = -1


class PackedCalendar(NamedTuple):
    """One home's calendar, as it is stored.

    `blocked` has a bit a night in little-endian 64-bit words, starting at the multiple of 64 at or before
    `first_night`. `minimums` has little-endian 16-bit pairs (night, minimum stay from that night on) in
    order of night, where a minimum of 0 means none is given. `last_night` is None if there is no end.
    """

    first_night: int
    last_night: int | None
    blocked: bytes
    minimums: bytes


@dataclass(frozen=True, eq=False)
class Calendar:
    """Every home's calendar, by slot."""

    first_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    last_night: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))
    words: dict[int, NDArray[np.uint64]] = field(default_factory=dict)
    # Ascending `slot << 32 | night << 16 | minimum`, so one binary search finds the minimum in force.
    minimums: Ints = field(default_factory=lambda: np.full(1, -1))

    def changed(self, size: int, slots: Ints, calendars: Sequence[PackedCalendar]) -> "Calendar":
        """This calendar grown to `size` slots, with the calendars of `slots` replaced."""
        if size == len(self.first_night) and not len(slots):
            return self
        extra = size - len(self.first_night)
        first_night = np.pad(self.first_night, (0, extra), constant_values=NO_CALENDAR)
        last_night = np.pad(self.last_night, (0, extra), constant_values=NO_END)
        first_night[slots] = [calendar.first_night for calendar in calendars]
        last_night[slots] = [NO_END if one.last_night is None else one.last_night for one in calendars]

        words = {number: np.pad(column, (0, extra)) for number, column in self.words.items()}
        for column in words.values():
            column[slots] = 0
        bits = np.frombuffer(b"".join(calendar.blocked for calendar in calendars), "<u8")
        lengths = np.array([len(calendar.blocked) // 8 for calendar in calendars], np.int64)
        numbers = np.arange(len(bits)) + np.repeat(
            first_night[slots] // WORD - lengths.cumsum() + lengths, lengths
        )
        owners = np.repeat(slots, lengths)
        for number in np.unique(numbers[bits != 0]).tolist():
            here = numbers == number
            words.setdefault(number, np.zeros(size, np.uint64))[owners[here]] = bits[here]

        pairs = np.frombuffer(b"".join(calendar.minimums for calendar in calendars), "<u2").astype(np.int64)
        runs = np.repeat(slots, [len(calendar.minimums) // 4 for calendar in calendars]) << 32
        runs |= pairs[0::2] << 16 | pairs[1::2]
        kept = self.minimums[~np.isin(self.minimums >> 32, slots)]
        return Calendar(first_night, last_night, words, np.sort(np.concatenate([kept, runs]), kind="stable"))

    def _blocked_bits(self, slots: Ints, start: int, stop: int) -> Iterator[tuple[int, NDArray[np.uint64]]]:
        for number in range(start // WORD, (stop - 1) // WORD + 1):
            if number in self.words:
                low, high = max(start - number * WORD, 0), min(stop - number * WORD, WORD)
                yield number, self.words[number].take(slots) & np.uint64((1 << high) - (1 << low))

    def is_free(self, slots: Ints, start: int, stop: int) -> Mask:
        """Whether no night from `start` up to, but not including, `stop` is blocked."""
        free = np.ones(len(slots), bool)
        for _, bits in self._blocked_bits(slots, start, stop):
            free &= bits == 0
        return free

    def blocked_nights(self, slot: int, start: int, stop: int) -> list[int]:
        return [
            number * WORD + bit
            for number, bits in self._blocked_bits(np.array([slot]), start, stop)
            for bit in range(WORD)
            if int(bits[0]) >> bit & 1
        ]

    def minimum_stay(self, slots: Ints, night: int) -> Ints:
        """The minimum stay for a check-in on `night`, or 0 where the calendar gives none."""
        runs = self.minimums.take(
            self.minimums.searchsorted(slots << 32 | (night << 16 | 0xFFFF), "right") - 1
        )
        return np.where(runs >> 32 == slots, runs & 0xFFFF, 0)

    def occupancy(self, slots: Ints, start: int, stop: int) -> Floats:
        """The blocked share of the nights from `start` up to `stop` that the calendar covers; NaN if none."""
        blocked = np.zeros(len(slots))
        for _, bits in self._blocked_bits(slots, start, stop):
            blocked += np.bitwise_count(bits)
        first, last = self.first_night[slots], self.last_night[slots].astype(np.int64)
        covered = np.minimum(last + 1, stop) - np.where(last == NO_END, start, np.maximum(first, start))
        known = (first != NO_CALENDAR) & (covered > 0)
        return np.divide(blocked, covered, out=np.full(len(slots), np.nan), where=known)
