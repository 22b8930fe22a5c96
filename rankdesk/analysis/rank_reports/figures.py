"""Ranks over many searches, and the few figures that sum them up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Column, Ints
from strategies.engine import rank
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.strategy import Strategy

# One row for each search and one column for each home, with 0 where the search does not show the home.
Ranks = NDArray[np.uint32]

FIGURES = np.dtype(
    [("usual", "<u4"), ("best", "<u4"), ("worst", "<u4"), ("found", "<u2"), ("on_page_one", "<u2")]
)


@dataclass(frozen=True)
class Figures:
    """One home over some searches, of which `found` show it. Where none does, it has no ranks.

    The usual rank is the median of those that show it; of two in the middle, the better.
    """

    searches: int
    found: int
    on_page_one: int
    usual: int | None
    best: int | None
    worst: int | None

    @classmethod
    def unpacked(cls, packed: np.void, searches: int) -> Self:
        usual, best, worst, found, on_page_one = packed.item()
        return cls(searches, found, on_page_one, usual or None, best or None, worst or None)

    @classmethod
    def of(cls, ranks: Ranks, page_size: int) -> Self:
        """From one home's rank in each search."""
        return cls.unpacked(packed_figures(ranks[:, None], page_size)[0], len(ranks))


def ranks_over(catalog: Catalog, strategy: Strategy, searches: Sequence[Search], rows: Ints) -> Ranks:
    ranks = np.zeros((len(searches), len(rows)), np.uint32)
    first: dict[Search, int] = {}
    for number, search in enumerate(searches):
        same = first.setdefault(search, number)
        ranks[number] = rank(catalog, strategy, search).ranks_of(rows) if same == number else ranks[same]
    return ranks


def by_rank(searches: Sequence[Search], ranks: Ranks) -> list[Search]:
    """The searches that show a home, from its best rank to its worst, given its rank in each."""
    return [searches[number] for number in ranks.argsort(kind="stable") if ranks[number]]


def spread(searches: list[Search], most: int) -> list[Search]:
    """Up to `most` searches, evenly spaced. An odd number of them includes the middle one."""
    if len(searches) <= most:
        return searches
    return [searches[int(index)] for index in (np.arange(most) + 0.5) * (len(searches) - 1) / most]


def packed_figures(ranks: Ranks, page_size: int) -> Column:
    """One record of `FIGURES` for each home."""
    figures = np.zeros(ranks.shape[1], FIGURES)
    if not len(ranks):
        return figures
    ordered, homes = np.sort(ranks, axis=0), np.arange(ranks.shape[1])
    found = np.count_nonzero(ranks, axis=0)
    first = np.minimum(len(ranks) - found, len(ranks) - 1)
    figures["usual"] = ordered[first + np.maximum(found - 1, 0) // 2, homes]
    figures["best"], figures["worst"] = ordered[first, homes], ordered[-1]
    figures["found"] = found
    figures["on_page_one"] = found - np.count_nonzero(ranks > page_size, axis=0)
    return figures
