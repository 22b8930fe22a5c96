"""Which filter removed a home, or the last homes of a search, in the engine's own words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdesk.search.opensearch.clauses import IndexClauses
from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.hits import BY_ID, ChangedMeanwhile, id_of
from rankdesk.search.opensearch.ranking import Index, is_counted, rank
from strategies.candidates import Candidates
from strategies.explain import Exclusion, emptied_by, emptied_by_past, emptied_by_rule
from strategies.filters import filters_of
from strategies.filters.clauses import all_of
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of
from strategies.rules.base import Dropping
from strategies.search import Search
from strategies.strategy import Strategy


def first_failed(index: Index, search: Search, clauses: list[Json], ids: list[str]) -> dict[str, str]:
    """For each of these homes that fails a filter, the name of the first."""
    named = [{"bool": {"filter": clause, "_name": str(place)}} for place, clause in enumerate(clauses)]
    query = {"bool": {"filter": {"terms": {"id": ids}}, "should": named}}
    (answer,) = index.cluster.search([{"query": query, "size": len(ids), "sort": BY_ID, "_source": False}])
    return {
        id_of(hit): one.name
        for place, one in reversed(list(enumerate(filters_of(search))))
        for hit in answer["hits"].get("hits", ())
        if str(place) not in hit.get("matched_queries", ())
    }


def why_empty(index: Index, strategy: Strategy, search: Search, clauses: list[Json]) -> Exclusion:
    if past := emptied_by_past(search):
        return past
    stages = [all_of(*clauses[1:stop]) for stop in range(1, len(clauses) + 1)]
    left = _Matching(index, clauses[0]).counts(stages)
    if left[-1] and (dropping := [rule for rule in strategy.rules if isinstance(rule, Dropping)]):
        if is_counted(strategy):
            return emptied_by_rule(dropping[0], left[-1])  # of those rules, only stale homes can all go
        if drops := rank(index, strategy, search, clauses, 1, ()).drops:
            return emptied_by_rule(drops[-1].rule, left[-1])
    if left[-1]:
        raise ChangedMeanwhile
    place = left.index(0)
    last = filters_of(search)[place]
    fields = last.stand_in(IndexClauses(search, index.markets), _Matching(index, all_of(*clauses[:place])))
    return emptied_by(last, stand_in_home(index.markets, search, fields), left[place - 1], left[0])


@dataclass(frozen=True)
class _Matching:
    """The indexed homes that match a query, as the `RemainingHomes` that a filter can ask about."""

    index: Index
    query: Json

    def _aggregated(self, aggregation: Json) -> Any:
        (answer,) = self.index.cluster.search([{"size": 0, "query": self.query, "aggs": {"it": aggregation}}])
        return answer["aggregations"]["it"]

    def aggregate(self, aggregation: Json) -> float:
        if (value := self._aggregated(aggregation)["value"]) is None:
            raise ChangedMeanwhile
        return float(value)

    def counts(self, clauses: list[Json]) -> list[int]:
        return [
            bucket["doc_count"] for bucket in self._aggregated({"filters": {"filters": clauses}})["buckets"]
        ]


def stand_in_home(markets: Catalog, search: Search, fields: Json) -> Candidates:
    """Make the one home that a filter's `stand_in` describes, for its `none_left` to speak of."""
    home: Json = {"id": "any", "market": search.market.id, "latitude": 0, "longitude": 0} | fields
    calendars = {"any": home.pop("calendar")} if "calendar" in home else {}
    catalog = markets.changed(homes=columns_of([home]), calendars=calendars)
    return Candidates(catalog, search, np.arange(len(catalog.homes)))
