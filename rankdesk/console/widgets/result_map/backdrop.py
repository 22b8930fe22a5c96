"""The layers that deck.gl draws under the markers: street tiles, areas, rings and the search's boundary.

The spec holds numbers only, since deck.gl reads some strings in it as expressions.
"""

import json
from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from rankdesk.console.widgets.colours import RINGS
from rankdesk.inventory.outlines import Outline
from rankdesk.search.clusters import MAX_ZOOM, to_map_units
from strategies.base.geo import Point
from strategies.search_areas import Box, Circle, Polygon, SearchArea

Path = list[list[float]]

CIRCLE_POINTS = 120
MAX_TILE_ZOOM = 19


@lru_cache(maxsize=64)
def deck_spec(centre: Point, area: SearchArea, edges: tuple[float, ...]) -> dict[str, Any]:
    """Return the deck.gl JSON spec of a search's backdrop. `edges` are the rings' radii in miles.

    The browser adds what only it knows: the theme's colours, and the tiles and areas that it has fetched.
    """
    import pydeck

    rings = [
        {"path": _circle(centre, miles), "colour": list(bytes.fromhex(colour[1:]))}
        for miles, colour in zip(edges, RINGS, strict=False)
    ]
    line_style = {"get_path": "path", "width_units": "'pixels'", "wrap_longitude": True}
    boundary = _search_boundary(centre, area, edges)
    layers = [
        pydeck.Layer("TileLayer", id="tiles", tile_size=256, min_zoom=0, max_zoom=MAX_TILE_ZOOM),
        pydeck.Layer("SolidPolygonLayer", id="land", get_polygon="polygon", wrap_longitude=True),
        pydeck.Layer("PathLayer", id="borders", get_width=1, **line_style),
        pydeck.Layer(
            "PathLayer", [{"path": boundary}] if boundary else [], id="edge", get_width=1.5, **line_style
        ),
        pydeck.Layer("PathLayer", rings, id="rings", get_color="colour", get_width=1.75, **line_style),
    ]
    controller = {"dragRotate": False, "touchRotate": False, "scrollZoom": {"speed": 0.006}}
    deck = pydeck.Deck(
        layers,
        views=[pydeck.View("MapView", controller, repeat=True)],
        initial_view_state=pydeck.ViewState(*centre[::-1], zoom=0, max_zoom=MAX_ZOOM),
        map_provider=None,
        map_style=None,
    )
    return json.loads(deck.to_json())


@lru_cache(maxsize=32)
def areas_json(outlines: tuple[Outline, ...]) -> bytes:
    """Return a market's areas as JSON, largest first.

    Each has its polygons in degrees, its label's position in map units, and its `span`: its rough width as a
    share of the world's.
    """
    areas = []
    for outline in sorted(outlines, key=lambda outline: -outline.shape.area):
        x, y = to_map_units(*np.array([outline.label]).T)
        polygons = [
            [shapely.get_coordinates(ring).round(6).tolist() for ring in shapely.get_rings(polygon)]
            for polygon in outline.shape.geoms
        ]
        span = outline.shape.area**0.5 / 360
        areas.append(
            {"name": outline.name, "x": int(x[0]), "y": int(y[0]), "span": span, "polygons": polygons}
        )
    return json.dumps(areas, separators=(",", ":")).encode()


def _search_boundary(centre: Point, area: SearchArea, edges: tuple[float, ...]) -> Path | None:
    """Return the search area's boundary as a path, or None if it has none or a ring lies on it."""
    if isinstance(area, Circle) and not np.isclose(edges, area.radius_miles).any():
        return _circle(centre, area.radius_miles)
    if isinstance(area, Box):
        south, west, north, east = area.bounds
        # deck.gl joins two points the short way round the globe, so no segment may span over 180 degrees.
        longitudes = np.linspace(west, east + (360 if west > east else 0), 4).tolist()
        return [*([x, south] for x in longitudes), *([x, north] for x in reversed(longitudes)), [west, south]]
    if isinstance(area, Polygon):
        outline = area.shape.boundary.segmentize(120)  # short segments, as for a box
        return [[longitude, min(max(latitude, -90), 90)] for longitude, latitude in outline.coords]
    return None


@lru_cache(maxsize=256)
def _circle(centre: Point, miles: float) -> Path:
    """Return a geodesic circle as a closed path of [longitude, latitude] points."""
    from geopy.distance import great_circle

    radius = great_circle(miles=miles)
    points = [
        radius.destination(centre, bearing) for bearing in np.linspace(0, 360, CIRCLE_POINTS + 1).tolist()
    ]
    return [[round(point.longitude, 6), round(point.latitude, 6)] for point in points]
