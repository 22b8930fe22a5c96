"""The shapes of a market's areas: the imported ones, or else shapes drawn around its homes."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from shapely import MultiPolygon

from rankdesk.inventory.places import areas_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.arrays import Column, Floats, Ints
from strategies.base.geo import Point, wrap_longitude
from strategies.base.markets import Market
from strategies.index.homes import Homes

# Lengths are shares of the market's width, so that a village and a region come out equally tidy.
IMPORTED_TOLERANCE = 1 / 1500
SITE_SPACING = 1 / 150
DERIVED_TOLERANCE = 1 / 90
MARGIN = 1 / 36
LEAST_WIDTH = 0.01  # degrees, about a kilometre
LEAST_SHARE = 0.2  # of an area's homes, for a detached piece of it to be drawn


@dataclass(frozen=True, eq=False)
class Outline:
    """An area in longitude and latitude, running past 180 degrees where it crosses the date line.

    `label` is the point deepest inside it, which is where its name goes.
    """

    name: str
    shape: MultiPolygon
    label: Point


@dataclass(frozen=True)
class _Plane:
    """Degrees of latitude in both directions from a centre, so that shapes are undistorted near it."""

    centre: Point

    @property
    def _scale(self) -> Floats:
        return np.array([max(math.cos(math.radians(self.centre.latitude)), 0.01), 1])

    def flatten(self, degrees: Floats) -> Floats:
        east = (degrees[:, 0] - self.centre.longitude + 180) % 360 - 180
        return np.column_stack([east, degrees[:, 1] - self.centre.latitude]) * self._scale

    def restore(self, points: Floats) -> Floats:
        return points / self._scale + self.centre[::-1]

    def outlines(self, names: list[str], shapes: Column) -> tuple[Outline, ...]:
        """One outline for each shape that encloses anything."""
        outlines = []
        for name, shape in zip(names, map(_polygons, shapes), strict=True):
            if not shape.is_empty:
                deepest = shapely.maximum_inscribed_circle(shape, math.sqrt(shape.area) / 30)
                longitude, latitude = self.restore(shapely.get_coordinates(deepest))[0].tolist()
                label = Point(latitude, wrap_longitude(longitude))
                outlines.append(Outline(name, shapely.transform(shape, self.restore), label))
        return tuple(outlines)


def outlines_of(snapshot: Snapshot, market: Market) -> tuple[Outline, ...]:
    """The same tuple until what it rests on changes. Homes with no areas get one outline, the market's."""
    if imported := snapshot.outlines.get(market.id):
        return _simplified(imported, market.centre)
    homes = snapshot.catalog.homes
    return homes.derived(("outlines", market), ["area", "market"], lambda: _derived(homes, market))


@lru_cache(maxsize=32)
def _simplified(imported: tuple[tuple[str, bytes], ...], centre: Point) -> tuple[Outline, ...]:
    plane = _Plane(centre)
    flat = shapely.transform(shapely.from_wkb([wkb for _, wkb in imported]), plane.flatten)
    shapes = np.array([_polygons(shape) for shape in shapely.make_valid(flat)], object)
    west, south, east, north = shapely.total_bounds(shapes)
    tolerance = max(LEAST_WIDTH, east - west, north - south) * IMPORTED_TOLERANCE
    # Simplifying neighbours together keeps their border one line, but needs them to share it exactly.
    simplify = shapely.coverage_simplify if shapely.coverage_is_valid(shapes) else shapely.simplify
    return plane.outlines([name for name, _ in imported], simplify(shapes, tolerance))


