"""The filter on where a home is."""

from strategies.base.arrays import Mask
from strategies.candidates import Candidates
from strategies.filters.base import Filter
from strategies.filters.clauses import Clause, ClauseBuilder, all_of, any_of, holds
from strategies.search import Search
from strategies.search_areas import Box, Circle, Polygon, WholeMarket


class InArea(Filter):
    name = "area"
    cause = "it is too far from the place searched"

    def keeps(self, homes: Candidates) -> Mask:
        return homes.search.area.contains(homes.catalog.homes, homes.rows, homes.miles)

    def clause(self, build: ClauseBuilder) -> Clause:
        match area := build.search.area:
            case Circle():
                return build.within(build.search.centre, area.radius_miles)
            case WholeMarket():
                return {"term": {"market": area.market_id}}
            case Box():
                return _in_box(build, area)
            case Polygon():
                west, _, east, _ = area.shape.bounds
                corners = [degrees for corner in area.shape.boundary.coords for degrees in corner]
                inside = "inside(doc, params.corners, params.west, params.east)"
                script = build.script(inside, corners=corners, west=west, east=east)
                return all_of(_in_box(build, area.box), holds(script))
        raise NotImplementedError(f"OpenSearch cannot search an area of the kind {type(area).__name__}.")

    @staticmethod
    def words(search: Search, centre: str) -> str:
        """Describe a search's area, such as "within 15 mi of Downtown", where `centre` is "Downtown"."""
        area, market = search.area, search.market
        if isinstance(area, Circle):
            return f"within {market.format_distance(area.radius_miles)} of {centre}"
        return f"in {area.describe(market)}"

    def reason(self, home: Candidates) -> str:
        market = home.search.market
        return (
            f"Outside {home.search.area.describe(market)}: {market.format_distance(home.miles[0])} from the "
            "centre"
        )

    def none_left(self, homes: Candidates) -> str:
        return f"is within {homes.search.area.describe(homes.search.market)}"


def _in_box(build: ClauseBuilder, box: Box) -> Clause:
    south, west, north, east = box.covered
    if west <= east:
        across = build.in_range("longitude", gte=west, lte=east)
    else:
        across = any_of(build.in_range("longitude", gte=west), build.in_range("longitude", lte=east))
    return all_of(build.in_range("latitude", gte=south, lte=north), across)
