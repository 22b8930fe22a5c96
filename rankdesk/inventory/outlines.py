"""Build the map outlines of a market's areas: the imported shapes, or else ones derived from its homes."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from shapely import MultiPolygon

from rankdesk.inventory.places.lookup import areas_of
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
MIN_WIDTH = 0.01  # degrees, about a kilometre
MIN_PIECE_SHARE = 0.2  # a detached piece of an area is drawn only if it has this share of the area's homes


@dataclass(frozen=True, eq=False)
class Outline:
    """An area's shape in longitude and latitude, running past 180 degrees where it crosses the date line.

    `label` is the point deepest inside it (its pole of inaccessibility), which is where its name goes.
    """

    name: str
    shape: MultiPolygon
    label: Point


@dataclass(frozen=True)
class _Plane:
    """A local equirectangular projection in degrees of latitude, which leaves shapes near `centre` true."""

    centre: Point

    @property
    def _scale(self) -> Floats:
        return np.array([max(math.cos(math.radians(self.centre.latitude)), 0.01), 1])

    def flatten(self, degrees: Floats) -> Floats:
        """Project (longitude, latitude) rows onto the plane."""
        east = (degrees[:, 0] - self.centre.longitude + 180) % 360 - 180
        return np.column_stack([east, degrees[:, 1] - self.centre.latitude]) * self._scale

    def restore(self, points: Floats) -> Floats:
        """Convert points on the plane back to (longitude, latitude) rows."""
        return points / self._scale + self.centre[::-1]

    def outlines(self, names: list[str], shapes: Column) -> tuple[Outline, ...]:
        """Convert projected shapes to outlines, leaving out those that enclose nothing."""
        outlines = []
        for name, shape in zip(names, map(_only_polygons, shapes), strict=True):
            if not shape.is_empty:
                deepest = shapely.maximum_inscribed_circle(shape, math.sqrt(shape.area) / 30)
                longitude, latitude = self.restore(shapely.get_coordinates(deepest))[0].tolist()
                label = Point(latitude, wrap_longitude(longitude))
                outlines.append(Outline(name, shapely.transform(shape, self.restore), label))
        return tuple(outlines)


def outlines_of(snapshot: Snapshot, market: Market) -> tuple[Outline, ...]:
    """Return the outlines of a market's areas, or one for the whole market if its homes have no areas.

    The result is cached: it is the same tuple until the data behind it changes.
    """
    if imported := snapshot.outlines.get(market.id):
        return _simplify_imported(imported, market.centre)
    homes = snapshot.catalog.homes
    return homes.derived(("outlines", market), ["area", "market"], lambda: _derive_from_homes(homes, market))


@lru_cache(maxsize=32)
def _simplify_imported(imported: tuple[tuple[str, bytes], ...], centre: Point) -> tuple[Outline, ...]:
    plane = _Plane(centre)
    flat = shapely.transform(shapely.from_wkb([wkb for _, wkb in imported]), plane.flatten)
    shapes = np.array([_only_polygons(shape) for shape in shapely.make_valid(flat)], object)
    west, south, east, north = shapely.total_bounds(shapes)
    tolerance = max(MIN_WIDTH, east - west, north - south) * IMPORTED_TOLERANCE
    # Simplifying neighbours together keeps their border one line, but needs them to share it exactly.
    simplify = shapely.coverage_simplify if shapely.coverage_is_valid(shapes) else shapely.simplify
    return plane.outlines([name for name, _ in imported], simplify(shapes, tolerance))


def _derive_from_homes(homes: Homes, market: Market) -> tuple[Outline, ...]:
    """Outline each area as the union of its homes' Voronoi cells, clipped to where the homes are."""
    members = {name: area.rows for name, area in areas_of(homes, market).items()}
    members = members or {market.name: homes.rows_in_market(market.id)}
    rows = np.concatenate(list(members.values()))
    if not len(rows):
        return ()
    plane = _Plane(market.centre)
    points = plane.flatten(np.column_stack([homes["longitude"][rows], homes["latitude"][rows]]))
    areas = np.repeat(np.arange(len(members)), [len(area_rows) for area_rows in members.values()])
    width = max(MIN_WIDTH, float(np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max()))

    sites, site_areas, weights = _sites(points, areas, width * SITE_SPACING)
    main = _in_main_pieces(_territories(sites, site_areas, width), sites, site_areas, weights)
    territories = _territories(sites[main], site_areas[main], width)
    smooth = shapely.coverage_simplify(
        np.array(list(territories.values()), object), width * DERIVED_TOLERANCE, simplify_boundary=False
    )
    names = list(members)
    shapes = shapely.intersection(shapely.make_valid(smooth), _footprint(sites[main], width * MARGIN))
    return plane.outlines([names[area] for area in territories], shapes)


