"""Homes gathered into map markers, for every zoom at once.

Going from the closest zoom outwards, markers that come within the radius of each other compete: the one
holding more homes stays where it is and takes in the other. So every marker stands on a real home, no two
are nearer than the radius, and zooming in never moves a marker: it only lets new ones out of it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strategies.base.arrays import Floats, Ints, Mask

WORLD = 2**32  # the side of the Web Mercator square in map units, each under a centimetre
WORLD_PIXELS = 512  # its side on screen at zoom 0
MAX_ZOOM = 19
PIN_PIXELS = 24  # the room one pin needs
NEVER = MAX_ZOOM + 1
LAST_LATITUDE = 85.0511287798

FIRST_REACH = 1536  # map units; so few markers meet at the closest zooms that one search serves three
CROWD = 2000  # nodes, above which thinning them pays


class Markers(NamedTuple):
    """Each marker stands on the node `starts` and holds that node and the `counts - 1` after it."""

    starts: Ints
    counts: Ints


@dataclass(frozen=True, eq=False)
class Clusters:
    """One node a home, ordered so that every cluster at every zoom is a run of neighbours.

    A node shows as a marker from its `first_zooms` inwards, and holds the nodes after it up to the next one
    that shows. One that shares its spot with an earlier node has `NEVER`. `homes` gives each node's place in
    the input, and `x` and `y` its position in map units from the north-west corner.
    """

    homes: Ints
    x: Ints
    y: Ints
    first_zooms: NDArray[np.uint8]

    def at(self, zoom: float) -> Markers:
        starts = np.flatnonzero(self.first_zooms <= min(max(zoom, 0), MAX_ZOOM))
        return Markers(starts, np.diff(starts, append=len(self.homes)))


class _Pairs(NamedTuple):
    one: Ints
    other: Ints
    squared: Floats

    def where(self, kept: Mask) -> "_Pairs":
        places = kept.nonzero()[0]
        return _Pairs(self.one.take(places), self.other.take(places), self.squared.take(places))


def to_map_units(latitudes: Floats, longitudes: Floats) -> tuple[Ints, Ints]:
    """Web Mercator. Longitudes wrap, and the poles stop at the edge of the map."""
    sines = np.sin(np.radians(np.clip(latitudes, -LAST_LATITUDE, LAST_LATITUDE)))
    x = np.rint((longitudes / 360 + 0.5) * WORLD).astype(np.int64) & (WORLD - 1)
    y = ((0.5 - np.arctanh(sines) / (2 * np.pi)) * WORLD).astype(np.int64)
    return x, np.clip(y, 0, WORLD - 1)


def spacing(zoom: int, radius: int, last_zoom: int) -> int:
    """The least distance between two markers at a zoom, in map units."""
    pixels = max(radius, PIN_PIXELS) if zoom <= last_zoom else PIN_PIXELS
    return min(pixels * (WORLD // WORLD_PIXELS) >> zoom, WORLD)


def cluster(latitudes: Floats, longitudes: Floats, radius: int, last_zoom: int) -> Clusters:
    """Markers at least `radius` pixels apart up to `last_zoom`; past it, only pins that would touch join.

    The order of the input decides nothing but the order of homes on one spot.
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
    _gather(tree, x, y, [spacing(zoom, radius, last_zoom) for zoom in range(MAX_ZOOM + 1)])
    order = tree.depth_first()
    return Clusters(homes.take(order), x.take(order), y.take(order), tree.first_zooms.take(order))


class _Tree:
    """Which node took in which, and at what zoom."""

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
        counts = self.counts * self.shown
        starts = counts.cumsum() - counts
        for children, parents, offsets in reversed(self._joins):
            starts[children] = starts.take(parents) + offsets
        order = np.empty_like(starts)
        order[starts] = np.arange(len(starts))
        return order


def _gather(tree: _Tree, x: Ints, y: Ints, spacings: list[int]) -> None:
    # Ties go by a scramble of the position. In order of position, a street would settle one home a round.
    luck = ((x * 0x9E3779B1 + y) * 0x2545F4914F6CDD1D) >> 32 & 0xFFFFFFFF
    nodes, reach = tree.shown.nonzero()[0], 0
    for zoom in range(MAX_ZOOM, -1, -1):
        if spacings[zoom] > reach:
            nodes = nodes.compress(tree.shown.take(nodes))
            if len(nodes) < 2:
                return
            reach = max(spacings[zoom], FIRST_REACH)
            if reach > FIRST_REACH and len(nodes) > CROWD:
                nodes, children, parents = _thinned(nodes, x, y, tree.counts, luck, reach)
                tree.join(children, parents, zoom)
            pairs = _pairs_within(reach, x, y, nodes)
        else:
            pairs = pairs.where(tree.shown.take(pairs.one) & tree.shown.take(pairs.other))
        close = pairs if spacings[zoom] == reach else pairs.where(pairs.squared < spacings[zoom] ** 2)
        if len(close.one):
            tree.join(*_contest(close, tree.counts, luck), zoom)


