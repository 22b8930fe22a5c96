"""Draws a map of a home's median rank in the typical searches from each place."""

import json
import math
from typing import Any
from urllib.parse import quote

import numpy as np
import pydeck
import streamlit as st

from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import PlaceRanks
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.colours import ACCENT, MUTED, RINGS
from rankdesk.console.widgets.result_map.backdrop import areas_json
from rankdesk.inventory.outlines import outlines_of
from rankdesk.search.clusters import WORLD_UNITS, to_map_units
from strategies.base.geo import Point

HEIGHT = 380
WORLD_PIXELS = 512  # at zoom 0
HOME_COLOUR = RINGS[0]
LATER_PAGE_COLOUR = "#56636a"
LEGEND = (
    "Each circle is a place searched, with the home's usual rank from there: teal on page one, grey on a "
    "later page, empty where it is never shown. The home is in the purple ring."
)


def places_map(subject: Subject, places: list[PlaceRanks]) -> None:
    homes = subject.catalog.homes
    home = Point(float(homes["latitude"][subject.row]), float(homes["longitude"][subject.row]))
    areas = json.loads(areas_json(outlines_of(subject.snapshot, subject.market)))
    land = [{"polygon": polygon} for area in areas for polygon in area["polygons"]]
    view = _fit_view([home, *(place.centre for place in places)])
    markers = _markers(places, view.zoom, subject.market.page_size)
    home_marker = {"at": home[::-1], "radius": 13, "line": _rgb(HOME_COLOUR), "tip": "This home"}
    circles = {"get_position": "at", "get_radius": "radius", "radius_units": "'pixels'", "pickable": True}
    circles |= {
        "get_fill_color": "fill",
        "get_line_color": "line",
        "stroked": True,
        "line_width_min_pixels": 1.5,
    }
    layers = [
        pydeck.Layer(
            "PolygonLayer",
            land,
            id="land",
            get_polygon="polygon",
            get_fill_color=[*_rgb(MUTED), 30],
            get_line_color=[*_rgb(MUTED), 150],
            line_width_min_pixels=1,
        ),
        pydeck.Layer("ScatterplotLayer", markers, id="places", **circles),
        pydeck.Layer(
            "ScatterplotLayer",
            [home_marker],
            id="home",
            filled=False,
            **circles | {"line_width_min_pixels": 3},
        ),
        pydeck.Layer(
            "TextLayer",
            markers,
            id="ranks",
            get_position="at",
            get_text="text",
            get_size=11,
            get_color=[255] * 3,
            font_family="'sans-serif'",
            font_weight=700,
        ),
    ]
    deck = pydeck.Deck(
        layers,
        initial_view_state=view,
        map_style=_street_style(),
        tooltip={"text": "{tip}"},
    )
    st.pydeck_chart(deck, height=HEIGHT, alt="A map of the home's usual rank from each place searched")
    st.caption(LEGEND)


def _markers(places: list[PlaceRanks], zoom: float, page_size: int) -> list[dict[str, Any]]:
    """Return the markers in drawing order. Where two labels would overlap, the worse rank becomes a dot."""
    degrees = np.array([place.centre for place in places]).reshape(-1, 2)
    pixels = np.column_stack(to_map_units(*degrees.T)) * (WORLD_PIXELS * 2**zoom / WORLD_UNITS)
    radii = np.array([_marker(place, page_size, is_numbered=True)["radius"] for place in places])
    numbered: list[int] = []
    for index, place in enumerate(places):
        gaps = np.hypot(*(pixels[numbered] - pixels[index]).T) - radii[numbered] - radii[index]
        if place.figures.median and (gaps > 0).all():
            numbered.append(index)
    markers = [_marker(place, page_size, index in numbered) for index, place in enumerate(places)]
    return sorted(markers, key=lambda marker: marker["radius"])


def _marker(place: PlaceRanks, page_size: int, is_numbered: bool) -> dict[str, Any]:
    """Return a place's marker. No text starts with its name, as deck.gl reads some prefixes as code."""
    usual = place.figures.median
    text = f"{usual:,}" if usual else ""
    return {
        "at": place.centre[::-1],
        "text": text if is_numbered else "",
        "radius": max(10, 3.5 * len(text) + 3) if is_numbered else 4.5,
        "fill": _rgb(ACCENT if usual <= page_size else LATER_PAGE_COLOUR) if usual else [0, 0, 0, 0],
        "line": [255] * 3 if usual else _rgb(MUTED),
        "tip": f"From {place.name}: {f'usually rank {text}' if usual else 'never shown'}",
    }


def _rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def _fit_view(points: list[Point]) -> pydeck.ViewState:
    """Return a view that fits all points. Longitudes are relative to the first, to cross the antimeridian."""
    start = points[0]
    north = [point.latitude for point in points]
    east = [(point.longitude - start.longitude + 180) % 360 - 180 for point in points]
    tall = (max(north) - min(north)) / max(math.cos(math.radians(start.latitude)), 0.01)
    degrees = max(tall, max(east) - min(east), 0.02)
    return pydeck.ViewState(
        latitude=(max(north) + min(north)) / 2,
        longitude=start.longitude + (max(east) + min(east)) / 2,
        zoom=math.log2(360 / degrees * (HEIGHT - 60) / WORLD_PIXELS),
    )


def _street_style() -> str:
    """Return a map style with the configured tiles. Given none, Streamlit would fetch a third party's."""
    settings = current_desk().settings
    tiles = {
        "type": "raster",
        "tiles": [settings.tile_url],
        "tileSize": 256,
        "attribution": settings.tile_attribution,
    }
    faded = {"raster-opacity": 0.45, "raster-saturation": -1}
    layer = {"id": "streets", "type": "raster", "source": "streets", "paint": faded}
    layers = [layer] if "{z}" in settings.tile_url else []
    style = {"version": 8, "sources": {"streets": tiles}, "layers": layers}
    return "data:application/json," + quote(json.dumps(style))
