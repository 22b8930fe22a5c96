"""NumPy type aliases and small array helpers, including how dates and scores are represented."""

from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Column = NDArray[Any]

EPOCH = date(1970, 1, 1)
EPOCH_ORDINAL = EPOCH.toordinal()

# Scores and distances are compared at 9 decimals, so that rounding noise decides nothing.
QUANTUM = 1e-9


def quantize(values: Floats) -> Floats:
    """Round values to whole multiples of `QUANTUM`, and return the multiples, for comparing them."""
    steps: Floats = np.rint(values * 1e9)
    return steps


def day_number(day: date) -> int:
    """Return a date as days since 1970, which is how columns hold dates."""
    return day.toordinal() - EPOCH_ORDINAL


def day_of(number: float) -> date:
    """Return the date of a `day_number`."""
    return date.fromordinal(int(number) + EPOCH_ORDINAL)


def find_sorted(haystack: Ints, needles: Ints) -> tuple[Ints, Mask]:
    """Return each needle's index in an ascending array, and whether it is there at all."""
    if not len(haystack):
        return np.zeros(len(needles), np.int64), np.zeros(len(needles), bool)
    indexes = np.minimum(haystack.searchsorted(needles), len(haystack) - 1)
    return indexes, haystack[indexes] == needles


def invert_permutation(order: Column) -> NDArray[np.int32]:
    """Invert a permutation: return the index at which each of 0, 1, 2... occurs in `order`."""
    indexes = np.empty(len(order), np.int32)
    indexes[order] = np.arange(len(order), dtype=np.int32)
    return indexes


def concat_ranges(starts: Column, lengths: Column) -> Ints:
    """Concatenate the ranges that begin at `starts` and have these `lengths`."""
    numbers = np.repeat(starts + (lengths - lengths.cumsum()), lengths)
    numbers += np.arange(len(numbers))
    return numbers