def _thinned(nodes: Ints, x: Ints, y: Ints, counts: Ints, luck: Ints, reach: int) -> tuple[Ints, Ints, Ints]:
    """The strongest node of each cell that fits within `reach`, the other nodes, and their cells' strongest.

    Only one of a cell can stay, and sorting settles that for less than pairing them all does.
    """
    side = int(reach * 0.707)
    cells = y.take(nodes) // side << 24 | x.take(nodes) // side
    strengths = np.minimum(counts.take(nodes), 255) << 8 | luck.take(nodes) & 255
    order = np.argsort((cells << 16) - strengths)
    nodes, cells = nodes.take(order), cells.take(order)
    first = _starts_run(cells)
    kept, others = nodes.compress(first), (~first).nonzero()[0]
    return kept, nodes.take(others), kept.take(others - np.arange(1, len(others) + 1))


def _starts_run(values: Ints) -> Mask:
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _pairs_within(reach: int, x: Ints, y: Ints, nodes: Ints) -> _Pairs:
    """The pairs of `nodes` nearer than `reach`, found by sweeping bands of that height from west to east."""
    x, y = x.take(nodes), y.take(nodes)
    if x.min() + WORLD - x.max() < reach:
        again = np.flatnonzero(x < reach)  # those just east of the date line also stand just west of it
        nodes, x, y = np.r_[nodes, nodes[again]], np.r_[x, x[again] + WORLD], np.r_[y, y[again]]
    band = 4 * WORLD
    keys = y // reach * band + x
    order = np.argsort(keys)
    keys, nodes = np.append(keys.take(order), 2**62), nodes.take(order)  # the last key ends every walk
    points = np.empty(len(nodes), complex)
    points.real, points.imag = x.take(order), y.take(order)

    # Each node walks east along its own band and along the next, until it is out of reach.
    own = np.flatnonzero(keys[1:] - keys[:-1] < reach)
    below = keys.searchsorted(keys[:-1] + (band - reach))
    next_ = np.flatnonzero(keys.take(below) - keys[:-1] < band + reach)
    one, other = np.concatenate([own, next_]), np.concatenate([own + 1, below.take(next_)])
    limits = keys.take(one) + reach
    limits[len(own) :] += band
    ones, others = [one], [other]
    while len(one):
        near = (keys[1:].take(other) < limits).nonzero()[0]
        one, other, limits = one.take(near), other.take(near) + 1, limits.take(near)
        ones.append(one)
        others.append(other)
    one, other = np.concatenate(ones), np.concatenate(others)
    gaps = points.take(one) - points.take(other)
    squared = gaps.real**2 + gaps.imag**2
    near = (squared < reach**2).nonzero()[0]
    return _Pairs(nodes.take(one.take(near)), nodes.take(other.take(near)), squared.take(near))


def _contest(pairs: _Pairs, counts: Ints, luck: Ints) -> tuple[Ints, Ints]:
    """The nodes that yield to a stronger neighbour that stays, and the nearest such, in ascending order."""
    one, other = pairs.one, pairs.other
    lead = ((counts.take(one) - counts.take(other)) << 33) + luck.take(one) - luck.take(other)
    strong = other + (one - other) * (lead + (one > other) > 0)
    weak = one + other - strong
    yields = np.zeros(len(counts), bool)
    above, below = strong, weak
    while len(above):
        threatened = np.zeros(len(counts), bool)
        threatened[below] = True
        yields[below.compress(~threatened.take(above))] = True
        open_ = (~(yields.take(above) | yields.take(below))).nonzero()[0]
        above, below = above.take(open_), below.take(open_)

    offers = (~yields.take(strong)).nonzero()[0]
    children = yields.nonzero()[0]
    # A distance and a node packed in one number let a single minimum choose the nearest parent.
    nearest = np.empty(len(counts), np.int64)
    nearest[children] = 2**63 - 1
    distances = np.sqrt(pairs.squared.take(offers)).astype(np.int64)
    np.minimum.at(nearest, weak.take(offers), distances << 31 | strong.take(offers))
    families = np.sort((nearest.take(children) & (2**31 - 1)) << 31 | children)
    return families & (2**31 - 1), families >> 31
