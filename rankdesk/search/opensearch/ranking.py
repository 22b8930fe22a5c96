"""Ranking on OpenSearch. The cluster filters and scores; the engine's code applies rings and page rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from rankdesk.search.opensearch.clauses import in_range
from rankdesk.search.opensearch.cluster import Cluster, Json
from rankdesk.search.opensearch.documents import number_field
from rankdesk.search.opensearch.hits import (
    BY_ID,
    IndexChangedError,
    Request,
    SearchHits,
    catalog_of,
    fetch_hits,
    id_of,
)
from rankdesk.search.opensearch.offers import offer_fields
from rankdesk.search.opensearch.queries import (
    MarketStatistics,
    clauses_of,
    ring_bodies,
    uses_keyword_relevance,
)
from rankdesk.search.opensearch.scripts import price_params, script_sort, value_key
from rankdesk.search.opensearch.servable import needs_of
from rankdesk.search.opensearch.state import IndexState
from strategies.base.arrays import day_number
from strategies.booking.prices import FEE_FIELDS
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.filters.clauses import all_of, none_of
from strategies.index.catalog import Catalog
from strategies.index.text import tokenize
from strategies.relevance import idf
from strategies.rules.base import BaseRule, Dropping, Head, Moving, OpenSearchNeeds
from strategies.rules.price_variety import quartiles_cache
from strategies.rules.running import Drop, apply_dropping_rules, apply_moving_rules
from strategies.search import Search
from strategies.strategy import Strategy

FETCH_GROWTH = 6  # the factor by which a search fetches more hits when the page rules were left with too few


@dataclass(frozen=True)
class Index:
    """An index to search, with its state at the last poll. `markets` is a catalog with no homes."""

    cluster: Cluster
    state: IndexState
    markets: Catalog


def rank(
    index: Index,
    strategy: Strategy,
    search: Search,
    clauses: list[Json],
    depth: int | None,
    shown: Iterable[str],
) -> Ranking:
    """Rank a search as the engine's `rank` does.

    The ranking's catalog has only the hits, and of their fields only those that rules read, that are `shown`
    or that make up the price. Their calendars have only the stay that they offer.
    """
    bodies = ring_bodies(strategy, search, clauses, _statistics(index, strategy, search), index.markets)
    columns = [*shown, *_columns_read(strategy.rules, search, ["price"])]
    movers: list[Moving] = [rule for rule in strategy.rules if isinstance(rule, Moving)]
    needed = depth and max([depth, *(rule.depth for rule in movers)])
    fetch_size = needed and needed * (2 if strategy.rules else 1)
    rule_requests = _rule_requests(strategy.rules, search, clauses, index.markets)
    if not is_counted(strategy):
        fetch_size, rule_requests = None, []
    while True:
        requests = [*((body, fetch_size) for body in bodies), *rule_requests]
        found = fetch_hits(index.cluster, _with_offers(requests, search), columns)
        homes, rings = _candidates(index, search, found), found[: len(bodies)]
        hit_by_row = _interleave_rings(strategy, rings, homes.catalog, fetch_size)
        stays, drops = apply_dropping_rules(strategy.rules, homes)
        order, matches = np.fromiter(hit_by_row, np.int64), sum(ring_hits.total for ring_hits in rings)
        order = order.compress(stays.take(order))
        if is_counted(strategy):
            total = found[len(bodies)].total - _count_duplicates(drops) if rule_requests else matches
        else:
            total = len(order)
        if len(order) > total or (len(hit_by_row) == matches and len(order) < total):
            raise IndexChangedError
        is_enough = len(order) >= min(total, needed or total)
        if is_enough and (outcome := apply_moving_rules(movers, Head(homes, order, total, strategy.rules))):
            break
        fetch_size = fetch_size and fetch_size * FETCH_GROWTH
    rows = outcome[0][:depth]
    page = [hit_by_row[row] for row in rows.tolist()]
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


def count_results(
    index: Index, strategy: Strategy, searches: Sequence[Search], area: Json | None = None
) -> list[int]:
    """Return each search's `total` without ranking it, in one round trip unless rules need over 1,000 hits.

    `area` is a clause that replaces the searches' own.
    """
    rules = [rule for rule in strategy.rules if isinstance(rule, Dropping)]
    reads_price = any("price" in rule.reads for rule in rules)
    groups: list[list[Request]] = []
    for search in searches:
        clauses = clauses_of(search, index.markets, area)
        requests: list[Request] = [({"query": all_of(*clauses), "sort": BY_ID}, None)]
        if is_counted(strategy):
            requests = _rule_requests(rules, search, clauses, index.markets) or [(requests[0][0], 0)]
        groups.append(_with_offers(requests, search) if reads_price else requests)
    columns = {name for search in searches for name in _columns_read(rules, search)}
    responses, totals = iter(fetch_hits(index.cluster, list(chain(*groups)), columns)), []
    for search, requests in zip(searches, groups, strict=True):
        found = list(islice(responses, len(requests)))
        totals.append(found[0].total)
        if any(result.hits for result in found):
            stays, _ = apply_dropping_rules(strategy.rules, _candidates(index, search, found))
            totals[-1] -= int(np.count_nonzero(~stays))
    return totals


def _columns_read(rules: Iterable[BaseRule], search: Search, others: Iterable[str] = ()) -> list[str]:
    """List the fields that hits need for some rules and `others`. A stay's price needs the fees too."""
    names = [*others, *(name for rule in rules for name in rule.reads)]
    return [*names, *FEE_FIELDS] if search.priced_stay and "price" in names else names


