"""The part of the map that a search covers. Edges are included."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from strategies.base.arrays import QUANTUM, Floats, Ints, Mask
from strategies.base.budget import costly_property, spend
from strategies.base.geo import Bounds, Point, circle_bounds, miles_to, wrap_bounds
from strategies.base.markets import Market
from strategies.index.homes import Homes

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

DEFAULT_RADIUS_MILES = 15.0
POINT_COST = 60  # the budget charged for testing one home against the simplest polygon, in rows


class SearchArea(ABC):
    """A geographic filter, applied in two phases: a coarse `rows_near`, then an exact `contains`."""

    @abstractmethod
    def rows_near(self, homes: Homes, centre: Point) -> Ints:
        """Return ascending rows that include every home in the area."""

    @abstractmethod
    def contains(self, homes: Homes, rows: Ints, miles: Floats) -> Mask:
        """Mark which of these rows are in the area. `miles` has their distances from the centre."""

    @abstractmethod
    def reach_miles(self, centre: Point) -> float | None:
        """Return how far the area extends from the centre, or None if it has no edge."""

    @abstractmethod
    def describe(self, market: Market) -> str:
        """Name the area in words that can follow "outside"."""


@dataclass(frozen=True)
class Circle(SearchArea):
    radius_miles: float = DEFAULT_RADIUS_MILES

    def rows_near(self, homes: Homes, centre: Point) -> Ints:
        return homes.rows_near(circle_bounds(centre, self.radius_miles))

    def contains(self, homes: Homes, rows: Ints, miles: Floats) -> Mask:
        return miles <= self.radius_miles + QUANTUM / 2

    def reach_miles(self, centre: Point) -> float:
        return self.radius_miles

    def describe(self, market: Market) -> str:
        return f"the {market.format_distance(self.radius_miles)} radius"


@dataclass(frozen=True)
class Box(SearchArea):
    bounds: Bounds

    @property
    def covered(self) -> Bounds:
        """The bounds to test. A box that ends on the date line crosses it, as 180 and -180 are the same."""
        south, west, north, east = self.bounds
        if west == -180 and east < 180:
            return Bounds(south, 180, north, east)
        return Bounds(south, west, north, -180) if east == 180 and west > -180 else self.bounds

    def rows_near(self, homes: Homes, centre: Point) -> Ints:
        return homes.rows_near(self.covered)

    def contains(self, homes: Homes, rows: Ints, miles: Floats) -> Mask:
        south, west, north, east = self.covered
        latitudes, longitudes = homes["latitude"].take(rows), homes["longitude"].take(rows)
        in_longitudes = (np.logical_and if west <= east else np.logical_or)(
            longitudes >= west, longitudes <= east
        )
        inside: Mask = in_longitudes & (latitudes >= south) & (latitudes <= north)
        return inside

    def reach_miles(self, centre: Point) -> float:
        south, west, north, east = self.bounds
        corners = [Point(latitude, longitude) for latitude in (south, north) for longitude in (west, east)]
        return float(miles_to(centre, corners).max())

    def describe(self, market: Market) -> str:
        return "the map area"


@dataclass(frozen=True)
class Polygon(SearchArea):
    """A drawn area, whose corners are joined by straight lines in degrees, the short way round the globe.

    If a longitude is beyond 180, the corners come from a map that repeats the world, and are joined as drawn
    there.
    """

    corners: tuple[Point, ...]

    @costly_property
    def shape(self) -> "BaseGeometry":
        """The outline in longitude and latitude, running past 180 degrees where it crosses the date line."""
        import shapely

        latitudes, longitudes = np.array(self.corners).T
        spans_the_world = (np.abs(longitudes) == 180).all()
        if np.abs(longitudes).max() <= 180 and not spans_the_world:
            longitudes = np.unwrap(longitudes, period=360)
        longitudes = longitudes - 360 * ((longitudes.min() + 180) // 360)
        shape = shapely.Polygon(np.column_stack([longitudes, latitudes]))
        shapely.prepare(shape)
        return shape

    @property
    def is_valid(self) -> bool:
        """Whether it encloses something and does not cross itself."""
        import shapely

        return bool(shapely.is_valid([self.shape])[0])  # the array form releases the GIL

    @property
    def view(self) -> Bounds:
        """The bounds of `shape`, which may run past the date line or a pole."""
        west, south, east, north = self.shape.bounds
        return Bounds(south, west, north, east)

    @property
    def box(self) -> Box:
        return Box(wrap_bounds(self.view))

    def rows_near(self, homes: Homes, centre: Point) -> Ints:
        return self.box.rows_near(homes, centre)

    def contains(self, homes: Homes, rows: Ints, miles: Floats) -> Mask:
        import shapely

        spend(len(rows) * (POINT_COST + 2 * len(self.corners)))
        longitudes = homes["longitude"].take(rows)
        west, _, east, _ = self.shape.bounds
        longitudes[longitudes > east] -= 360
        longitudes[longitudes < west] += 360
        return np.asarray(shapely.intersects_xy(self.shape, longitudes, homes["latitude"].take(rows)))

    def reach_miles(self, centre: Point) -> float:
        return float(miles_to(centre, list(self.corners)).max())

    def describe(self, market: Market) -> str:
        return "the drawn area"


@dataclass(frozen=True)
class WholeMarket(SearchArea):
    market_id: int

    def rows_near(self, homes: Homes, centre: Point) -> Ints:
        return homes.rows_in_market(self.market_id)

    def contains(self, homes: Homes, rows: Ints, miles: Floats) -> Mask:
        inside: Mask = homes["market"].take(rows) == self.market_id
        return inside

    def reach_miles(self, centre: Point) -> None:
        return None

    def describe(self, market: Market) -> str:
        return market.name
