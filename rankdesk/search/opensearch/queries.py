"""Compiles a strategy and a search into OpenSearch requests: one for each ring, sorted best first."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from rankdesk.core.errors import RankdeskError
from rankdesk.search.opensearch import scripts
from rankdesk.search.opensearch.clauses import IndexClauses, distance_between
from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.documents import MONEY, number_field
from rankdesk.search.opensearch.servable import require_compilable
from rankdesk.search.opensearch.state import mean_ratings
from rankdesk.search.opensearch.stay_scripts import dates_param
from rankdesk.search.searches import Query
from strategies.base.arrays import day_number
from strategies.base.phrases import join_with_and
from strategies.filters import filters_of
from strategies.filters.clauses import all_of
from strategies.index.catalog import Catalog
from strategies.index.text import tokenize
from strategies.relevance import word_statistics
from strategies.rings import ring_names
from strategies.search import Search
from strategies.search_areas import Circle
from strategies.strategy import Strategy


@dataclass(frozen=True)
class MarketStatistics:
    """The statistics of whole markets that scripts need.

    `mean_ratings` is by market id. BM25's `average_length` and `idfs` are of the search's market and keyword.
    """

    mean_ratings: dict[int, float]
    average_length: float = 1
    idfs: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, catalog: Catalog, search: Search) -> Self:
        """Compute the statistics from a catalog that holds every home."""
        if not search.keyword:
            return cls(mean_ratings(catalog))
        corpus = word_statistics(catalog.homes, search.market.id)
        idfs = {word: corpus.idf(catalog.homes, word) for word in tokenize(search.keyword)}
        return cls(mean_ratings(catalog), corpus.average_length, idfs)


def uses_keyword_relevance(strategy: Strategy, search: Search) -> bool:
    """Return whether scores are multiplied by the keyword's BM25 relevance."""
    return bool(strategy.keyword_relevance and search.keyword)


def clauses_of(search: Search, catalog: Catalog, area: Json | None = None) -> list[Json]:
    """Build a clause for each of the search's filters, the area's first. `area` replaces that one."""
    in_area, *others = filters_of(search)
    build = IndexClauses(search, catalog)
    return [area or in_area.clause(build), *(other.clause(build) for other in others)]


def ring_bodies(
    strategy: Strategy, search: Search, clauses: list[Json], statistics: MarketStatistics, markets: Catalog
) -> list[Json]:
    """Build a request for each ring, from the inside out, as far as the area reaches.

    A strategy with no rings has one request. A hit's `sort` holds its score or sort values, its distance in
    miles, and its id.
    """
    params: dict[str, Any] = {
        "lat": search.centre.latitude,
        "lon": search.centre.longitude,
        "now": search.now.timestamp(),
        "today": day_number(search.today),
        "guests": search.guests,
        "stay": search.stay and [search.stay.start, search.stay.stop],
        **{f"{name}_field": number_field(name, search.market.currency) for name in MONEY},
        **scripts.price_params(search, markets),
        "mean_ratings": {str(market): mean for market, mean in statistics.mean_ratings.items()},
    }
    uses_bm25 = uses_keyword_relevance(strategy, search)
    sort = [scripts.script_sort(key, order, params) for key, order in scripts.sort_keys(strategy, uses_bm25)]
    queries = _rings(strategy, search, clauses)
    if uses_bm25:
        bm25_params = {"usual_length": statistics.average_length, "rarities": statistics.idfs}
        relevance = {"source": scripts.BM25_SCRIPT, "params": bm25_params}
        queries = [{"script_score": {"query": query, "script": relevance}} for query in queries]
    # Without `track_scores`, a sort's script would read every `_score` as 0.
    return [{"query": query, "sort": [*sort, {"id": "asc"}], "track_scores": uses_bm25} for query in queries]


def _rings(strategy: Strategy, search: Search, clauses: list[Json]) -> list[Json]:
    """Build the query that matches each ring's homes."""
    if not strategy.onion:
        return [all_of(*clauses)]
    edges, radius = strategy.onion.edges(search), None
    if isinstance(search.area, Circle):  # its own clause would only repeat the rings' work
        radius, clauses = search.area.radius_miles, clauses[1:]
        edges = [edge for edge in edges if edge < radius]
    rings = zip([None, *edges], [*edges, radius], strict=True)
    return [all_of(distance_between(search.centre, inner, outer), *clauses) for inner, outer in rings]


def export_requests(query: Query, size: int | None = None, *, without_rules: bool = False) -> list[Json]:
    """Export each ring's name, take and request, for a team that calls OpenSearch itself.

    Each request asks for `size` homes, or else for the market's page size. No cluster is needed.
    """
    strategy, search, catalog = query.version.strategy, query.search, query.snapshot.catalog
    size = size or search.market.page_size
    require_compilable(query.version)
    if strategy.rules and not without_rules:
        raise RankdeskError(
            f"No query can hold the page rules of {query.version.label}: "
            f"{join_with_and([rule.label for rule in strategy.rules])}. Rankdesk's API runs them on the hits."
        )
    statistics = MarketStatistics.of(catalog, search)
    bodies = ring_bodies(strategy, search, clauses_of(search, catalog), statistics, catalog)
    returned = {"size": size, "track_total_hits": True, "_source": False, **_stay_fields(search, catalog)}
    bodies = [returned | body for body in bodies]
    if not strategy.onion:
        return [{"ring": None, "take": None, "body": bodies[0]}]
    names = ring_names(strategy.onion.edges(search), search.market)
    rings = zip(names, strategy.onion.takes, bodies, strict=False)
    return [{"ring": name, "take": take, "body": body} for name, take, body in rings]


def _stay_fields(search: Search, catalog: Catalog) -> Json:
    """Return the part of an exported request that gives each hit's price for a stay, and flexible dates."""
    fields = {}
    if search.priced_stay:
        price = f"known({scripts.value_expression('price')}, -1.0)"
        fields["price"] = scripts.script(price, scripts.price_params(search, catalog))
    if search.stay and search.stay.flex_days:
        fields["check_in"] = scripts.script("firstNight(doc, params.dates)", {"dates": dates_param(search)})
    return {"script_fields": {name: {"script": script} for name, script in fields.items()}} if fields else {}


def msearch_text(index: str, rings: list[Json]) -> str:
    """Format exported rings as the body of a `_msearch` request."""
    return "".join(f"{json.dumps(line)}\n" for ring in rings for line in ({"index": index}, ring["body"]))
