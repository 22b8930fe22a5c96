"""The index of nightly prices: prefix sums, so that a stay of any length costs two lookups a home."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Floats, Ints, concat_ranges
from strategies.index.nights import NIGHTS_PER_WORD, Nights, bits_between, with_values, word_spans
from strategies.index.terms import PRICE_STEPS, RunBatch

HOMES_PER_STEP = 512  # are unpacked at a time, so that the working arrays stay small
LANE_GROWTH = 1.125
MANY_LANES = 256


@dataclass(frozen=True, eq=False)
class PriceBlock:
    """The prices of the 64 nights of one word. Only homes that ever had a price in it have a lane.

    `lanes` gives each slot's lane. All other homes share lane 0, which is empty. `sums[n, lane]` is the sum
    of the first n nights' prices, and `priced[lane]` has a bit for each night with a price. Sums count in
    `unit`, the greatest common divisor of the prices, which keeps them within 32 bits in any real currency.
    """

    lanes: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    sums: Column = field(default_factory=lambda: np.zeros((NIGHTS_PER_WORD + 1, 1), np.uint32))
    priced: NDArray[np.uint64] = field(default_factory=lambda: np.zeros(1, np.uint64))
    lanes_used: int = 1
    unit: int = 0

    def with_prices(self, size: int, slots: Ints, prices: Ints) -> "PriceBlock":
        """Return the block with room for `size` slots, and a row of 64 `prices` for each of `slots`."""
        all_lanes = with_values(self.lanes, size, slots[:0], slots[:0])
        lanes, new_sums = all_lanes.take(slots), prices.cumsum(axis=1).T
        differs = (self.sums[1:].take(lanes, axis=1).astype(np.int64) * self.unit != new_sums).any(axis=0)
        if not differs.any():
            return replace(self, lanes=all_lanes)
        slots, lanes, prices, new_sums = slots[differs], lanes[differs], prices[differs], new_sums[:, differs]
        lanes_used = self.lanes_used + int(np.count_nonzero(lanes == 0))
        lanes[lanes == 0] = np.arange(self.lanes_used, lanes_used)
        unit = int(np.gcd.reduce(prices, axis=None, initial=self.unit))
        sums = self._writable_sums(lanes_used, unit, int(new_sums[-1].max()))
        sums[1:, lanes] = new_sums // unit
        bits = np.packbits(prices > 0, axis=1, bitorder="little").view("<u8")[:, 0]
        priced = with_values(self.priced, sums.shape[1], lanes.astype(np.int64), bits)
        return PriceBlock(with_values(all_lanes, size, slots, lanes), sums, priced, lanes_used, unit)

    def in_slot_order(self) -> "PriceBlock":
        """Return the block with its lanes in slot order, so that a search reads them in turn."""
        slots = self.lanes.nonzero()[0]
        old, lanes = np.append(0, self.lanes.take(slots)), np.zeros_like(self.lanes)
        lanes[slots] = np.arange(1, len(old))
        return PriceBlock(lanes, self.sums.take(old, axis=1), self.priced.take(old), len(old), self.unit)

    def _writable_sums(self, lanes: int, unit: int, largest: int) -> Column:
        """Return `sums` counted in `unit`, with room for `lanes` and for a sum of `largest` thousandths."""
        largest = max(largest, int(self.sums[-1].max()) * self.unit)
        dtype = np.uint32 if largest // unit < 2**32 else np.int64
        sums, width = self.sums, self.sums.shape[1]
        if lanes > width or sums.dtype != dtype or not sums.flags.writeable:
            sums = np.zeros((len(sums), width if lanes <= width else int(lanes * LANE_GROWTH)), dtype)
            sums[:, :width] = self.sums
        if self.unit > unit:
            np.multiply(sums, np.int64(self.unit // unit), out=sums, casting="unsafe")
        return sums

    def _sums_before(self, night: Any, lanes: Ints) -> Column:
        if isinstance(night, np.ndarray):
            return self.sums.take(night * self.sums.shape[1] + lanes)
        row: Column = self.sums[night]
        return row.take(lanes)

    def between(self, slots: Ints, low: Nights, high: Nights) -> tuple[Floats, Column]:
        """Sum the prices of this word's nights from `low` up to `high`, and count those that have one."""
        lanes = self.lanes.take(slots).astype(np.int64)
        steps = self._sums_before(high, lanes) - self._sums_before(low, lanes)
        counts = np.bitwise_count(self.priced.take(lanes) & bits_between(low, high))
        return steps * (self.unit / PRICE_STEPS), counts


@dataclass(frozen=True, eq=False)
class NightlyPrices:
    """Every home's nightly prices, by the number of the word that holds the night."""

    blocks: dict[int, PriceBlock] = field(default_factory=dict)

    def columns(self) -> Iterator[Column]:
        """Yield the arrays that a change may write to."""
        for block in self.blocks.values():
            yield from (block.lanes, block.sums, block.priced)

    def with_changes(self, size: int, slots: Ints, batch: RunBatch) -> "NightlyPrices":
        """Return a copy with room for `size` slots, and all prices of `slots` replaced by the batch's."""
        if not self.blocks and not len(batch.runs):
            return self
        blocks, ends = dict(self.blocks), np.append(0, batch.counts.cumsum())
        for first in range(0, max(len(slots), 1), HOMES_PER_STEP):
            stop = min(first + HOMES_PER_STEP, len(slots))
            step = RunBatch(batch.runs[ends[first] : ends[stop]], batch.counts[first:stop])
            homes, nights, prices = _priced_nights(step)
            words = nights // NIGHTS_PER_WORD
            for number in {*blocks, *np.flatnonzero(np.bincount(words)).tolist()}:
                table, in_word = np.zeros((stop - first, NIGHTS_PER_WORD), np.int64), words == number
                table[homes[in_word], nights[in_word] % NIGHTS_PER_WORD] = prices[in_word]
                blocks[number] = blocks.get(number, PriceBlock()).with_prices(size, slots[first:stop], table)
        return NightlyPrices({number: block for number, block in blocks.items() if block.priced.any()})

    def compacted_since(self, old: "NightlyPrices") -> "NightlyPrices":
        """Put blocks that gained many lanes since `old` in slot order. To save memory, it empties this."""
        blocks = {}
        for number in list(self.blocks):
            block = self.blocks.pop(number)
            added = block.lanes_used - old.blocks.get(number, PriceBlock()).lanes_used
            blocks[number] = block.in_slot_order() if added > MANY_LANES else block
        return NightlyPrices(blocks)

    def between(self, slots: Ints, start: Nights, stop: Nights) -> tuple[Floats, Column] | None:
        """Sum each home's prices from `start` up to `stop`, and count the nights that have one.

        It returns None if no home at all has a price near those nights.
        """
        result = None
        for number, low, high in word_spans(start, stop):
            if block := self.blocks.get(number):
                sums, counts = block.between(slots, low, high)
                result = (result[0] + sums, result[1] + counts) if result else (sums, counts.astype(np.int16))
        return result


def _priced_nights(batch: RunBatch) -> tuple[Ints, Ints, Ints]:
    """Expand runs into an entry for each night with a price: its home's index, the night and the price."""
    nights, prices = batch.runs["night"].astype(np.int64), batch.runs["value"]
    lengths = np.where(prices > 0, np.diff(nights, append=0), 0)
    homes = np.arange(len(batch.counts)).repeat(batch.counts)
    return homes.repeat(lengths), concat_ranges(nights, lengths), prices.repeat(lengths)
