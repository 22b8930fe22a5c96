"""The terms of a night: its price and its stay rules, and the run-length encoding that stores them.

Each term is a whole number a night, where 0 means that the calendar gives none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from strategies.base.arrays import Column, Ints

Term = Literal["min_nights", "max_nights", "closed_to_arrival", "closed_to_departure", "price"]

PRICE_STEPS = 1_000  # a nightly price is a count of thousandths, the smallest unit of any currency

# A run is its first night and the value from then on. A home's runs are in order of night, and end with a 0.
_RULE_RUN = np.dtype([("night", "<u2"), ("value", "<u2")])
RUN_TYPES: dict[Term, np.dtype[np.void]] = {
    "min_nights": _RULE_RUN,
    "max_nights": _RULE_RUN,
    "closed_to_arrival": _RULE_RUN,
    "closed_to_departure": _RULE_RUN,
    "price": np.dtype([("night", "<u2"), ("value", "<i8")]),
}
TERMS = tuple(RUN_TYPES)


def pack_runs(term: Term, first_night: int, values: Ints) -> bytes:
    """Encode a term's values for consecutive nights. A value beyond what it can hold becomes the largest."""
    padded = np.concatenate([[0], np.minimum(values, np.iinfo(RUN_TYPES[term]["value"]).max), [0]])
    starts = np.flatnonzero(padded[1:] != padded[:-1])
    runs = np.empty(len(starts), RUN_TYPES[term])
    runs["night"], runs["value"] = starts + first_night, padded[starts + 1]
    return runs.tobytes()


def unpack_runs(term: Term, packed: bytes, start: int, stop: int) -> Ints:
    """Decode a term's value for each night from `start` up to `stop`."""
    runs = np.frombuffer(bytes(RUN_TYPES[term].itemsize) + packed, RUN_TYPES[term])
    return runs["value"][runs["night"].searchsorted(np.arange(start, stop), "right") - 1].astype(np.int64)


@dataclass(frozen=True, eq=False)
class RunBatch:
    """One term of many homes: their runs joined, and how many each home has."""

    runs: Column
    counts: Ints

    @classmethod
    def from_bytes(cls, term: Term, joined: bytes, sizes: Ints) -> Self:
        return cls(np.frombuffer(joined, RUN_TYPES[term]), sizes // RUN_TYPES[term].itemsize)

    @classmethod
    def of(cls, term: Term, by_home: Sequence[bytes]) -> Self:
        return cls.from_bytes(term, b"".join(by_home), np.fromiter(map(len, by_home), np.int64, len(by_home)))
