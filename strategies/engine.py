"""The ranking pipeline: filter, score, interleave rings, apply page rules. Every front calls `rank`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from strategies.base.arrays import QUANTUM, Column, Floats, Ints, quantize
from strategies.base.budget import spend
from strategies.candidates import Candidates
from strategies.filters import filters_of
from strategies.filters.base import Filter
from strategies.index.catalog import Catalog
from strategies.rings import Onion
from strategies.rules.exploration import ExplorationRule
from strategies.rules.running import Drop, Move, RuledOrder, apply_dropping_rules, run_rules
from strategies.scores import score
from strategies.search import Search
from strategies.sorts import SORTS
from strategies.strategy import Strategy

TWO_PHASE_SORT_LENGTH = (
    400  # from this length, it is quicker to sort by the first key, and only ties by the rest
)
RESULT_COST = 1_000  # the budget charged for sorting one home and putting it in an answer, in rows
MANY_TIES = 100  # from this many ties, narrowing them by the next key is quicker than sorting them


@dataclass(frozen=True, eq=False)
class Ranking:
    """The top results of a search, as columns: index 0 holds rank 1. `total` counts all results.

    `window` has the rows that the costly signals rescored, where that is not all of them. They come first.
    """

    catalog: Catalog
    strategy: Strategy
    search: Search
    total: int
    rows: Ints
    miles: Floats
    scores: Floats | None
    rings: Ints | None
    window: Ints | None = None
    drops: tuple[Drop, ...] = ()
    moves: tuple[Move, ...] = ()

    @property
    def is_shuffled(self) -> bool:
        """Whether the exploration rule picked this search to shuffle."""
        rules = (rule for rule in self.strategy.rules if isinstance(rule, ExplorationRule))
        return any(rule.shuffles(self.search.seed, self.total) for rule in rules)

    @property
    def home_ids(self) -> list[str]:
        ids: list[str] = self.catalog.homes["id"].take(self.rows).tolist()
        return ids

    @property
    def homes(self) -> Candidates:
        """The results in their order, for reading their values, dates and prices."""
        return Candidates(self.catalog, self.search, self.rows)

    def take(self, indexes: Ints) -> "Ranking":
        """Return the ranking with only the results at `indexes`, in that order. `total` is unchanged."""
        return replace(
            self,
            rows=self.rows.take(indexes),
            miles=self.miles.take(indexes),
            scores=None if self.scores is None else self.scores.take(indexes),
            rings=None if self.rings is None else self.rings.take(indexes),
        )

    def ranks_of(self, rows: Ints) -> Ints:
        """Return the rank of each of the catalog's `rows`, or 0 for a home that is not in this ranking."""
        ranks = np.zeros(len(self.catalog.homes), np.int64)
        ranks[self.rows] = np.arange(1, len(self.rows) + 1)
        return ranks[rows]


def rank(catalog: Catalog, strategy: Strategy, search: Search, depth: int | None = None) -> Ranking:
    """Run a search, and return its top `depth` results, or all. Ties go by distance, then by id as text."""
    passes = 1 + len(strategy.signals) + len(strategy.rules)
    return rank_candidates(find_candidates(catalog, search, passes), strategy, depth)


def count_results(catalog: Catalog, strategy: Strategy, search: Search) -> int:
    """Return a search's `total` without ranking it."""
    stays, _ = apply_dropping_rules(strategy.rules, find_candidates(catalog, search, len(strategy.rules)))
    return int(np.count_nonzero(stays))