def _with_offers(requests: list[Request], search: Search) -> list[Request]:
    """Make the requests that fetch hits also ask for the stay that each offers."""
    fields = offer_fields(search)
    return [(body if limit == 0 else body | fields, limit) for body, limit in requests]


def is_counted(strategy: Strategy) -> bool:
    """Check whether `_rule_requests` counts all that the rules drop. Otherwise they need every result.

    Only the first rule can drop by age, because the requests leave old homes out before any rule runs.
    """
    dropping = (needs_of(rule) for rule in strategy.rules if isinstance(rule, Dropping))
    return all(
        needs and (needs.duplicates_by or (needs.max_age and index == 0))
        for index, needs in enumerate(dropping)
    )


def _candidates(index: Index, search: Search, found: list[SearchHits]) -> Candidates:
    """Make every row of the hits' catalog a candidate, so that candidate indexes equal catalog rows."""
    catalog = catalog_of(index.markets, (hit for result in found for hit in result.hits), search.stay)
    if market_state := index.state.markets.get(search.market.id):
        quartiles_cache(catalog.homes)[search.market.id] = np.array(market_state.price_quartiles)
    return Candidates(catalog, search, np.arange(len(catalog.homes)))


def _interleave_rings(
    strategy: Strategy, rings: list[SearchHits], catalog: Catalog, fetch_size: int | None
) -> dict[int, tuple[Json, int]]:
    """Interleave the rings' hits. Returns the top rows in order, each with its hit and ring.

    Each ring gave its best `fetch_size` hits, so only that many positions are certain.
    """
    hits = [(hit, ring) for ring, found in enumerate(rings) for hit in found.hits]
    if strategy.onion:
        order = strategy.onion.interleave(np.array([ring for _, ring in hits], np.int64))
        hits = [hits[index] for index in order[:fetch_size]]
    hit_by_row = dict(zip(catalog.homes.rows_of([id_of(hit) for hit, _ in hits]).tolist(), hits, strict=True))
    if len(hit_by_row) < len(hits):
        raise IndexChangedError
    return hit_by_row


def _count_duplicates(drops: tuple[Drop, ...]) -> int:
    """Count the homes that were dropped as duplicates."""
    return sum(
        int(drop.dropped.sum()) for drop in drops if (needs := needs_of(drop.rule)) and needs.duplicates_by
    )


def _rule_requests(
    rules: Iterable[BaseRule], search: Search, clauses: list[Json], markets: Catalog
) -> list[Request]:
    """Build the requests, each with its size, for what page rules need to know of the results further down.

    The first counts the results that are not too old. The others fetch all possible duplicates, and the
    results with the lowest and the highest of a value.
    """
    all_needs = [needs for needs in map(needs_of, rules) if needs and needs != OpenSearchNeeds()]
    if not all_needs:
        return []
    for field, days in (needs.max_age for needs in all_needs if needs.max_age):
        clauses = [*clauses, none_of(in_range(field, lt=day_number(search.today) - days))]

    def having(field: str) -> Json:
        return all_of(*clauses, {"exists": {"field": field}})

    requests: list[Request] = [({"query": all_of(*clauses)}, 0)]
    for needs in all_needs:
        if needs.duplicates_by:
            requests.append(({"query": having(needs.duplicates_by), "sort": BY_ID}, None))
        if needs.extremes_of == "price" and search.priced_stay:
            for order in ("asc", "desc"):
                by_price = script_sort(*value_key("price", order), price_params(search, markets))
                requests.append(({"query": all_of(*clauses), "sort": [by_price, *BY_ID]}, 1))
        elif needs.extremes_of:
            field = number_field(needs.extremes_of, search.market.currency)
            for order in ("asc", "desc"):
                sort = [{field: {"order": order, "unmapped_type": "double"}}, *BY_ID]
                requests.append(({"query": having(field), "sort": sort}, 1))
    return requests


def _statistics(index: Index, strategy: Strategy, search: Search) -> MarketStatistics:
    """Gather the statistics for scoring, asking the index for BM25's only if the search uses them."""
    means = {market: state.mean_rating for market, state in index.state.markets.items() if state.mean_rating}
    if not uses_keyword_relevance(strategy, search):
        return MarketStatistics(means)
    terms = list(dict.fromkeys(tokenize(search.keyword or "")))
    market = all_of({"term": {"market": search.market.id}}, {"term": {"active": True}})
    aggregations = {
        "words": {"sum": {"field": "word_count"}},
        "having": {"filters": {"filters": [{"term": {"words": word}} for word in terms]}},
    }
    (response,) = index.cluster.search(
        [{"size": 0, "track_total_hits": True, "query": market, "aggs": aggregations}]
    )
    homes, length = response["hits"]["total"]["value"], response["aggregations"]["words"]["value"]
    buckets = zip(terms, response["aggregations"]["having"]["buckets"], strict=True)
    idfs = {word: idf(homes, bucket["doc_count"]) for word, bucket in buckets}
    return MarketStatistics(means, length / homes if length else 1, idfs)