def _derived(homes: Homes, market: Market) -> tuple[Outline, ...]:
    """Each area gets the ground nearer to its homes than to any other's, as far out as homes reach."""
    members = {name: area.rows for name, area in areas_of(homes, market).items()}
    members = members or {market.name: homes.rows_in_market(market.id)}
    rows = np.concatenate(list(members.values()))
    if not len(rows):
        return ()
    plane = _Plane(market.centre)
    points = plane.flatten(np.column_stack([homes["longitude"][rows], homes["latitude"][rows]]))
    areas = np.repeat(np.arange(len(members)), [len(own) for own in members.values()])
    width = max(LEAST_WIDTH, float(np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max()))

    sites, owners, weights = _sites(points, areas, width * SITE_SPACING)
    kept = _in_main_pieces(_territories(sites, owners, width), sites, owners, weights)
    territories = _territories(sites[kept], owners[kept], width)
    smooth = shapely.coverage_simplify(
        np.array(list(territories.values()), object), width * DERIVED_TOLERANCE, simplify_boundary=False
    )
    names = list(members)
    shapes = shapely.intersection(shapely.make_valid(smooth), _land(sites[kept], width * MARGIN))
    return plane.outlines([names[area] for area in territories], shapes)


def _sites(points: Floats, areas: Ints, spacing: float) -> tuple[Floats, Ints, Ints]:
    """One point for each grid cell with homes: the middle, number and count of its commonest area's."""
    cells = _cell_numbers(points, spacing)
    _, first, groups, counts = np.unique(
        cells * (areas.max() + 1) + areas, return_index=True, return_inverse=True, return_counts=True
    )
    middles = np.column_stack([np.bincount(groups, axis) / counts for axis in points.T])
    by_size = np.argsort(-counts, kind="stable")
    winners = by_size[np.unique(cells[first][by_size], return_index=True)[1]]
    return middles[winners], areas[first][winners], counts[winners]


def _cell_numbers(points: Floats, spacing: float) -> Ints:
    across, down = np.floor((points - points.min(axis=0)) / spacing).astype(np.int64).T
    return np.unique(across << 31 | down, return_inverse=True)[1]


def _territories(sites: Floats, owners: Ints, width: float) -> dict[int, shapely.Geometry]:
    """The ground nearest to each area's sites."""
    frame = shapely.box(*(sites.min(axis=0) - width), *(sites.max(axis=0) + width))
    if len(set(owners.tolist())) == 1:
        return {int(owners[0]): frame}
    # Homes on an exact grid put four sites on one circle, where the diagram's corners are ill-defined.
    nudged = sites + np.random.default_rng(0).normal(0, width * 1e-6, sites.shape)
    diagram = shapely.voronoi_polygons(shapely.multipoints(nudged), extend_to=frame, ordered=True)
    cells = shapely.get_parts(diagram)
    return {area: _joined(cells[owners == area]) for area in np.unique(owners).tolist()}


def _joined(cells: Column) -> shapely.Geometry:
    try:
        return shapely.coverage_union_all(cells)
    except shapely.errors.GEOSException:  # rounding left two cells not quite edge to edge
        return shapely.union_all(cells)


def _in_main_pieces(
    territories: dict[int, shapely.Geometry], sites: Floats, owners: Ints, weights: Ints
) -> Ints:
    """The sites that are not strays, such as a home filed under an area on the other side of town."""
    kept = []
    for area, territory in territories.items():
        own = np.flatnonzero(owners == area)
        pieces = shapely.get_parts(territory)
        site, piece = shapely.STRtree(pieces).query(shapely.points(sites[own]), "intersects")
        held = np.bincount(piece, weights[own][site], len(pieces))
        kept.append(own[site[held[piece] >= min(held.max(), LEAST_SHARE * held.sum())]])
    return np.unique(np.concatenate(kept))


def _land(sites: Floats, margin: float) -> shapely.Geometry:
    """The ground within about `margin` of the sites, with gaps and bays closed and no holes."""
    sparse = sites[np.unique(_cell_numbers(sites, margin / 2), return_index=True)[1]]
    swollen = shapely.union_all(shapely.buffer(shapely.points(sparse), 4 * margin, quad_segs=4))
    filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(swollen))))
    return filled.buffer(-3.5 * margin, quad_segs=4).buffer(0.7 * margin).simplify(margin / 30)


def _polygons(shape: shapely.Geometry) -> MultiPolygon:
    """Without the lines and points that repairs and cuts leave behind."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return MultiPolygon([part for part in parts if isinstance(part, shapely.Polygon) and part.area > 0])
