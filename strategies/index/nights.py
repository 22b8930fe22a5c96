"""Bitmaps of nights: a bit for each home and night, in 64-bit words.

Nights are day numbers. Homes are addressed by slot, which unlike a row stays the same when homes move.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Ints

NIGHTS_PER_WORD = 64

# The key is a word's number (night // NIGHTS_PER_WORD), and the value has that word for every slot. A word in
# which no bit was ever set has no entry.
Bitmap = dict[int, NDArray[np.uint64]]

# One night for all homes, or an array that broadcasts against the homes: a night for each home, or a column
# of several nights, which gives an answer with a row for each.
Nights = int | Ints

# At index n, a word whose lowest n bits are set.
BITS_BELOW = np.array([(1 << count) - 1 for count in range(NIGHTS_PER_WORD + 1)], np.uint64)


def earliest(nights: Nights) -> int:
    return int(nights.min()) if isinstance(nights, np.ndarray) else int(nights)


def latest(nights: Nights) -> int:
    return int(nights.max()) if isinstance(nights, np.ndarray) else int(nights)


def word_spans(start: Nights, stop: Nights) -> Iterator[tuple[int, Any, Any]]:
    """Split the nights from `start` up to `stop` by word: yield its number, first bit and stop bit."""
    first, last = earliest(start) // NIGHTS_PER_WORD, (latest(stop) - 1) // NIGHTS_PER_WORD
    for number in range(first, last + 1):
        low, high = start - number * NIGHTS_PER_WORD, stop - number * NIGHTS_PER_WORD
        yield (number, low, high) if first == last else (number, _within_word(low), _within_word(high))


def _within_word(bits: Nights) -> Any:
    if isinstance(bits, np.ndarray):
        return np.minimum(np.maximum(bits, 0), NIGHTS_PER_WORD)
    return min(max(bits, 0), NIGHTS_PER_WORD)


def bits_between(low: Nights, high: Nights) -> Any:
    """Return the word, or words, with the bits from `low` up to `high` set."""
    if isinstance(high, np.ndarray):
        return BITS_BELOW.take(high) ^ BITS_BELOW.take(low)
    return np.uint64((1 << int(high)) - (1 << int(low)))


def with_values(column: Column, size: int, slots: Ints, values: Column, blank: int = 0) -> Column:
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


def with_bits(bitmap: Bitmap, size: int, slots: Ints, counts: Ints, numbers: Column, bits: Column) -> Bitmap:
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
        number: with_values(bitmap.get(number, words[0, :0]), size, slots, column)
        for number, column in zip(word_numbers, words, strict=True)
    }
