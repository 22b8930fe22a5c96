"""The engine's filters as OpenSearch clauses.

OpenSearch keeps a location to about a centimetre, so its own geography only narrows the homes down.
The stored coordinates decide.
"""

import math
from typing import Any

from rankdesk.core.errors import RankdeskError
from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.documents import label, number_field
from rankdesk.search.opensearch.scripts import LAST, MILES, script
from strategies import filters
from strategies.base.arrays import STEP
from strategies.base.fields import ATTRIBUTE_PREFIX, GENDERS
from strategies.base.geo import Point
from strategies.index.calendar import NO_CALENDAR, NO_END
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.search_areas import Box, Circle, Polygon, SearchArea, WholeMarket

SLACK_MILES = 0.002
MINIMUM_STAY = "minimum(doc, params.night)"


def all_of(*clauses: Json) -> Json:
    """With no level of nesting that changes nothing."""
    parts: dict[str, list[Json]] = {"filter": [], "must_not": []}
    for clause in clauses:
        own = clause.get("bool", {})
        for name, more in (own if own and own.keys() <= parts.keys() else {"filter": [clause]}).items():
            parts[name] += more
    return {"bool": {name: own for name, own in parts.items() if own} or {"filter": []}}


def any_of(*clauses: Json) -> Json:
    return {"bool": {"should": list(clauses), "minimum_should_match": 1}}


def none_of(*clauses: Json) -> Json:
    return {"bool": {"must_not": list(clauses)}}


def in_range(field: str, **ends: float) -> Json:
    return {"range": {field: {name: end + 0 for name, end in ends.items() if math.isfinite(end)}}}  # not -0


def labelled(field: str, value: str) -> Json:
    return {"term": {"labels": label(field, value)}}


def _holds(expression: str, **params: Any) -> Json:
    return {"script": {"script": script(expression, params)}}


def clause_of(one: filters.Filter, search: Search, catalog: Catalog) -> Json:
    """Of the catalog it reads only the markets."""
    match one:
        case filters.InArea():
            return in_area(search.area, search.centre)
        case filters.Active():
            return {"term": {"active": True}}
        case filters.LetsAlike():
            others = catalog.markets_not_letting_by[search.market.lets_by]
            return none_of({"terms": {"market": others}}) if others else all_of()
        case filters.Guests():
            return in_range("capacity", gte=one.guests)
        case filters.Bedrooms():
            return in_range("bedrooms", gte=one.bedrooms)
        case filters.Price():
            return in_range(number_field("price", search.market.currency), gte=one.lowest, lte=one.highest)
        case filters.NotPast():
            return {"match_none": {}}
        case filters.HasCalendar() if needing := catalog.markets_needing_calendar:
            return none_of(all_of({"term": {"first_night": NO_CALENDAR}}, {"terms": {"market": needing}}))
        case filters.HasCalendar():
            return all_of()
        case filters.CalendarBegun():
            return none_of(
                all_of(in_range("first_night", gt=one.stay.start), in_range("last_night", lt=NO_END))
            )
        case filters.CalendarReaches():
            return in_range("last_night", gte=one.stay.stop - 1)
        case filters.Free():
            return none_of(in_range("blocked", gte=one.stay.start, lt=one.stay.stop))
        case filters.LongEnough():
            return _holds(f"{MINIMUM_STAY} <= params.nights", night=one.stay.start, nights=one.stay.nights)
        case filters.HomeType():
            return labelled("home_type", one.wanted)
        case filters.Gender() if None in one.rules:
            return none_of(*(labelled("gender", rule) for rule in GENDERS if rule not in one.rules))
        case filters.Gender():
            return any_of(*(labelled("gender", rule) for rule in one.rules if rule))
        case filters.Attribute():
            return labelled(ATTRIBUTE_PREFIX + one.attribute, one.wanted)
        case filters.Tags() | filters.Keyword():
            return all_of(*term_clauses(one))
    raise RankdeskError(f"OpenSearch cannot run the filter “{one.name}”.")


def term_clauses(one: filters.AllTerms) -> list[Json]:
    if isinstance(one, filters.Tags):
        return [labelled("tags", tag) for tag in one.terms]
    return [{"term": {"words": word}} for word in one.terms]


def in_area(area: SearchArea, centre: Point) -> Json:
    match area:
        case Circle():
            return between(centre, None, area.radius_miles)
        case WholeMarket():
            return {"term": {"market": area.market_id}}
        case Box():
            south, west, north, east = area.covered
            sides = in_range("longitude", gte=west), in_range("longitude", lte=east)
            across = in_range("longitude", gte=west, lte=east) if west <= east else any_of(*sides)
            return all_of(in_range("latitude", gte=south, lte=north), across)
        case Polygon():
            west, _, east, _ = area.shape.bounds
            corners = [degrees for corner in area.shape.boundary.coords for degrees in corner]
            inside = "inside(doc, params.corners, params.west, params.east)"
            return all_of(in_area(area.box, centre), _holds(inside, corners=corners, west=west, east=east))
    raise RankdeskError(f"OpenSearch cannot search an area of the kind {type(area).__name__}.")


def between(centre: Point, inner: float | None, outer: float | None) -> Json:
    """Further than `inner` miles from the centre, and no further than `outer`."""
    lat, lon = centre

    def about(miles: float) -> Json:
        return {"geo_distance": {"distance": f"{miles:.6f}mi", "location": {"lat": lat, "lon": lon}}}

    clauses = [] if outer is None else [about(outer + SLACK_MILES)]
    if inner is not None and inner > 2 * SLACK_MILES:
        clauses.append(none_of(about(inner - SLACK_MILES)))
    edges = [-1 if inner is None else inner + STEP / 2, LAST if outer is None else outer + STEP / 2]
    return all_of(*clauses, _holds(f"between({MILES}, params.edges)", lat=lat, lon=lon, edges=edges))
