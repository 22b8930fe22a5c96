"""Finding names by what has been typed of them: whole words, and the start of the last."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import chain
from sys import intern
from typing import NamedTuple, Self

import numpy as np

from strategies.base.arrays import Column, Ints, inverse, spans
from strategies.index.homes import BLOCK, Homes
from strategies.index.text import words

AFTER_ANY_LETTER = "\U0010ffff"
SORT_STEP = 5_000
NONE = np.zeros(0, np.int64)


class Worded(NamedTuple):
    """The words of some names: the name at each of `places` has the word of `terms` that `codes` gives."""

    terms: tuple[str, ...]
    codes: Column
    places: Column

    @classmethod
    def of(cls, names: Iterable[str | None]) -> Self:
        lists = [set(words(name or "")) for name in names]
        codes = {intern(term): code for code, term in enumerate(set().union(*lists))}
        return cls(
            tuple(codes),
            np.fromiter(map(codes.__getitem__, chain.from_iterable(lists)), np.min_scalar_type(len(codes))),
            np.arange(len(lists), dtype=np.min_scalar_type(len(lists))).repeat([len(own) for own in lists]),
        )


class Completions:
    """Numbered names by group, such as their market, and then by word.

    So the names of a group that have a word, or any word with some start, lie side by side.
    """

    def __init__(self, parts: Sequence[Worded], groups: Ints) -> None:
        """The places of the parts are the names' numbers. `groups` has the group of each number."""
        self._size = len(groups)
        self._terms = _sorted_in_steps({term for part in parts for term in part.terms})
        codes = {term: code for code, term in enumerate(self._terms)}
        keys = [
            groups.take(part.places) * len(codes)
            + np.fromiter(map(codes.__getitem__, part.terms), np.int64).take(part.codes)
            for part in parts
        ]
        every = np.concatenate([NONE, *keys])
        keys.clear()
        order = every.argsort()
        every = every.take(order)
        starts = np.flatnonzero(_differs_from_last(every))
        self._keys, self._edges = every.take(starts), np.append(starts, len(every))
        self._numbers = np.concatenate([NONE, *(part.places for part in parts)], dtype=np.int32).take(order)

    def find(self, typed: Sequence[str], groups: Ints) -> Ints:
        """The ascending numbers of the names in these groups that have every word, the last as a start."""
        terms = self._terms
        ends = [(word, word + "\0") for word in set(typed[:-1])] + [(typed[-1], typed[-1] + AFTER_ANY_LETTER)]
        codes = [(bisect_left(terms, first), bisect_left(terms, last)) for first, last in ends]
        if any(start == stop for start, stop in codes):
            return NONE
        # By word, then by start and stop, then by group.
        edges = self._edges.take(self._keys.searchsorted(np.add.outer(codes, groups * len(terms))))
        edges = edges.compress((edges[:, 0] < edges[:, 1]).all(axis=0), axis=2)
        if not edges.size:
            return NONE
        found, *others = map(self._between, edges)
        met = np.zeros(self._size if others else 0, np.uint8)
        for count, numbers in enumerate(others, 1):
            met[found] = count
            found = numbers.compress(met.take(numbers) == count)
        found.sort()
        return found.compress(_differs_from_last(found))

    def _between(self, edges: Ints) -> Ints:
        starts, stops = edges
        if len(starts) == 1:
            return self._numbers[starts[0] : stops[0]].astype(np.int64)
        return self._numbers.take(spans(starts, stops - starts)).astype(np.int64)


def _sorted_in_steps(terms: set[str]) -> list[str]:
    """Terms in order. One sort of a city's would hold the interpreter lock for a tenth of a second."""
    every = list(terms)
    return list(
        merge(*(sorted(every[start : start + SORT_STEP]) for start in range(0, len(every), SORT_STEP)))
    )


def _differs_from_last(values: Ints) -> Column:
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def home_names(homes: Homes, market_id: int | None) -> Completions:
    """The rows of one market's homes, or of all, grouped by market. A change re-reads only its own block."""

    def compute() -> Completions:
        slots = homes["slot"] if market_id is None else homes["slot"].take(homes.rows_in_market(market_id))
        rows_by_slot, parts = inverse(homes["slot"]), []
        for block in np.bincount(slots // BLOCK).nonzero()[0].tolist():
            part = homes.of_block("name words", ["name"], block, lambda rows: Worded.of(homes["name"][rows]))
            parts.append(part._replace(places=rows_by_slot[block * BLOCK :].take(part.places)))
        return Completions(parts, homes["market"])

    return homes.of_market("completions", ["name"], market_id, compute)
