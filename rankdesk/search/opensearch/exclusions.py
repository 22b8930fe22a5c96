"""Finds on OpenSearch which filter removed a home or emptied a search. The engine supplies the message."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rankdesk.search.opensearch.clauses import IndexClauses
from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.hits import BY_ID, IndexChangedError, id_of
from rankdesk.search.opensearch.ranking import Index, is_counted, rank
from strategies.candidates import Candidates
from strategies.explain import Exclusion, emptied_by_filter, emptied_by_past, emptied_by_rule
from strategies.filters import filters_of
from strategies.filters.clauses import all_of
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of
from strategies.rules.base import Dropping
from strategies.search import Search
from strategies.strategy import Strategy


def first_failed_filters(index: Index, search: Search, clauses: list[Json], ids: list[str]) -> dict[str, str]:
    """Return the name of the first filter that each of these homes fails, if any, using named queries."""
    named = [{"bool": {"filter": clause, "_name": str(number)}} for number, clause in enumerate(clauses)]
    query = {"bool": {"filter": {"terms": {"id": ids}}, "should": named}}
    (response,) = index.cluster.search([{"query": query, "size": len(ids), "sort": BY_ID, "_source": False}])
    return {
        id_of(hit): filter_.name
        for number, filter_ in reversed(list(enumerate(filters_of(search))))
        for hit in response["hits"].get("hits", ())
        if str(number) not in hit.get("matched_queries", ())
    }


def why_empty(index: Index, strategy: Strategy, search: Search, clauses: list[Json]) -> Exclusion:
    """Find the filter or page rule that removed a search's last homes, by counting after each filter."""
    if past := emptied_by_past(search):
        return past
    stages = [all_of(*clauses[1:stop]) for stop in range(1, len(clauses) + 1)]
    remaining = _MatchingHomes(index, clauses[0]).counts(stages)
    if remaining[-1] and (dropping := [rule for rule in strategy.rules if isinstance(rule, Dropping)]):
        if is_counted(strategy):
            return emptied_by_rule(dropping[0], remaining[-1])  # of those rules, only stale homes can all go
        if drops := rank(index, strategy, search, clauses, 1, ()).drops:
            return emptied_by_rule(drops[-1].rule, remaining[-1])
    if remaining[-1]:
        raise IndexChangedError
    emptied_at = remaining.index(0)
    culprit = filters_of(search)[emptied_at]
    fields = culprit.stand_in(
        IndexClauses(search, index.markets), _MatchingHomes(index, all_of(*clauses[:emptied_at]))
    )
    return emptied_by_filter(
        culprit, stand_in_home(index.markets, search, fields), remaining[emptied_at - 1], remaining[0]
    )


@dataclass(frozen=True)
class _MatchingHomes:
    """The indexed homes that match a query, as the `RemainingHomes` that a filter can ask about."""

    index: Index
    query: Json

    def _aggregated(self, aggregation: Json) -> Any:
        (answer,) = self.index.cluster.search([{"size": 0, "query": self.query, "aggs": {"it": aggregation}}])
        return answer["aggregations"]["it"]

    def aggregate(self, aggregation: Json) -> float:
        if (value := self._aggregated(aggregation)["value"]) is None:
            raise IndexChangedError
        return float(value)

    def counts(self, clauses: list[Json]) -> list[int]:
        return [
            bucket["doc_count"] for bucket in self._aggregated({"filters": {"filters": clauses}})["buckets"]
        ]


def stand_in_home(markets: Catalog, search: Search, fields: Json) -> Candidates:
    """Build the synthetic home that a filter's `stand_in` describes, to pass to its `none_left`."""
    home: Json = {"id": "any", "market": search.market.id, "latitude": 0, "longitude": 0} | fields
    calendars = {"any": home.pop("calendar")} if "calendar" in home else {}
    catalog = markets.with_changes(homes=columns_of([home]), calendars=calendars)
    return Candidates(catalog, search, np.arange(len(catalog.homes)))
