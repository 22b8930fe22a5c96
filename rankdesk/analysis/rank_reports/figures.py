"""Homes' ranks over many searches, and their summary statistics."""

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

# The stored layout of one home in a daily snapshot. "usual" is the median rank, and 0 means no rank.
FIGURES_DTYPE = np.dtype(
    [("usual", "<u4"), ("best", "<u4"), ("worst", "<u4"), ("found", "<u2"), ("on_page_one", "<u2")]
)


@dataclass(frozen=True)
class RankStats:
    """One home's ranks over `searches` searches, of which `found` show it.

    The median is of the searches that show it; of two in the middle, the better. With none, the ranks are
    None.
    """

    searches: int
    found: int
    on_page_one: int
    median: int | None
    best: int | None
    worst: int | None

    @classmethod
    def from_packed(cls, packed: np.void, searches: int) -> Self:
        """Read one record of `FIGURES_DTYPE`."""
        usual, best, worst, found, on_page_one = packed.item()
        return cls(searches, found, on_page_one, usual or None, best or None, worst or None)

    @classmethod
    def from_ranks(cls, ranks: Ranks, page_size: int) -> Self:
        """Summarise one home's rank in each search."""
        return cls.from_packed(pack_rank_stats(ranks[:, None], page_size)[0], len(ranks))


def ranks_over(catalog: Catalog, strategy: Strategy, searches: Sequence[Search], rows: Ints) -> Ranks:
    """Return the rank of each of `rows` in each search. A repeated search is ranked only once."""
    ranks = np.zeros((len(searches), len(rows)), np.uint32)
    first_index: dict[Search, int] = {}
    for index, search in enumerate(searches):
        earliest = first_index.setdefault(search, index)
        ranks[index] = (
            rank(catalog, strategy, search).ranks_of(rows) if earliest == index else ranks[earliest]
        )
    return ranks


def searches_by_rank(searches: Sequence[Search], ranks: Ranks) -> list[Search]:
    """Return the searches that show a home, from its best rank to its worst, given its rank in each."""
    return [searches[index] for index in ranks.argsort(kind="stable") if ranks[index]]


def evenly_spaced(searches: list[Search], limit: int) -> list[Search]:
    """Return up to `limit` searches, evenly spaced. An odd number of them includes the middle one."""
    if len(searches) <= limit:
        return searches
    return [searches[int(index)] for index in (np.arange(limit) + 0.5) * (len(searches) - 1) / limit]


def pack_rank_stats(ranks: Ranks, page_size: int) -> Column:
    """Summarise each column of `ranks` as one record of `FIGURES_DTYPE`."""
    figures = np.zeros(ranks.shape[1], FIGURES_DTYPE)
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
