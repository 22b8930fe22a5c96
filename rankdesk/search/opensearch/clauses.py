"""The OpenSearch clauses that depend on how the index stores homes. Each filter builds its own from them.

OpenSearch keeps a location to about a centimetre, so its geo queries only narrow the homes down. A script on
the stored coordinates decides.
"""

import math
from dataclasses import dataclass
from typing import Any

from rankdesk.core.errors import RankdeskError
from rankdesk.search.opensearch.documents import LABELLED, MAPPING, label_term, number_field
from rankdesk.search.opensearch.scripts import INFINITY, MILES, price_params, script, value_expression
from strategies.base.arrays import QUANTUM
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.geo import Point
from strategies.filters.clauses import Clause, all_of, holds, none_of
from strategies.index.catalog import Catalog
from strategies.search import Search

SLACK_MILES = 0.002


@dataclass(frozen=True)
class IndexClauses:
    """The `ClauseBuilder` that a search's filters are given.

    It refuses a field that is not in the index, where OpenSearch would quietly match no home.
    """

    search: Search
    markets: Catalog

    def in_range(self, field: str, **ends: float) -> Clause:
        _require(field, field in MAPPING["properties"], "number")
        if field == "price" and self.search.priced_stay:
            params = price_params(self.search, self.markets) | {"ends": _inclusive(**ends)}
            return holds(script(f"inRange({value_expression(field)}, params.ends)", params))
        return in_range(number_field(field, self.search.market.currency), **ends)

    def labelled(self, field: str, value: str) -> Clause:
        _require(field, field in (*LABELLED, "tags"), "label")
        return labelled(field, value)

    def within(self, centre: Point, miles: float) -> Clause:
        return distance_between(centre, None, miles)

    def script(self, expression: str, **params: Any) -> dict[str, Any]:
        return script(expression, params)


def _require(field: str, is_indexed: bool, noun: str) -> None:
    if not is_indexed and not field.startswith(ATTRIBUTE_PREFIX):
        raise RankdeskError(f"OpenSearch cannot run a filter on “{field}”: the index has no such {noun}.")


def _inclusive(
    gte: float = -INFINITY, gt: float = -math.inf, lte: float = INFINITY, lt: float = math.inf
) -> list[float]:
    """Return the lowest and the highest number of a range, both finite."""
    return [max(gte, math.nextafter(gt, math.inf)), min(lte, math.nextafter(lt, -math.inf))]


def in_range(field: str, **ends: float) -> Clause:
    """Match a range of one of the index's fields. An infinite end is left out."""
    return {"range": {field: {name: end + 0 for name, end in ends.items() if math.isfinite(end)}}}  # not -0


def labelled(field: str, value: str) -> Clause:
    """Match homes with this whole text or tag, ignoring case and accents."""
    return {"term": {"labels": label_term(field, value)}}


def distance_between(centre: Point, inner: float | None, outer: float | None) -> Clause:
    """Match homes further than `inner` miles from the centre, and no further than `outer`."""
    lat, lon = centre

    def roughly_within(miles: float) -> Clause:
        return {"geo_distance": {"distance": f"{miles:.6f}mi", "location": {"lat": lat, "lon": lon}}}

    clauses = [] if outer is None else [roughly_within(outer + SLACK_MILES)]
    if inner is not None and inner > 2 * SLACK_MILES:
        clauses.append(none_of(roughly_within(inner - SLACK_MILES)))
    edges = [-1 if inner is None else inner + QUANTUM / 2, INFINITY if outer is None else outer + QUANTUM / 2]
    exact = script(f"between({MILES}, params.edges)", {"lat": lat, "lon": lon, "edges": edges})
    return all_of(*clauses, holds(exact))