def rank_candidates(homes: Candidates, strategy: Strategy, depth: int | None = None) -> Ranking:
    """Rank candidates as `rank` does, without applying the search's filters."""
    catalog, search = homes.catalog, homes.search
    depth = len(homes) if depth is None else depth
    spend(min(depth, len(homes)) * RESULT_COST)
    rings = strategy.onion.rings_of(search, homes.miles) if strategy.onion else None
    top_indexes = partial(_top_indexes, homes, strategy.onion, rings)
    scores = window = None
    if strategy.sort:
        keys = SORTS[strategy.sort].keys(homes)
    elif (window_size := strategy.window) and window_size < len(homes):
        scores, is_outside_window = score(strategy, homes, approximate=True), np.ones(len(homes))
        window = np.sort(top_indexes([-scores], window_size))
        scores[window], is_outside_window[window] = score(strategy, homes.take(window)), 0
        # The window comes first. Otherwise more priority could lift a home into it and lower its rank.
        keys = [is_outside_window, -scores]
    else:
        scores = score(strategy, homes)
        keys = [-scores]
    if strategy.rules:
        ruled = run_rules(strategy.rules, homes, partial(top_indexes, keys), depth)
    else:
        ruled = RuledOrder(top_indexes(keys, depth), len(homes), (), ())
    order = ruled.indexes
    return Ranking(
        catalog,
        strategy,
        search,
        ruled.total,
        homes.rows.take(order),
        homes.miles.take(order),
        None if scores is None else scores.take(order),
        None if rings is None else rings.take(order).astype(np.int64),
        None if window is None else homes.rows.take(window),
        ruled.drops,
        ruled.moves,
    )


def _top_indexes(
    homes: Candidates, onion: Onion | None, rings: Column | None, keys: list[Floats], depth: int
) -> Ints:
    """Return the top `depth` candidates by ascending keys, distance and id, interleaved by ring if any."""
    keys = [*keys, homes.miles]

    def sort_by_all_keys(indexes: Ints) -> Ints:
        ids = homes.catalog.homes.id_order.take(homes.rows.take(indexes))
        rounded = [quantize(key.take(indexes)) for key in reversed(keys)]
        return indexes.take(np.lexsort([ids, *rounded]))

    def sort_indexes(indexes: Ints) -> Ints:
        if len(indexes) < TWO_PHASE_SORT_LENGTH:
            return sort_by_all_keys(indexes)
        first_key = quantize(keys[0].take(indexes))
        order = first_key.argsort()
        first_key, indexes, is_tied = first_key.take(order), indexes.take(order), np.zeros(len(indexes), bool)
        is_tied[1:] = first_key[1:] == first_key[:-1]
        is_tied[:-1] |= is_tied[1:]
        indexes[is_tied] = sort_by_all_keys(indexes[is_tied])
        return indexes

    if onion is None or rings is None:
        return sort_indexes(_shortlist(keys, np.arange(len(homes)), depth))[:depth]
    best = sort_indexes(onion.contenders(rings, depth, partial(_shortlist, keys)))
    return best.take(onion.interleave(rings.take(best))[:depth])


def _shortlist(keys: list[Floats], indexes: Ints, count: int) -> Ints:
    """Select the best `count` of ascending `indexes`, unsorted, with any that may tie with the last.

    It is a partial selection (top-k), which takes linear time.
    """
    if count >= len(indexes):
        return indexes
    key = keys[0] if len(indexes) == len(keys[0]) else keys[0].take(indexes)
    partitioned = key.copy()
    partitioned.partition(count)
    near = indexes.compress(key <= partitioned[count] + 2 * QUANTUM)
    if len(near) < count + MANY_TIES or len(keys) == 1:
        return near
    rounded, cutoff = quantize(keys[0].take(near)), quantize(partitioned[count])
    ahead = near.compress(rounded < cutoff)
    return np.concatenate([ahead, _shortlist(keys[1:], near.compress(rounded == cutoff), count - len(ahead))])


def find_candidates(catalog: Catalog, search: Search, later_passes: int = 0) -> Candidates:
    """Return the homes that pass every filter.

    The caller's `later_passes` over them are charged to any budget now, so that a search which is too long is
    abandoned before it has done any work.
    """
    homes = Candidates(catalog, search, search.area.rows_near(catalog.homes, search.centre))
    stages: tuple[list[Filter], ...] = ([], [], [], [])
    passes = later_passes
    for filter_ in filters_of(search):
        if filter_.can_fail(catalog):
            stages[filter_.stage].append(filter_)
            passes += 1
    spend(len(homes) * passes)
    for first, *others in filter(None, stages):
        kept = first.keeps(homes)
        for other in others:
            kept &= other.keeps(homes)
        homes = homes.take(kept.nonzero()[0])
    return homes
