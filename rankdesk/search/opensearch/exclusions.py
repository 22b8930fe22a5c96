"""Which filter removed a home, or the last homes of a search, in the engine's own words."""

import numpy as np

from rankdesk.search.opensearch.clauses import MINIMUM_STAY, all_of, term_clauses
from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.hits import BY_ID, ChangedMeanwhile, id_of
from rankdesk.search.opensearch.ranking import Index, is_counted, rank
from rankdesk.search.opensearch.scripts import script
from strategies.candidates import Candidates
from strategies.explain import Exclusion, emptied_by, emptied_by_past, emptied_by_rule
from strategies.filters import AllTerms, CalendarBegun, CalendarReaches, Filter, LongEnough, filters_of
from strategies.index.calendar import PackedCalendar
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
    left = _counts(index, clauses[0], stages)
    if left[-1] and (dropping := [rule for rule in strategy.rules if isinstance(rule, Dropping)]):
        if is_counted(strategy):
            return emptied_by_rule(dropping[0], left[-1])  # of those rules, only stale homes can all go
        if drops := rank(index, strategy, search, clauses, 1, ()).drops:
            return emptied_by_rule(drops[-1].rule, left[-1])
    if left[-1]:
        raise ChangedMeanwhile
    place = left.index(0)
    one = filters_of(search)[place]
    catalog = _stand_in(index, one, search, all_of(*clauses[:place]))
    homes = Candidates(catalog, search, np.arange(len(catalog.homes)))
    return emptied_by(one, homes, left[place - 1], left[0])


def _counts(index: Index, among: Json, clauses: list[Json]) -> list[int]:
    counted = {"each": {"filters": {"filters": clauses}}}
    (answer,) = index.cluster.search([{"size": 0, "query": among, "aggs": counted}])
    return [bucket["doc_count"] for bucket in answer["aggregations"]["each"]["buckets"]]


def _stand_in(index: Index, one: Filter, search: Search, left: Json) -> Catalog:
    """One home that comes as near to passing a filter as all that were `left` do together."""

    def extreme(measure: Json) -> int:
        (answer,) = index.cluster.search([{"size": 0, "query": left, "aggs": {"it": measure}}])
        if (value := answer["aggregations"]["it"]["value"]) is None:
            raise ChangedMeanwhile
        return int(value)

    home: Json = {"id": "any", "market": search.market.id, "latitude": 0, "longitude": 0}
    calendars = {}
    if isinstance(one, CalendarBegun | CalendarReaches):
        is_start = isinstance(one, CalendarBegun)
        night = extreme({"min": {"field": "first_night"}} if is_start else {"max": {"field": "last_night"}})
        calendars["any"] = PackedCalendar(night, night, b"", b"")
    elif isinstance(one, LongEnough):
        home["min_nights"] = extreme({"min": {"script": script(MINIMUM_STAY, {"night": one.stay.start})}})
    elif isinstance(one, AllTerms):
        counts = _counts(index, left, term_clauses(one))
        home["tags"] = [term for term, having in zip(one.terms, counts, strict=True) if having]
    return index.markets.changed(homes=columns_of([home]), calendars=calendars)
