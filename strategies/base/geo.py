"""Great-circle arithmetic on a sphere."""

import math
from typing import NamedTuple

import numpy as np

from strategies.base.arrays import Floats

KM_PER_MILE = 1.609344
EARTH_RADIUS_MILES = 6371.0087714 / KM_PER_MILE

Vectors = tuple[Floats, Floats, Floats]


class Point(NamedTuple):
    latitude: float
    longitude: float


class Bounds(NamedTuple):
    """A box in degrees. It crosses the date line when `west` is greater than `east`."""

    south: float
    west: float
    north: float
    east: float


def wrap_longitude(degrees: float) -> float:
    return degrees if -180 <= degrees <= 180 else (degrees + 180) % 360 - 180


def wrap_bounds(view: Bounds) -> Bounds:
    """Return the part of the globe in a map's view, which may run past the date line or a pole.

    A view that is 360 degrees wide or more has every longitude.
    """
    south, north = max(view.south, -90), min(view.north, 90)
    if view.east - view.west >= 360:
        return Bounds(south, -180, north, 180)
    return Bounds(south, wrap_longitude(view.west), north, wrap_longitude(view.east))


def view_centre(view: Bounds) -> Point:
    """Return the middle of a map's view, on the globe. A view of the whole world keeps its own middle."""
    south, west, north, east = wrap_bounds(view)
    if view.east - view.west >= 360:
        west, east = view.west, view.east
    return Point((south + north) / 2, wrap_longitude((west + east + (360 if west > east else 0)) / 2))


def unit_vectors(latitudes: Floats, longitudes: Floats) -> Vectors:
    """Convert latitudes and longitudes in degrees to x, y and z on the unit sphere."""
    z, y = np.radians(latitudes), np.radians(longitudes)
    cos_latitude, x = np.cos(z), np.cos(y)
    x *= cos_latitude
    np.sin(y, out=y)
    y *= cos_latitude
    return x, y, np.sin(z, out=z)


def unit_vector(point: Point) -> tuple[float, float, float]:
    """Convert one point as `unit_vectors` does, without NumPy, which would take ten times as long."""
    latitude, longitude = math.radians(point.latitude), math.radians(point.longitude)
    cos_latitude = math.cos(latitude)
    return cos_latitude * math.cos(longitude), cos_latitude * math.sin(longitude), math.sin(latitude)


def miles_from(centre: Point, vectors: Vectors) -> Floats:
    """Return the great-circle miles from `centre` to unit vectors, overwriting them to avoid allocation.

    It works from the chord's length: the dot product is cheaper, but too coarse for 9 decimals at short
    range.
    """
    for axis, origin in zip(vectors, unit_vector(centre), strict=True):
        axis -= origin
        axis *= axis
    x, y, z = vectors
    x += y
    x += z
    np.sqrt(x, out=x)
    x *= 0.5
    x.clip(0.0, 1.0, out=x)
    np.arcsin(x, out=x)
    x *= 2 * EARTH_RADIUS_MILES
    return x


def miles_to(centre: Point, points: list[Point]) -> Floats:
    """Return the great-circle miles from `centre` to each of `points`."""
    latitudes, longitudes = np.array(points, np.float64).T
    return miles_from(centre, unit_vectors(latitudes, longitudes))


def circle_bounds(centre: Point, radius_miles: float) -> Bounds:
    """Return a bounding box that holds the whole circle, with a tiny margin."""
    angle = radius_miles / EARTH_RADIUS_MILES + 1e-9
    south, north = centre.latitude - math.degrees(angle), centre.latitude + math.degrees(angle)
    if south <= -90 or north >= 90:
        return Bounds(max(south, -90), -180, min(north, 90), 180)
    half_width = math.degrees(math.asin(min(1, math.sin(angle) / math.cos(math.radians(centre.latitude)))))
    west, east = wrap_longitude(centre.longitude - half_width), wrap_longitude(centre.longitude + half_width)
    return Bounds(south, west, north, east)


def median_point(latitudes: Floats, longitudes: Floats) -> Point:
    """Return the median latitude and longitude, also of points that straddle the date line."""
    eastward = longitudes % 360
    straddles = np.ptp(eastward) < np.ptp(longitudes) - 1e-6
    longitude = np.median(eastward if straddles else longitudes)
    return Point(float(np.median(latitudes)), wrap_longitude(float(longitude)))
