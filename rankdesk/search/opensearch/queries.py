"""A strategy and a search as OpenSearch requests: one for each ring, giving its best homes in order."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from rankdesk.core.errors import RankdeskError
from rankdesk.search.opensearch import scripts
from rankdesk.search.opensearch.clauses import IndexClauses, between
from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.documents import MONEY, number_field
from rankdesk.search.opensearch.servable import require_compilable
from rankdesk.search.opensearch.state import mean_ratings
from rankdesk.search.searches import Query
from strategies.base.arrays import day_number
from strategies.base.phrases import listing
from strategies.filters import filters_of
from strategies.filters.clauses import all_of
from strategies.index.catalog import Catalog
from strategies.index.text import words
from strategies.relevance import word_statistics
from strategies.rings import ring_names
from strategies.search import Search
from strategies.search_areas import Circle
from strategies.strategy import Strategy


@dataclass(frozen=True)
class Statistics:
    """What scores need to know of whole markets. The last two are of the search's market and keyword."""

    mean_ratings: dict[int, float]
    usual_length: float = 1
    rarities: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, catalog: Catalog, search: Search) -> Self:
        if not search.keyword:
            return cls(mean_ratings(catalog))
        own = word_statistics(catalog.homes, search.market.id)
        rarities = {word: own.rarity(catalog.homes, word) for word in words(search.keyword)}
        return cls(mean_ratings(catalog), own.usual_length, rarities)


def is_multiplied(strategy: Strategy, search: Search) -> bool:
    return bool(strategy.keyword_relevance and search.keyword)


def clauses_of(search: Search, catalog: Catalog, area: Json | None = None) -> list[Json]:
    """One for each of the search's filters, the area's first. `area` stands in for the search's own."""
    in_area, *others = filters_of(search)
    build = IndexClauses(search, catalog)
    return [area or in_area.clause(build), *(other.clause(build) for other in others)]


def ring_bodies(
    strategy: Strategy, search: Search, clauses: list[Json], statistics: Statistics
) -> list[Json]:
    """From the inside out, as far as the area reaches; one in all for a strategy with no rings.

    A hit's `sort` holds its score or sort values, its distance in miles, and its id.
    """
    params: dict[str, Any] = {
        "lat": search.centre.latitude,
        "lon": search.centre.longitude,
        "now": search.now.timestamp(),
        "today": day_number(search.today),
        "guests": search.guests,
        "stay": search.stay and [search.stay.start, search.stay.stop],
        **{f"{name}_field": number_field(name, search.market.currency) for name in MONEY},
        "mean_ratings": {str(market): mean for market, mean in statistics.mean_ratings.items()},
    }
    is_relevant = is_multiplied(strategy, search)
    sort = [
        {"_script": {"type": "number", "order": order, "script": scripts.script(key, params)}}
        for key, order in scripts.sort_keys(strategy, is_relevant)
    ]
    queries = _rings(strategy, search, clauses)
    if is_relevant:
        given = {"usual_length": statistics.usual_length, "rarities": statistics.rarities}
        relevance = {"source": scripts.RELEVANCE, "params": given}
        queries = [{"script_score": {"query": query, "script": relevance}} for query in queries]
    # Without `track_scores`, a sort's script would read every `_score` as 0.
    return [{"query": one, "sort": [*sort, {"id": "asc"}], "track_scores": is_relevant} for one in queries]


def _rings(strategy: Strategy, search: Search, clauses: list[Json]) -> list[Json]:
    if not strategy.onion:
        return [all_of(*clauses)]
    edges, radius = strategy.onion.edges(search), None
    if isinstance(search.area, Circle):  # its own clause would only repeat the rings' work
        radius, clauses = search.area.radius_miles, clauses[1:]
        edges = [edge for edge in edges if edge < radius]
    rings = zip([None, *edges], [*edges, radius], strict=True)
    return [all_of(between(search.centre, inner, outer), *clauses) for inner, outer in rings]


def exported(query: Query, size: int | None = None, *, without_rules: bool = False) -> list[Json]:
    """For a team that calls OpenSearch itself: each ring's name, take and request. It needs no cluster.

    Each request asks for `size` homes, or else for a page of the market's.
    """
    strategy, search, catalog = query.version.strategy, query.search, query.snapshot.catalog
    size = size or search.market.page_size
    require_compilable(query.version)
    if strategy.rules and not without_rules:
        raise RankdeskError(
            f"No query can hold the page rules of {query.version.label}: "
            f"{listing([rule.label for rule in strategy.rules])}. Rankdesk's API runs them on the hits."
        )
    bodies = ring_bodies(strategy, search, clauses_of(search, catalog), Statistics.of(catalog, search))
    bodies = [{"size": size, "track_total_hits": True, "_source": False, **body} for body in bodies]
    if not strategy.onion:
        return [{"ring": None, "take": None, "body": bodies[0]}]
    names = ring_names(strategy.onion.edges(search), search.market)
    rings = zip(names, strategy.onion.takes, bodies, strict=False)
    return [{"ring": name, "take": take, "body": body} for name, take, body in rings]


def msearch_text(index: str, rings: list[Json]) -> str:
    return "".join(f"{json.dumps(line)}\n" for one in rings for line in ({"index": index}, one["body"]))
