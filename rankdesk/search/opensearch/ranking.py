"""A search whose filtering and scoring OpenSearch does. Rings and page rules are the engine's code."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rankdesk.search.opensearch.clauses import in_range
from rankdesk.search.opensearch.cluster import Cluster, Json
from rankdesk.search.opensearch.documents import number_field
from rankdesk.search.opensearch.hits import BY_ID, ChangedMeanwhile, Found, catalog_of, fetch, id_of
from rankdesk.search.opensearch.queries import Statistics, is_multiplied, ring_bodies
from rankdesk.search.opensearch.servable import needs_of
from rankdesk.search.opensearch.state import State
from strategies.base.arrays import day_number
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.filters.clauses import all_of, none_of
from strategies.index.catalog import Catalog
from strategies.index.text import words
from strategies.relevance import rarity
from strategies.rules.base import Dropping, Head, Moving, OpenSearchNeeds
from strategies.rules.price_variety import quartiles_cache
from strategies.rules.running import Drop, apply_dropping_rules, apply_moving_rules
from strategies.search import Search
from strategies.strategy import Strategy

GROWTH = 6


@dataclass(frozen=True)
class Index:
    """An index as it was last seen. `markets` is a catalog with no homes."""

    cluster: Cluster
    state: State
    markets: Catalog


def rank(
    index: Index,
    strategy: Strategy,
    search: Search,
    clauses: list[Json],
    depth: int | None,
    shown: Iterable[str],
) -> Ranking:
    """As the engine's `rank`. Its catalog has only the hits, and of them only what is read or `shown`."""
    bodies = ring_bodies(strategy, search, clauses, _statistics(index, strategy, search))
    columns = [*shown, *(name for rule in strategy.rules for name in rule.reads)]
    movers: list[Moving] = [rule for rule in strategy.rules if isinstance(rule, Moving)]
    needed = depth and max([depth, *(rule.depth for rule in movers)])
    reach, besides = needed and needed * (2 if strategy.rules else 1), _besides(strategy, search, clauses)
    if not is_counted(strategy):
        reach, besides = None, []
    while True:
        found = fetch(index.cluster, [*((body, reach) for body in bodies), *besides], columns)
        homes, rings = _candidates(index, search, found), found[: len(bodies)]
        placed = _arranged(strategy, rings, homes.catalog, reach)
        kept, drops = apply_dropping_rules(strategy.rules, homes)
        order, results = np.fromiter(placed, np.int64), sum(one.total for one in rings)
        order = order.compress(kept.take(order))
        if is_counted(strategy):
            total = found[len(bodies)].total - _duplicates(drops) if besides else results
        else:
            total = len(order)
        if len(order) > total or (len(placed) == results and len(order) < total):
            raise ChangedMeanwhile
        is_enough = len(order) >= min(total, needed or total)
        if is_enough and (outcome := apply_moving_rules(movers, Head(homes, order, total, strategy.rules))):
            break
        reach = reach and reach * GROWTH
    rows = outcome[0][:depth]
    page = [placed[row] for row in rows.tolist()]
    return Ranking(
        homes.catalog,
        strategy,
        search,
        total,
        rows,
        homes.miles.take(rows),
        None if strategy.sort else np.array([hit["sort"][0] for hit, _ in page], np.float64),
        np.array([ring for _, ring in page], np.int64) if strategy.onion else None,
        drops=drops,
        moves=outcome[1],
    )


def is_counted(strategy: Strategy) -> bool:
    """Check whether `_besides` counts all that the rules drop. Otherwise they need every result.

    Only the first rule can drop by age, because the requests leave old homes out before any rule runs.
    """
    dropping = (needs_of(rule) for rule in strategy.rules if isinstance(rule, Dropping))
    return all(
        needs and (needs.duplicates_by or (needs.max_age and index == 0))
        for index, needs in enumerate(dropping)
    )


def _candidates(index: Index, search: Search, found: list[Found]) -> Candidates:
    """Every row of a catalog of the hits, so that a place among them is a row too."""
    catalog = catalog_of(index.markets, (hit for one in found for hit in one.hits))
    if own := index.state.markets.get(search.market.id):
        quartiles_cache(catalog.homes)[search.market.id] = np.array(own.price_quartiles)
    return Candidates(catalog, search, np.arange(len(catalog.homes)))


def _arranged(
    strategy: Strategy, rings: list[Found], catalog: Catalog, reach: int | None
) -> dict[int, tuple[Json, int]]:
    """The rows of the first places in order, each with its hit and ring. Each ring gave its best `reach`."""
    hits = [(hit, ring) for ring, one in enumerate(rings) for hit in one.hits]
    if strategy.onion:
        order = strategy.onion.arrange(np.array([ring for _, ring in hits], np.int64))
        hits = [hits[place] for place in order[:reach]]
    placed = dict(zip(catalog.homes.rows_of([id_of(hit) for hit, _ in hits]).tolist(), hits, strict=True))
    if len(placed) < len(hits):
        raise ChangedMeanwhile
    return placed


def _duplicates(drops: tuple[Drop, ...]) -> int:
    """Count the homes that were dropped as duplicates."""
    return sum(
        int(drop.dropped.sum()) for drop in drops if (needs := needs_of(drop.rule)) and needs.duplicates_by
    )


def _besides(strategy: Strategy, search: Search, clauses: list[Json]) -> list[tuple[Json, int | None]]:
    """Build the requests, each with its size, for what page rules need to know of the results further down.

    The first counts the results that are not too old. The others fetch all possible duplicates, and the
    results with the lowest and the highest of a value.
    """
    all_needs = [needs for needs in map(needs_of, strategy.rules) if needs and needs != OpenSearchNeeds()]
    if not all_needs:
        return []
    for field, days in (needs.max_age for needs in all_needs if needs.max_age):
        clauses = [*clauses, none_of(in_range(field, lt=day_number(search.today) - days))]

    def having(field: str) -> Json:
        return all_of(*clauses, {"exists": {"field": field}})

    requests: list[tuple[Json, int | None]] = [({"query": all_of(*clauses)}, 0)]
    for needs in all_needs:
        if needs.duplicates_by:
            requests.append(({"query": having(needs.duplicates_by), "sort": BY_ID}, None))
        if needs.extremes_of:
            field = number_field(needs.extremes_of, search.market.currency)
            for order in ("asc", "desc"):
                sort = [{field: {"order": order, "unmapped_type": "double"}}, *BY_ID]
                requests.append(({"query": having(field), "sort": sort}, 1))
    return requests


def _statistics(index: Index, strategy: Strategy, search: Search) -> Statistics:
    means = {market: one.mean_rating for market, one in index.state.markets.items() if one.mean_rating}
    if not is_multiplied(strategy, search):
        return Statistics(means)
    wanted = list(dict.fromkeys(words(search.keyword or "")))
    market = all_of({"term": {"market": search.market.id}}, {"term": {"active": True}})
    counted = {
        "words": {"sum": {"field": "word_count"}},
        "having": {"filters": {"filters": [{"term": {"words": word}} for word in wanted]}},
    }
    (answer,) = index.cluster.search(
        [{"size": 0, "track_total_hits": True, "query": market, "aggs": counted}]
    )
    homes, length = answer["hits"]["total"]["value"], answer["aggregations"]["words"]["value"]
    having = zip(wanted, answer["aggregations"]["having"]["buckets"], strict=True)
    rarities = {word: rarity(homes, bucket["doc_count"]) for word, bucket in having}
    return Statistics(means, length / homes if length else 1, rarities)
