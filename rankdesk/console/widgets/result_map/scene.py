"""The scene: one binary message with all that the result map needs for a run. `scene.js` decodes it."""

import json
import math
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from rankdesk.console.widgets import colours
from rankdesk.console.widgets.result_map.backdrop import deck_spec
from rankdesk.console.widgets.result_map.results import MapResults, Row
from rankdesk.core.settings import Settings
from rankdesk.search.clusters import MAX_ZOOM, WORLD_UNITS, Clusters, cluster, to_map_units
from strategies.base.arrays import Floats
from strategies.base.geo import EARTH_RADIUS_MILES, circle_bounds
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.rings import ring_names
from strategies.search_areas import Box, Polygon


def encode_scene(
    results: MapResults, page: int, selected: str | None, settings: Settings, options: dict[str, Any]
) -> bytes:
    """Encode a scene: the JSON header's length in 4 little-endian bytes, the header, then the nodes."""
    ranking = results.ranking
    search, market = ranking.search, ranking.search.market
    edges = tuple(ranking.strategy.onion.edges(search)) if ranking.strategy.onion else ()
    nodes, ranks = _encode_nodes(ranking), range(1, len(results) + 1)
    header = options | {
        "total": len(results),
        "order": zlib.crc32(nodes),
        "pageSize": market.page_size,
        "rows": results.rows(ranks[max(page - 1, 0) * market.page_size :][: market.page_size]),
        "selected": None if selected is None else _selected_row(results, selected),
        "place": repr((market.id, search.centre, search.area)),
        "centre": _map_point(*search.centre),
        "frame": _initial_frame(ranking),
        "isBox": isinstance(search.area, Box),
        "maxZoom": MAX_ZOOM,
        "rings": _rings(ranking, edges),
        "unit": market.distance_unit,
        "equator": 2 * math.pi * EARTH_RADIUS_MILES * market.units_per_mile,
        "colours": {"accent": colours.ACCENT, "danger": colours.DANGER},
        "spec": deck_spec(search.centre, search.area, edges),
        # The browser fetches the areas only when this changes.
        "areas": f"{market.id} {results.snapshot.revision}",
        "tiles": {"url": settings.tile_url, "attribution": settings.tile_attribution},
    }
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)  # typed arrays start on a multiple of their width
    return len(text).to_bytes(4, "little") + text + nodes


def _encode_nodes(ranking: Ranking) -> bytes:
    """Encode one node per result, in cluster order, as four arrays: x, y, rank and first zoom."""
    homes, market = ranking.catalog.homes, ranking.search.market
    by_row = np.argsort(ranking.rows)
    points = np.stack([homes[name].take(ranking.rows.take(by_row)) for name in ("latitude", "longitude")])
    clusters = _clusters(points.tobytes(), market.cluster_radius, market.cluster_last_zoom)
    columns = np.stack([clusters.x, clusters.y, by_row.take(clusters.homes) + 1])
    return columns.astype("<u4").tobytes() + clusters.first_zooms.tobytes()


@lru_cache(maxsize=8)
def _clusters(points: bytes, radius: int, last_zoom: int) -> Clusters:
    """Cluster packed coordinates. They come in row order, so reordering the results reuses the cache."""
    latitudes, longitudes = np.frombuffer(points).reshape(2, -1)
    return cluster(latitudes, longitudes, radius, last_zoom)


def _selected_row(results: MapResults, home_id: str) -> Row | None:
    """Return the selected home's row and map point, even if it is no result. None if the id is unknown."""
    homes = results.ranking.catalog.homes
    rows = homes.rows_of([home_id])
    if rows[0] < 0:
        return None
    rank = int(results.ranking.ranks_of(rows)[0])
    [row] = results.rows([rank]) if rank else results.unranked_rows(rows)
    return row | _map_point(homes["latitude"][rows[0]], homes["longitude"][rows[0]])


def _rings(ranking: Ranking, edges: tuple[float, ...]) -> list[dict[str, Any]]:
    """Return each ring's name, colour and count and, for all but the last, its edge's name and north tip."""
    if ranking.rings is None:
        return []
    centre, market = ranking.search.centre, ranking.search.market
    counts = np.bincount(ranking.rings, minlength=len(edges) + 1).tolist()
    rings: list[dict[str, Any]] = [
        {"name": name, "colour": colour, "count": count}
        for name, colour, count in zip(ring_names(list(edges), market), colours.RINGS, counts, strict=False)
    ]
    for ring, miles in zip(rings, edges, strict=False):
        ring["edge"] = {"name": market.format_distance(miles)} | _map_point(
            circle_bounds(centre, miles).north, centre.longitude
        )
    return rings


def _initial_frame(ranking: Ranking) -> list[int]:
    """Return the frame to fit in view: west, north, east and south in map units.

    It holds the area's homes before any filter, so that loosening one brings nothing in out of sight.
    """
    catalog, search = ranking.catalog, ranking.search
    area, centre = search.area, search.centre
    if isinstance(area, Box | Polygon):
        bounds = (area if isinstance(area, Box) else area.box).bounds
    else:
        near = Candidates(catalog, search, area.rows_near(catalog.homes, centre))
        rows = near.rows[
            area.contains(catalog.homes, near.rows, near.miles) & catalog.homes["active"][near.rows]
        ]
        if len(rows):
            latitudes = np.append(catalog.homes["latitude"][rows], centre.latitude)
            east = np.append((catalog.homes["longitude"][rows] - centre.longitude + 180) % 360 - 180, 0)
            return _frame_around(latitudes, centre.longitude + east.min(), float(np.ptp(east)))
        bounds = circle_bounds(centre, area.reach_miles(centre) or 1)
    width = bounds.east - bounds.west + (360 if bounds.west > bounds.east else 0)
    return _frame_around(np.array([bounds.south, bounds.north]), bounds.west, width)


def _frame_around(latitudes: Floats, west: float, width: float) -> list[int]:
    """Return the frame in map units that covers `latitudes`, and `width` degrees eastwards from `west`."""
    corner, bottom = _map_point(latitudes.max(), west), _map_point(latitudes.min(), west)["y"]
    return [corner["x"], corner["y"], corner["x"] + round(width / 360 * WORLD_UNITS), bottom]


def _map_point(latitude: float, longitude: float) -> dict[str, int]:
    x, y = to_map_units(np.array([latitude]), np.array([longitude]))
    return {"x": int(x[0]), "y": int(y[0])}
