"""Array types, and how dates and precision are kept in them."""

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
STEP = 1e-9


def in_steps(values: Floats) -> Floats:
    """Values as they are compared: whole numbers of `STEP`."""
    steps: Floats = np.rint(values * 1e9)
    return steps


def day_number(day: date) -> int:
    """Days since 1970, which is how columns hold dates."""
    return day.toordinal() - EPOCH_ORDINAL


def day_of(number: float) -> date:
    return date.fromordinal(int(number) + EPOCH_ORDINAL)


def find_sorted(haystack: Ints, needles: Ints) -> tuple[Ints, Mask]:
    """Where each needle is in an ascending array, and whether it is there at all."""
    if not len(haystack):
        return np.zeros(len(needles), np.int64), np.zeros(len(needles), bool)
    places = np.minimum(haystack.searchsorted(needles), len(haystack) - 1)
    return places, haystack[places] == needles


def inverse(order: Column) -> NDArray[np.int32]:
    """Where each number stands in an ordering of the numbers from 0."""
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def spans(starts: Column, lengths: Column) -> Ints:
    """Runs of consecutive numbers, one after another."""
    numbers = np.repeat(starts + (lengths - lengths.cumsum()), lengths)
    numbers += np.arange(len(numbers))
    return numbers
