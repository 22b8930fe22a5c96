"""Hierarchical greedy clustering of homes into map markers, for every zoom at once.

Going from the closest zoom outwards, markers that come within the radius of each other compete: the one
holding more homes stays where it is and absorbs the other. So every marker stands on a real home, no two are
nearer than the radius, and zooming in never moves a marker: it only splits new ones off.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Floats, Ints, Mask

WORLD_UNITS = 2**32  # the side of the Web Mercator square in map units, each under a centimetre
WORLD_PIXELS = 512  # its side on screen at zoom 0
MAX_ZOOM = 19
PIN_PIXELS = 24  # the room one pin needs
NEVER_SHOWN = MAX_ZOOM + 1  # the first zoom of a node that never has a marker of its own
MAX_LATITUDE = 85.0511287798

FIRST_REACH = 1536  # map units; so few markers meet at the closest zooms that one search serves three
THINNING_THRESHOLD = 2000  # nodes; with more, it pays to keep only one node a grid cell before pairing them


class Markers(NamedTuple):
    """One zoom's markers. Each stands on its node in `starts`, and holds `counts` nodes from there on."""

    starts: Ints
    counts: Ints


@dataclass(frozen=True, eq=False)
class Clusters:
    """The cluster tree, flattened: one node a home, ordered so that every cluster is a contiguous run.

    A node shows as a marker from its `first_zooms` inwards, and holds the nodes after it up to the next one
    that shows. One that shares its spot with an earlier node has `NEVER_SHOWN`. `homes` gives each node's
    index in the input, and `x` and `y` its position in map units from the north-west corner.
    """

    homes: Ints
    x: Ints
    y: Ints
    first_zooms: NDArray[np.uint8]

    def markers_at(self, zoom: float) -> Markers:
        """Return the markers that show at a zoom."""
        starts = np.flatnonzero(self.first_zooms <= min(max(zoom, 0), MAX_ZOOM))
        return Markers(starts, np.diff(starts, append=len(self.homes)))


class _Pairs(NamedTuple):
    """Pairs of nodes, with the square of each pair's distance in map units."""

    left: Ints
    right: Ints
    squared: Floats

    def where(self, mask: Mask) -> "_Pairs":
        indexes = mask.nonzero()[0]
        return _Pairs(self.left.take(indexes), self.right.take(indexes), self.squared.take(indexes))


def to_map_units(latitudes: Floats, longitudes: Floats) -> tuple[Ints, Ints]:
    """Project coordinates to Web Mercator. Longitudes wrap, and the poles stop at the edge of the map."""
    sines = np.sin(np.radians(np.clip(latitudes, -MAX_LATITUDE, MAX_LATITUDE)))
    x = np.rint((longitudes / 360 + 0.5) * WORLD_UNITS).astype(np.int64) & (WORLD_UNITS - 1)
    y = ((0.5 - np.arctanh(sines) / (2 * np.pi)) * WORLD_UNITS).astype(np.int64)
    return x, np.clip(y, 0, WORLD_UNITS - 1)


