"""A search from start to end: filter, score, arrange, page rules. Every front ranks through `rank`."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import attrgetter

import numpy as np

from strategies.base.arrays import STEP, Column, Floats, Ints, in_steps
from strategies.base.budget import spend
from strategies.candidates import Candidates
from strategies.filters import filters_of
from strategies.index.catalog import Catalog
from strategies.rings import Onion
from strategies.rules.exploration import ExplorationRule
from strategies.rules.running import Drop, Move, RuledOrder, run_rules
from strategies.scores import score
from strategies.search import Search
from strategies.sorts import SORTS
from strategies.strategy import Strategy

STAGE = attrgetter("stage")
LONG_ORDER = 400  # from here on, it is quicker to sort by the first key, and only its ties by the others
PLACE_COST = 1_000  # of ordering one home and putting it in an answer, in rows visited
MANY_TIES = 100  # from here on, narrowing them by the next key is quicker than sorting them


@dataclass(frozen=True, eq=False)
class Ranking:
    """The first places of an order, as columns: place 0 holds rank 1. `total` counts all results.

    `window` has the rows that the costly signals scored, where that is not all of them. They come first.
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
        """Whether this is one of the searches that the exploration rule picks."""
        rules = (rule for rule in self.strategy.rules if isinstance(rule, ExplorationRule))
        return any(rule.shuffles(self.search.seed, self.total) for rule in rules)

    @property
    def home_ids(self) -> list[str]:
        ids: list[str] = self.catalog.homes["id"].take(self.rows).tolist()
        return ids

    def take(self, indexes: Ints) -> "Ranking":
        """The ranking with only some of its places, in the order given. `total` stays."""
        return replace(
            self,
            rows=self.rows.take(indexes),
            miles=self.miles.take(indexes),
            scores=None if self.scores is None else self.scores.take(indexes),
            rings=None if self.rings is None else self.rings.take(indexes),
        )

    def ranks_of(self, rows: Ints) -> Ints:
        """The rank of each of the catalog's `rows`, or 0 for a home that is not in these places."""
        ranks = np.zeros(len(self.catalog.homes), np.int64)
        ranks[self.rows] = np.arange(1, len(self.rows) + 1)
        return ranks[rows]


def rank(catalog: Catalog, strategy: Strategy, search: Search, depth: int | None = None) -> Ranking:
    """The first `depth` places, or the whole order. Ties go by distance, then by id as text."""
    passes = 1 + len(strategy.signals) + len(strategy.rules)
    return order_of(find(catalog, search, passes), strategy, depth)


def order_of(homes: Candidates, strategy: Strategy, depth: int | None = None) -> Ranking:
    """As `rank`, for homes that are taken to have passed the filters."""
    catalog, search = homes.catalog, homes.search
    depth = len(homes) if depth is None else depth
    spend(min(depth, len(homes)) * PLACE_COST)
    rings = strategy.onion.rings_of(search, homes.miles) if strategy.onion else None
    first = partial(_first_places, homes, strategy.onion, rings)
    scores = window = None
    if strategy.sort:
        keys = SORTS[strategy.sort].keys(homes)
    elif (size := strategy.window) and size < len(homes):
        scores, is_behind = score(strategy, homes, roughly=True), np.ones(len(homes))
        window = np.sort(first([-scores], size))
        scores[window], is_behind[window] = score(strategy, homes.take(window)), 0
        keys = [is_behind, -scores]  # or more priority could lift a home into the window and lower its rank
    else:
        scores = score(strategy, homes)
        keys = [-scores]
    if strategy.rules:
        ruled = run_rules(strategy.rules, homes, partial(first, keys), depth)
    else:
        ruled = RuledOrder(first(keys, depth), len(homes), (), ())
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


def _first_places(
    homes: Candidates, onion: Onion | None, rings: Column | None, keys: list[Floats], depth: int
) -> Ints:
    """By ascending keys, and then in rings if there are any."""
    keys = [*keys, homes.miles]

    def by_all_keys(places: Ints) -> Ints:
        ids = homes.catalog.homes.id_order.take(homes.rows.take(places))
        rounded = [in_steps(key.take(places)) for key in reversed(keys)]
        return places.take(np.lexsort([ids, *rounded]))

    def in_order(places: Ints) -> Ints:
        if len(places) < LONG_ORDER:
            return by_all_keys(places)
        first = in_steps(keys[0].take(places))
        order = first.argsort()
        first, places, is_tied = first.take(order), places.take(order), np.zeros(len(places), bool)
        is_tied[1:] = first[1:] == first[:-1]
        is_tied[:-1] |= is_tied[1:]
        places[is_tied] = by_all_keys(places[is_tied])
        return places

    if onion is None or rings is None:
        return in_order(_shortlist(keys, np.arange(len(homes)), depth))[:depth]
    best = in_order(onion.contenders(rings, depth, partial(_shortlist, keys)))
    return best.take(onion.arrange(rings.take(best))[:depth])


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


def find(catalog: Catalog, search: Search, later_passes: int = 0) -> Candidates:
    """The homes that pass every filter.

    The caller's `later_passes` over them are charged to any budget now, so that a search which is too long
    is given up before it has done anything.
    """
    homes = Candidates(catalog, search, search.area.rows_near(catalog.homes, search.centre))
    filters = sorted([one for one in filters_of(search) if one.can_fail(catalog)], key=STAGE)
    spend(len(homes) * (len(filters) + later_passes))
    for _, stage in groupby(filters, STAGE):
        first, *others = [one.keeps(homes) for one in stage]
        for kept in others:
            first &= kept
        homes = homes.take(first.nonzero()[0])
    return homes
