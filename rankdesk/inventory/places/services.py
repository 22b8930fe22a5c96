"""What differs between geocoding services: their rate, their attribution and their location bias."""

from collections.abc import Collection
from typing import Any

from rankdesk.inventory.places.lookup import FAR_MILES
from strategies.base.geo import Point, circle_bounds

NEAR_MILES = 50
CANDIDATES = 10

OPENSTREETMAP_SERVICES = ("nominatim", "photon", "pickpoint", "openmapquest")
ONE_PER_SECOND_SERVICES = ("nominatim", "photon", "opencage")
DEFAULT_RATE = 5

# geopy's parameter names for a point to bias results to, a box to bias them to, and a box to limit them to.
POINT_BIASES = ("proximity", "location_bias", "at", "user_location", "location")
BOX_BIASES = ("viewbox", "bounds", "mapview")
BOX_LIMIT = "boundary_rect"


def default_rate(service: str) -> float:
    """Return the calls per second that are made to a service unless its options say otherwise."""
    return 1 if service in ONE_PER_SECOND_SERVICES else DEFAULT_RATE


def default_attribution(service: str) -> str:
    """Return the credit that is shown with a service's results unless its options say otherwise."""
    if service in OPENSTREETMAP_SERVICES:
        return "Address data © OpenStreetMap contributors, openstreetmap.org/copyright"
    return f"Address found by {service.removesuffix('v3').removesuffix('v7').capitalize()}"


def search_arguments(parameters: Collection[str], centre: Point | None) -> dict[str, Any]:
    """Build the arguments that ask a geopy `geocode` method for several results near `centre`.

    Only those among the method's `parameters` are included.
    """
    from geopy import Point as GeopyPoint

    arguments: dict[str, Any] = {"exactly_one": False, "limit": CANDIDATES}
    if centre:
        arguments |= dict.fromkeys(POINT_BIASES, GeopyPoint(*centre))
        arguments |= dict.fromkeys(BOX_BIASES, _corners(centre, NEAR_MILES))
        arguments[BOX_LIMIT] = _corners(centre, FAR_MILES)
    return {name: value for name, value in arguments.items() if name in parameters}


def _corners(centre: Point, miles: float) -> list[tuple[float, float]]:
    """Return opposite corners of a box around a centre. It stops at the date line, as geopy's boxes must."""
    south, west, north, east = circle_bounds(centre, miles)
    if west > east:
        west, east = (west, 180) if centre.longitude > 0 else (-180, east)
    return [(south, west), (north, east)]