def spacing(zoom: int, radius: int, last_zoom: int) -> int:
    """Return the least distance between two markers at a zoom, in map units."""
    pixels = max(radius, PIN_PIXELS) if zoom <= last_zoom else PIN_PIXELS
    return min(pixels * (WORLD_UNITS // WORLD_PIXELS) >> zoom, WORLD_UNITS)


def cluster(latitudes: Floats, longitudes: Floats, radius: int, last_zoom: int) -> Clusters:
    """Cluster points so that markers are at least `radius` pixels apart, up to `last_zoom`.

    Past that zoom, only pins that would touch are joined. The order of the input decides nothing but the
    order of homes on one spot.
    """
    x, y = to_map_units(latitudes, longitudes)
    # In order of cell and then of position, where a cell is too small to hold two markers at any zoom.
    # Keeping one node a cell bounds each node's neighbours, so that a pile cannot make millions of pairs.
    cells = (y >> 8 << 24) + (x >> 8) - 2**47
    homes = np.argsort(cells << 16 | (y & 255) << 8 | x & 255)
    x, y, cells = x.take(homes), y.take(homes), cells.take(homes)
    tree = _Tree(len(homes))
    repeats = np.flatnonzero(~_starts_run(cells))
    tree.join(repeats, cells.searchsorted(cells.take(repeats)), MAX_ZOOM)
    _merge_by_zoom(tree, x, y, [spacing(zoom, radius, last_zoom) for zoom in range(MAX_ZOOM + 1)])
    order = tree.depth_first()
    return Clusters(homes.take(order), x.take(order), y.take(order), tree.first_zooms.take(order))


class _Tree:
    """The cluster tree while it is built: which node absorbed which, and at what zoom."""

    def __init__(self, size: int) -> None:
        self.shown = np.ones(size, bool)
        self.counts = np.ones(size, np.int64)
        self.first_zooms = np.zeros(size, np.uint8)
        self._joins: list[tuple[Ints, Ints, Ints]] = []

    def join(self, children: Ints, parents: Ints, zoom: int) -> None:
        """Put each child's run at the end of its parent's. Children of one parent must be together."""
        counts = self.counts.take(children)
        before = counts.cumsum() - counts
        offsets = self.counts.take(parents) + before - np.maximum.accumulate(before * _starts_run(parents))
        self.counts[parents] = offsets + counts  # where an index repeats, NumPy keeps the last value
        self.shown[children] = False
        self.first_zooms[children] = zoom + 1
        self._joins.append((children, parents, offsets))

    def depth_first(self) -> Ints:
        """Return the nodes in depth-first order, each parent before its children."""
        counts = self.counts * self.shown
        starts = counts.cumsum() - counts
        for children, parents, offsets in reversed(self._joins):
            starts[children] = starts.take(parents) + offsets
        order = np.empty_like(starts)
        order[starts] = np.arange(len(starts))
        return order


def _merge_by_zoom(tree: _Tree, x: Ints, y: Ints, spacings: list[int]) -> None:
    """Join the markers that are too close, from the closest zoom outwards. `spacings` is by zoom."""
    # A hash of the position breaks ties. In order of position, a street would settle only one home a round.
    tie_breaks = ((x * 0x9E3779B1 + y) * 0x2545F4914F6CDD1D) >> 32 & 0xFFFFFFFF
    nodes, reach = tree.shown.nonzero()[0], 0
    for zoom in range(MAX_ZOOM, -1, -1):
        if spacings[zoom] > reach:
            nodes = nodes.compress(tree.shown.take(nodes))
            if len(nodes) < 2:
                return
            reach = max(spacings[zoom], FIRST_REACH)
            if reach > FIRST_REACH and len(nodes) > THINNING_THRESHOLD:
                nodes, children, parents = _thin_by_grid(nodes, x, y, tree.counts, tie_breaks, reach)
                tree.join(children, parents, zoom)
            pairs = _pairs_within(reach, x, y, nodes)
        else:
            pairs = pairs.where(tree.shown.take(pairs.left) & tree.shown.take(pairs.right))
        close = pairs if spacings[zoom] == reach else pairs.where(pairs.squared < spacings[zoom] ** 2)
        if len(close.left):
            tree.join(*_choose_parents(close, tree.counts, tie_breaks), zoom)


def _thin_by_grid(
    nodes: Ints, x: Ints, y: Ints, counts: Ints, tie_breaks: Ints, reach: int
) -> tuple[Ints, Ints, Ints]:
    """Keep only the strongest node of each grid cell that fits within `reach`.

    Returns those nodes, the other nodes, and the strongest of each other's cell. Only one node of a cell can
    stay, and sorting settles that for less than pairing them all does.
    """
    side = int(reach * 0.707)
    cells = y.take(nodes) // side << 24 | x.take(nodes) // side
    strengths = np.minimum(counts.take(nodes), 255) << 8 | tie_breaks.take(nodes) & 255
    order = np.argsort((cells << 16) - strengths)
    nodes, cells = nodes.take(order), cells.take(order)
    is_first = _starts_run(cells)
    strongest, others = nodes.compress(is_first), (~is_first).nonzero()[0]
    return strongest, nodes.take(others), strongest.take(others - np.arange(1, len(others) + 1))


def _starts_run(values: Ints) -> Mask:
    """Return which values differ from the one before. The first always does."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _pairs_within(reach: int, x: Ints, y: Ints, nodes: Ints) -> _Pairs:
    """Find the pairs of `nodes` nearer than `reach`, by sweeping bands of that height from west to east."""
    x, y = x.take(nodes), y.take(nodes)
    if x.min() + WORLD_UNITS - x.max() < reach:
        wrapped = np.flatnonzero(x < reach)  # those just east of the date line also stand just west of it
        nodes, x, y = np.r_[nodes, nodes[wrapped]], np.r_[x, x[wrapped] + WORLD_UNITS], np.r_[y, y[wrapped]]
    band = 4 * WORLD_UNITS
    keys = y // reach * band + x
    order = np.argsort(keys)
    keys, nodes = np.append(keys.take(order), 2**62), nodes.take(order)  # the last key ends every walk
    points = np.empty(len(nodes), complex)
    points.real, points.imag = x.take(order), y.take(order)

    # Each node walks east along its own band and along the next, until it is out of reach.
    in_band = np.flatnonzero(keys[1:] - keys[:-1] < reach)
    below = keys.searchsorted(keys[:-1] + (band - reach))
    in_next_band = np.flatnonzero(keys.take(below) - keys[:-1] < band + reach)
    left, right = (
        np.concatenate([in_band, in_next_band]),
        np.concatenate([in_band + 1, below.take(in_next_band)]),
    )
    limits = keys.take(left) + reach
    limits[len(in_band) :] += band
    lefts, rights = [left], [right]
    while len(left):
        near = (keys[1:].take(right) < limits).nonzero()[0]
        left, right, limits = left.take(near), right.take(near) + 1, limits.take(near)
        lefts.append(left)
        rights.append(right)
    left, right = np.concatenate(lefts), np.concatenate(rights)
    gaps = points.take(left) - points.take(right)
    squared = gaps.real**2 + gaps.imag**2
    near = (squared < reach**2).nonzero()[0]
    return _Pairs(nodes.take(left.take(near)), nodes.take(right.take(near)), squared.take(near))


def _choose_parents(pairs: _Pairs, counts: Ints, tie_breaks: Ints) -> tuple[Ints, Ints]:
    """Decide which nodes are absorbed, as a greedy maximal independent set in order of strength.

    Returns the nodes that yield to a stronger neighbour that stays, and the nearest such neighbour of each,
    in ascending order of those parents.
    """
    left, right = pairs.left, pairs.right
    lead = ((counts.take(left) - counts.take(right)) << 33) + tie_breaks.take(left) - tie_breaks.take(right)
    strong = right + (left - right) * (lead + (left > right) > 0)
    weak = left + right - strong
    yields = np.zeros(len(counts), bool)
    stronger, weaker = strong, weak
    while len(stronger):
        threatened = np.zeros(len(counts), bool)
        threatened[weaker] = True
        yields[weaker.compress(~threatened.take(stronger))] = True
        undecided = (~(yields.take(stronger) | yields.take(weaker))).nonzero()[0]
        stronger, weaker = stronger.take(undecided), weaker.take(undecided)

    offers = (~yields.take(strong)).nonzero()[0]
    children = yields.nonzero()[0]
    # A distance and a node packed in one number let a single minimum choose the nearest parent.
    nearest = np.empty(len(counts), np.int64)
    nearest[children] = 2**63 - 1
    distances = np.sqrt(pairs.squared.take(offers)).astype(np.int64)
    np.minimum.at(nearest, weak.take(offers), distances << 31 | strong.take(offers))
    links = np.sort((nearest.take(children) & (2**31 - 1)) << 31 | children)
    return links & (2**31 - 1), links >> 31
