"""A map of where typical searches find a home."""

import json
import math
from typing import Any
from urllib.parse import quote

import numpy as np
import pydeck
import streamlit as st

from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import Place
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.colours import ACCENT, MUTED, RINGS
from rankdesk.console.widgets.result_map.backdrop import areas_json
from rankdesk.inventory.outlines import outlines_of
from rankdesk.search.clusters import WORLD, to_map_units
from strategies.base.geo import Point

HEIGHT = 380
WORLD_PIXELS = 512  # at zoom 0
HOME = RINGS[0]
LATER = "#56636a"
LEGEND = (
    "Each circle is a place searched, with the home's usual rank from there: teal on page one, grey on a "
    "later page, empty where it is never shown. The home is in the purple ring."
)


def places_map(subject: Subject, places: list[Place]) -> None:
    homes = subject.catalog.homes
    home = Point(float(homes["latitude"][subject.row]), float(homes["longitude"][subject.row]))
    areas = json.loads(areas_json(outlines_of(subject.snapshot, subject.market)))
    land = [{"polygon": polygon} for area in areas for polygon in area["polygons"]]
    view = _view([home, *(place.centre for place in places)])
    spots = _spots(places, view.zoom, subject.market.page_size)
    own = {"at": home[::-1], "radius": 13, "line": _rgb(HOME), "tip": "This home"}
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
        pydeck.Layer("ScatterplotLayer", spots, id="places", **circles),
        pydeck.Layer(
            "ScatterplotLayer", [own], id="home", filled=False, **circles | {"line_width_min_pixels": 3}
        ),
        pydeck.Layer(
            "TextLayer",
            spots,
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


def _spots(places: list[Place], zoom: float, page_size: int) -> list[dict[str, Any]]:
    """In drawing order. Where numbers would overlap, the better rank keeps its own and the other is a dot."""
    degrees = np.array([place.centre for place in places]).reshape(-1, 2)
    pixels = np.column_stack(to_map_units(*degrees.T)) * (WORLD_PIXELS * 2**zoom / WORLD)
    reach = np.array([_spot(place, page_size, is_numbered=True)["radius"] for place in places])
    numbered: list[int] = []
    for number, place in enumerate(places):
        gaps = np.hypot(*(pixels[numbered] - pixels[number]).T) - reach[numbered] - reach[number]
        if place.figures.usual and (gaps > 0).all():
            numbered.append(number)
    spots = [_spot(place, page_size, number in numbered) for number, place in enumerate(places)]
    return sorted(spots, key=lambda spot: spot["radius"])


def _spot(place: Place, page_size: int, is_numbered: bool) -> dict[str, Any]:
    """No text starts with the place's name, since deck.gl reads some beginnings as expressions."""
    usual = place.figures.usual
    text = f"{usual:,}" if usual else ""
    return {
        "at": place.centre[::-1],
        "text": text * is_numbered,
        "radius": max(10, 3.5 * len(text) + 3) if is_numbered else 4.5,
        "fill": _rgb(ACCENT if usual <= page_size else LATER) if usual else [0, 0, 0, 0],
        "line": [255] * 3 if usual else _rgb(MUTED),
        "tip": f"From {place.name}: {f'usually rank {text}' if usual else 'never shown'}",
    }


def _rgb(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))


def _view(points: list[Point]) -> pydeck.ViewState:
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
    """The console's own tiles. Given no style, Streamlit would fetch one from a third party."""
    settings = current_desk().settings
    tiles = {
        "type": "raster",
        "tiles": [settings.tile_url],
        "tileSize": 256,
        "attribution": settings.tile_attribution,
    }
    faded = {"raster-opacity": 0.45, "raster-saturation": -1}
    layer = {"id": "streets", "type": "raster", "source": "streets", "paint": faded}
    style = {"version": 8, "sources": {"streets": tiles}, "layers": [layer] * ("{z}" in settings.tile_url)}
    return "data:application/json," + quote(json.dumps(style))
