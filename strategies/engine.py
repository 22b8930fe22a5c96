"""A search from start to end: filter, score, arrange. Every front ranks through `rank`."""

from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np

from strategies.arrays import STEP, Floats, Ints, in_steps
from strategies.candidates import Candidates
from strategies.catalog import Catalog
from strategies.filters import filters_of
from strategies.search import Search
from strategies.sorts import SORTS
from strategies.strategy import Strategy
from strategies.values import columns_behind

STAGE = attrgetter("stage")
MANY_TIES = 100  # from here on, narrowing them by the next key is quicker than sorting them
ROWS_A_STEP = 32_768  # of a pass over all homes, whose working arrays then stay small


@dataclass(frozen=True, eq=False)
class Ranking:
    """The first places of an order, as columns: place 0 holds rank 1. `total` counts all results."""

    catalog: Catalog
    strategy: Strategy
    search: Search
    total: int
    rows: Ints
    miles: Floats
    scores: Floats | None
    rings: Ints | None

    @property
    def home_ids(self) -> list[str]:
        ids: list[str] = self.catalog.homes["id"].take(self.rows).tolist()
        return ids

    def ranks_of(self, rows: Ints) -> Ints:
        """The rank of each of the catalog's `rows`, or 0 for a home that is not in these places."""
        ranks = np.zeros(len(self.catalog.homes), np.int64)
        ranks[self.rows] = np.arange(1, len(self.rows) + 1)
        return ranks[rows]


def rank(catalog: Catalog, strategy: Strategy, search: Search, depth: int | None = None) -> Ranking:
    """The first `depth` places, or the whole order. Ties go by distance, then by id as text."""
    homes = find(catalog, search)
    depth = len(homes) if depth is None else depth
    scores = rings = None
    if strategy.sort:
        keys = SORTS[strategy.sort].keys(homes)
    else:
        scores = score(strategy, homes)
        keys = [-scores]

    keys.append(homes.miles)

    def in_order(places: Ints) -> Ints:
        ids = catalog.homes.id_order.take(homes.rows.take(places))
        rounded = [in_steps(key.take(places)) for key in reversed(keys)]
        return places.take(np.lexsort([ids, *rounded]))

    if strategy.onion:
        rings = strategy.onion.rings_of(search, homes.miles)
        best = in_order(strategy.onion.contenders(rings, depth, partial(_shortlist, keys)))
        order = best.take(strategy.onion.arrange(rings.take(best))[:depth])
    else:
        order = in_order(_shortlist(keys, np.arange(len(homes)), depth))[:depth]
    return Ranking(
        catalog,
        strategy,
        search,
        len(homes),
        homes.rows.take(order),
        homes.miles.take(order),
        None if scores is None else scores.take(order),
        None if rings is None else rings.take(order).astype(np.int64),
    )


def _shortlist(keys: list[Floats], places: Ints, count: int) -> Ints:
    """The best `count` of ascending places, and those near enough to the last of them to tie with it."""
    if count >= len(places):
        return places
    key = keys[0] if len(places) == len(keys[0]) else keys[0].take(places)
    parted = key.copy()
    parted.partition(count)
    near = places.compress(key <= parted[count] + 2 * STEP)
    if len(near) < count + MANY_TIES or len(keys) == 1:
        return near
    steps, last = in_steps(keys[0].take(near)), in_steps(parted[count])
    ahead = near.compress(steps < last)
    return np.concatenate([ahead, _shortlist(keys[1:], near.compress(steps == last), count - len(ahead))])


def find(catalog: Catalog, search: Search) -> Candidates:
    """The homes that pass every filter."""
    homes = Candidates(catalog, search, search.area.rows_near(catalog.homes, search.centre))
    for _, filters in groupby(sorted(filters_of(search), key=STAGE), STAGE):
        first, *others = [one.keeps(homes) for one in filters]
        for kept in others:
            first &= kept
        homes = homes.take(first.nonzero()[0])
    return homes


def score(strategy: Strategy, homes: Candidates) -> Floats:
    """The sum of the signals. The part that is the same in every search is kept with the catalog."""
    catalog, search = homes.catalog, homes.search
    fixed = tuple(signal for signal in strategy.signals if not signal.depends_on_search)

    def score_all() -> Floats:
        scores = np.zeros(len(catalog.homes))
        for start in range(0, len(scores), ROWS_A_STEP):
            some = Candidates(catalog, search, np.arange(start, min(start + ROWS_A_STEP, len(scores))))
            for signal in fixed:
                scores[start : start + ROWS_A_STEP] += signal.points(some)
        return scores

    columns = (column for signal in fixed for name in signal.reads for column in columns_behind(name))
    key = fixed, catalog.markets_by_currency[search.market.currency]
    scores = catalog.homes.derived(key, columns, score_all).take(homes.rows)
    for signal in strategy.signals:
        if signal.depends_on_search:
            scores += signal.points(homes)
    return scores