def _sites(points: Floats, areas: Ints, spacing: float) -> tuple[Floats, Ints, Ints]:
    """Thin the homes to one Voronoi site for each grid cell.

    Return, for the commonest area in each cell, the mean point of its homes, its number and its count of
    homes.
    """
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


def _territories(sites: Floats, site_areas: Ints, width: float) -> dict[int, shapely.Geometry]:
    """Return the union of each area's Voronoi cells, by the area's number."""
    frame = shapely.box(*(sites.min(axis=0) - width), *(sites.max(axis=0) + width))
    if len(set(site_areas.tolist())) == 1:
        return {int(site_areas[0]): frame}
    # Homes on an exact grid put four sites on one circle, where the diagram's corners are ill-defined.
    nudged = sites + np.random.default_rng(0).normal(0, width * 1e-6, sites.shape)
    diagram = shapely.voronoi_polygons(shapely.multipoints(nudged), extend_to=frame, ordered=True)
    cells = shapely.get_parts(diagram)
    return {area: _union_cells(cells[site_areas == area]) for area in np.unique(site_areas).tolist()}


def _union_cells(cells: Column) -> shapely.Geometry:
    try:
        return shapely.coverage_union_all(cells)
    except shapely.errors.GEOSException:  # rounding left two cells not quite edge to edge
        return shapely.union_all(cells)


def _in_main_pieces(
    territories: dict[int, shapely.Geometry], sites: Floats, site_areas: Ints, weights: Ints
) -> Ints:
    """Return the indexes of the sites that are not strays, such as a home filed under a distant area."""
    main = []
    for area, territory in territories.items():
        indexes = np.flatnonzero(site_areas == area)
        pieces = shapely.get_parts(territory)
        site, piece = shapely.STRtree(pieces).query(shapely.points(sites[indexes]), "intersects")
        homes_in_piece = np.bincount(piece, weights[indexes][site], len(pieces))
        main.append(
            indexes[
                site[
                    homes_in_piece[piece] >= min(homes_in_piece.max(), MIN_PIECE_SHARE * homes_in_piece.sum())
                ]
            ]
        )
    return np.unique(np.concatenate(main))


def _footprint(sites: Floats, margin: float) -> shapely.Geometry:
    """Return the ground within about `margin` of the sites, with gaps and bays closed and no holes.

    This is a morphological closing: dilate, fill the holes, then erode.
    """
    sparse = sites[np.unique(_cell_numbers(sites, margin / 2), return_index=True)[1]]
    dilated = shapely.union_all(shapely.buffer(shapely.points(sparse), 4 * margin, quad_segs=4))
    filled = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(dilated))))
    return filled.buffer(-3.5 * margin, quad_segs=4).buffer(0.7 * margin).simplify(margin / 30)


def _only_polygons(shape: shapely.Geometry) -> MultiPolygon:
    """Return a shape's polygons, without the lines and points that repairs and cuts leave behind."""
    parts = shapely.get_parts(shapely.get_parts(shape))
    return MultiPolygon([part for part in parts if isinstance(part, shapely.Polygon) and part.area > 0])
