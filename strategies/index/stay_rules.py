"""The index of one stay rule, such as the minimum stay: every home's value on every night."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Ints, concat_ranges
from strategies.base.budget import costly_property
from strategies.index.nights import (
    BITS_BELOW,
    NIGHTS_PER_WORD,
    Bitmap,
    Nights,
    bits_between,
    earliest,
    with_bits,
    with_values,
    word_spans,
)
from strategies.index.terms import RunBatch

AFTER_ALL_WORDS = 2**31


@dataclass(frozen=True, eq=False)
class NightlyRule:
    """One stay rule of every home, run-length encoded. It takes no memory until a home has it.

    `changes` has a bit set on each night that begins a run. A home's segment of `values` starts at its offset
    in `firsts`: a 0, then the value of each run. So a popcount of a home's bits up to a night finds the value
    in force, with no search. Homes without the rule share the first 0.
    """

    changes: Bitmap = field(default_factory=dict)
    firsts: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    values: NDArray[np.uint16] = field(default_factory=lambda: np.zeros(1, np.uint16))

    @property
    def is_used(self) -> bool:
        """Whether any home has the rule on any night."""
        return len(self.values) > 1

    def columns(self) -> Iterator[Column]:
        """Yield the arrays that a change may write to."""
        yield self.firsts
        yield from self.changes.values()

    @costly_property
    def _offsets(self) -> dict[int, Column]:
        """Each slot's offset in `values` just before each word of `changes`, and after the last word."""
        offsets, in_force = {}, self.firsts
        for number, bits in self.changes.items():
            offsets[number], in_force = in_force, in_force + np.bitwise_count(bits)
        return offsets | {AFTER_ALL_WORDS: in_force}

    def on(self, slots: Ints, night: Nights) -> Column:
        """Return each slot's value on `night`, or 0 for none.

        Given a column of nights, it returns a single row where no home's value changes between them.
        """
        if not self.is_used or not len(slots):
            return np.zeros(len(slots), np.uint16)
        first = earliest(night)
        number, bit = divmod(first, NIGHTS_PER_WORD)
        word = number if number in self.changes else next(later for later in self._offsets if later > number)
        offsets = self._offsets[word].take(slots)
        if word == number:
            offsets += np.bitwise_count(self.changes[number].take(slots) << NIGHTS_PER_WORD - 1 - bit)
        values = self.values.take(offsets)
        return self._later(slots, first, night, offsets, values) if isinstance(night, np.ndarray) else values

    def _later(self, slots: Ints, first: int, nights: Ints, offsets: Column, values: Column) -> Column:
        """Carry the `values` of the night `first` forward to `nights`. Most stay the same on the way."""
        spans = [span for span in word_spans(first + 1, nights + 1) if span[0] in self.changes]
        words = [
            self.changes[number].take(slots) & bits_between(low, high.max()) for number, low, high in spans
        ]
        if not words or not len(changing := (reduce(np.bitwise_or, words) != 0).nonzero()[0]):
            return values
        offsets = offsets.take(changing)
        for word, (_, _, high) in zip(words, spans, strict=True):
            below = BITS_BELOW.take(high if high.shape[-1] == 1 else high.take(changing, axis=-1))
            offsets = offsets + np.bitwise_count(word.take(changing) & below)
        table = np.empty((*nights.shape[:-1], len(slots)), values.dtype)
        table[...] = values
        table[..., changing] = self.values.take(offsets)
        return table

    def _segments(self, slots: Ints) -> tuple[Column, Ints]:
        """Return where these homes' segments start in `values`, ascending, and their lengths."""
        slots = slots[slots < len(self.firsts)]
        slots = slots[self.firsts.take(slots) > 0]
        slots = slots.take(self.firsts.take(slots).argsort())
        counts = (np.bitwise_count(bits.take(slots)) for bits in self.changes.values())
        return self.firsts.take(slots), sum(counts, np.ones(len(slots), np.int64))

    def with_changes(self, size: int, slots: Ints, batch: RunBatch) -> "NightlyRule":
        """Return a copy with room for `size` slots, and the batch's runs at `slots`."""
        if not self.is_used and not len(batch.runs):
            return self
        nights, given, counts = batch.runs["night"], batch.runs["value"], batch.counts
        firsts, values, (removed_starts, lengths) = self.firsts, self.values, self._segments(slots)
        words, bits = nights // NIGHTS_PER_WORD, np.uint64(1) << nights % NIGHTS_PER_WORD
        changes = with_bits(self.changes, size, slots, counts, words, bits)
        if (
            size == len(firsts)
            and not any(column.flags.writeable for column in changes.values())
            and np.array_equal(values.take(concat_ranges(firsts.take(slots) + 1, counts)), given)
        ):
            return self
        if len(removed_starts):
            shifts = np.append(0, lengths.cumsum()).astype(np.uint32)
            firsts = firsts - shifts.take(removed_starts.searchsorted(firsts))
            values = np.delete(values, concat_ranges(removed_starts, lengths))
        has_any, starts = counts > 0, counts.cumsum() - counts
        added = np.insert(given, starts[has_any], 0)
        starts = np.where(has_any, len(values) + starts + has_any.cumsum() - 1, 0)
        if len(values) + len(added) == 1:
            return NightlyRule()
        return NightlyRule(changes, with_values(firsts, size, slots, starts), np.append(values, added))
