"""A search whose filtering and scoring OpenSearch does. Rings and page rules are the engine's code."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rankdesk.opensearch.clauses import all_of, in_range, none_of
from rankdesk.opensearch.cluster import Cluster, Json
from rankdesk.opensearch.documents import number_field
from rankdesk.opensearch.hits import BY_ID, Found, catalog_of, changed_meanwhile, fetch, id_of
from rankdesk.opensearch.queries import Statistics, is_multiplied, ring_bodies
from rankdesk.opensearch.servable import RULE_COLUMNS
from rankdesk.opensearch.state import State
from strategies.arrays import day_number
from strategies.candidates import Candidates
from strategies.catalog import Catalog
from strategies.engine import Ranking
from strategies.relevance import rarity
from strategies.rules.base import Head, Moving
from strategies.rules.price_variety import PriceVarietyRule, known_quartiles
from strategies.rules.reposts import RepostsRule
from strategies.rules.running import dropping, moved
from strategies.rules.stale import StaleRule
from strategies.search import Search
from strategies.strategy import Strategy
from strategies.text import words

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
    columns = [*shown, *(name for rule in strategy.rules for name in RULE_COLUMNS[type(rule)])]
    movers: list[Moving] = [rule for rule in strategy.rules if isinstance(rule, Moving)]
    needed = depth and max([depth, *(rule.depth for rule in movers)])
    reach, besides = needed and needed * (2 if strategy.rules else 1), _besides(strategy, search, clauses)
    while True:
        found = fetch(index.cluster, [*((body, reach) for body in bodies), *besides], columns)
        catalog = catalog_of(index.markets, (hit for one in found for hit in one.hits))
        homes = Candidates(catalog, search, np.arange(len(catalog.homes)))
        if own := index.state.markets.get(search.market.id):
            known_quartiles(catalog.homes)[search.market.id] = np.array(own.price_quartiles)
        rings = found[: len(bodies)]
        hits = _arranged(strategy, rings)[:reach]
        rows = catalog.homes.rows_of([id_of(hit) for hit, _ in hits])
        by_row = dict(zip(rows.tolist(), hits, strict=True))

        kept, drops = dropping(strategy.rules, homes)
        order, total = rows.compress(kept.take(rows)), sum(one.total for one in rings)
        is_whole = len(rows) == total
        if besides:
            total = found[len(bodies)].total
            total -= sum(int(drop.dropped.sum()) for drop in drops if isinstance(drop.rule, RepostsRule))
        if len(by_row) < len(rows) or len(order) > total or (is_whole and len(order) < total):
            raise changed_meanwhile()
        if len(order) >= min(total, needed or total) and (
            outcome := moved(movers, Head(homes, order, total, strategy.rules))
        ):
            rows = outcome[0][:depth]
            hits = [by_row[row] for row in rows.tolist()]
            scores = None if strategy.sort else np.array([hit["sort"][0] for hit, _ in hits], np.float64)
            numbers = np.array([ring for _, ring in hits], np.int64) if strategy.onion else None
            miles = homes.miles.take(rows)
            return Ranking(
                catalog, strategy, search, total, rows, miles, scores, numbers, None, drops, outcome[1]
            )
        reach = reach and reach * GROWTH


def _arranged(strategy: Strategy, rings: list[Found]) -> list[tuple[Json, int]]:
    """Each hit with its ring. The order is right for as many places as each ring was asked for."""
    hits = [(hit, ring) for ring, one in enumerate(rings) for hit in one.hits]
    if not strategy.onion:
        return hits
    return [hits[place] for place in strategy.onion.arrange(np.array([ring for _, ring in hits], np.int64))]


def _besides(strategy: Strategy, search: Search, clauses: list[Json]) -> list[tuple[Json, int | None]]:
    """What page rules need to know of the results further down.

    That is how many are not stale, all of those that have copies, and the cheapest and the dearest.
    """
    rules = {type(rule): rule for rule in strategy.rules}
    if rules.keys().isdisjoint((StaleRule, RepostsRule, PriceVarietyRule)):
        return []
    if isinstance(stale := rules.get(StaleRule), StaleRule):
        clauses = [*clauses, none_of(in_range("confirmed_on", lt=day_number(search.today) - stale.days))]
    requests: list[tuple[Json, int | None]] = [({"query": all_of(*clauses)}, 0)]
    if RepostsRule in rules:
        requests.append(
            ({"query": all_of(*clauses, {"exists": {"field": "repost_group"}}), "sort": BY_ID}, None)
        )
    if PriceVarietyRule in rules:
        price = number_field("price", search.market.currency)
        for order in ("asc", "desc"):
            sort = [{price: {"order": order, "unmapped_type": "double"}}, *BY_ID]
            requests.append(({"query": all_of(*clauses, {"exists": {"field": price}}), "sort": sort}, 1))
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
