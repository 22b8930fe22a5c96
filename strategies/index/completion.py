"""The prefix index for autocomplete: it finds names by whole words and the start of the last word."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import chain
from sys import intern
from typing import NamedTuple, Self

import numpy as np

from strategies.base.arrays import Column, Ints, concat_ranges, invert_permutation
from strategies.index.homes import BLOCK_SIZE, Homes
from strategies.index.text import tokenize

AFTER_ANY_LETTER = "\U0010ffff"
SORT_CHUNK = 5_000
NO_MATCHES = np.zeros(0, np.int64)


class TokenizedNames(NamedTuple):
    """Some tokenised names, as parallel arrays: name `name_numbers[i]` has the word `terms[codes[i]]`."""

    terms: tuple[str, ...]
    codes: Column
    name_numbers: Column

    @classmethod
    def of(cls, names: Iterable[str | None]) -> Self:
        word_sets = [set(tokenize(name or "")) for name in names]
        codes = {intern(term): code for code, term in enumerate(set().union(*word_sets))}
        return cls(
            tuple(codes),
            np.fromiter(
                map(codes.__getitem__, chain.from_iterable(word_sets)), np.min_scalar_type(len(codes))
            ),
            np.arange(len(word_sets), dtype=np.min_scalar_type(len(word_sets))).repeat(
                [len(name_words) for name_words in word_sets]
            ),
        )


class PrefixIndex:
    """An inverted index of numbered names, sorted by group, such as their market, and then by word.

    So the names of a group that have a word, or any word with some prefix, are contiguous.
    """

    def __init__(self, parts: Sequence[TokenizedNames], groups: Ints) -> None:
        """Index the names of all `parts`. `groups` has the group of each name's number."""
        self._size = len(groups)
        self._terms = _sort_in_chunks({term for part in parts for term in part.terms})
        codes = {term: code for code, term in enumerate(self._terms)}
        keys = [
            groups.take(part.name_numbers) * len(codes)
            + np.fromiter(map(codes.__getitem__, part.terms), np.int64).take(part.codes)
            for part in parts
        ]
        all_keys = np.concatenate([NO_MATCHES, *keys])
        keys.clear()
        order = all_keys.argsort()
        all_keys = all_keys.take(order)
        starts = np.flatnonzero(_differs_from_previous(all_keys))
        self._keys, self._edges = all_keys.take(starts), np.append(starts, len(all_keys))
        self._numbers = np.concatenate(
            [NO_MATCHES, *(part.name_numbers for part in parts)], dtype=np.int32
        ).take(order)

    def find(self, typed: Sequence[str], groups: Ints) -> Ints:
        """Return the ascending numbers of these groups' names that have every word, the last as a prefix."""
        terms = self._terms
        term_ranges = [(word, word + "\0") for word in set(typed[:-1])] + [
            (typed[-1], typed[-1] + AFTER_ANY_LETTER)
        ]
        codes = [(bisect_left(terms, first), bisect_left(terms, last)) for first, last in term_ranges]
        if any(start == stop for start, stop in codes):
            return NO_MATCHES
        # By word, then by start and stop, then by group.
        edges = self._edges.take(self._keys.searchsorted(np.add.outer(codes, groups * len(terms))))
        edges = edges.compress((edges[:, 0] < edges[:, 1]).all(axis=0), axis=2)
        if not edges.size:
            return NO_MATCHES
        matches, *others = map(self._postings_between, edges)
        match_counts = np.zeros(self._size if others else 0, np.uint8)
        for count, numbers in enumerate(others, 1):
            match_counts[matches] = count
            matches = numbers.compress(match_counts.take(numbers) == count)
        matches.sort()
        return matches.compress(_differs_from_previous(matches))

    def _postings_between(self, edges: Ints) -> Ints:
        starts, stops = edges
        if len(starts) == 1:
            return self._numbers[starts[0] : stops[0]].astype(np.int64)
        return self._numbers.take(concat_ranges(starts, stops - starts)).astype(np.int64)


def _sort_in_chunks(terms: set[str]) -> list[str]:
    """Sort terms in chunks and merge them. One sort of a city's would hold the GIL for 0.1 s."""
    unsorted = list(terms)
    return list(
        merge(
            *(sorted(unsorted[start : start + SORT_CHUNK]) for start in range(0, len(unsorted), SORT_CHUNK))
        )
    )


def _differs_from_previous(values: Ints) -> Column:
    differs = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=differs[1:])
    return differs


def home_name_index(homes: Homes, market_id: int | None) -> PrefixIndex:
    """Return the cached index of one market's home names, or of all, by row and grouped by market.

    A change to a name tokenises only its own block again.
    """

    def compute() -> PrefixIndex:
        slots = homes["slot"] if market_id is None else homes["slot"].take(homes.rows_in_market(market_id))
        rows_by_slot, parts = invert_permutation(homes["slot"]), []
        for block in np.bincount(slots // BLOCK_SIZE).nonzero()[0].tolist():
            part = homes.derived_per_block(
                "name words", ["name"], block, lambda rows: TokenizedNames.of(homes["name"][rows])
            )
            parts.append(
                part._replace(name_numbers=rows_by_slot[block * BLOCK_SIZE :].take(part.name_numbers))
            )
        return PrefixIndex(parts, homes["market"])

    return homes.derived_per_market("completions", ["name"], market_id, compute)
