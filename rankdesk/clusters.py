"""Homes gathered into map markers, for every zoom at once.

Going from the closest zoom outwards, markers that come within the radius of each other compete: the one
holding more homes stays where it is and takes in the other. So every marker stands on a real home, no two
are nearer than the radius, and zooming in never moves a marker: it only lets new ones out of it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from strategies.arrays import Floats, Ints

WORLD = 2**32  # the side of the Web Mercator square in map units, each under a centimetre
WORLD_PIXELS = 512  # its side on screen at zoom 0
MAX_ZOOM = 19
PIN_PIXELS = 24  # the room one pin needs
NEVER = MAX_ZOOM + 1
LAST_LATITUDE = 85.0511287798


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

    def take(self, places: Ints) -> "_Pairs":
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
    return pixels * (WORLD // WORLD_PIXELS) >> zoom


def cluster(latitudes: Floats, longitudes: Floats, radius: int, last_zoom: int) -> Clusters:
    """Markers at least `radius` pixels apart up to `last_zoom`; past it, only pins that would touch join.

    The order of the input decides nothing but the order of homes on one spot.
    """
    x, y = to_map_units(latitudes, longitudes)
    homes = np.argsort(x.view(np.uint64) << np.uint64(32) | y.view(np.uint64))
    x, y = x.take(homes), y.take(homes)
    tree = _Tree(len(homes))
    if len(homes):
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
        """Put each child's run at the end of its parent's. `parents` must be ascending."""
        counts = self.counts.take(children)
        before = counts.cumsum() - counts
        eldest = np.ones(len(parents), bool)
        eldest[1:] = parents[1:] != parents[:-1]
        offsets = self.counts.take(parents) + before - np.maximum.accumulate(before * eldest)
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
    # Thinning first bounds every node's neighbours, so that a pile of homes cannot make millions of pairs.
    side = spacings[MAX_ZOOM] // 2
    cells = x // side << 32 | y // side
    by_cell = np.argsort(cells, kind="stable")
    cells = cells.take(by_cell)
    repeats = np.flatnonzero(cells[1:] == cells[:-1]) + 1
    children, parents = by_cell.take(repeats), by_cell.take(cells.searchsorted(cells.take(repeats)))
    by_parent = np.argsort(parents, kind="stable")
    tree.join(children.take(by_parent), parents.take(by_parent), MAX_ZOOM)

    # Ties go by a scramble of the position. In order of position, a street would settle one home a round.
    luck = ((x * 0x9E3779B1 + y) * 0x2545F4914F6CDD1D) >> 32 & 0xFFFFFFFF
    reach, crowded, pairs = 0, False, _Pairs(x[:0], x[:0], np.zeros(0))
    for zoom in range(MAX_ZOOM, -1, -1):
        shown = int(np.count_nonzero(tree.shown))
        if shown == 1:
            return
        if spacings[zoom] > reach:
            # While few markers meet, one search for neighbours serves several zooms.
            reach = spacings[max(zoom - (0 if crowded else 3 if zoom == MAX_ZOOM else 1), 0)]
            pairs = _pairs_within(reach, x, y, np.flatnonzero(tree.shown))
        else:
            pairs = pairs.take(np.flatnonzero(tree.shown.take(pairs.one) & tree.shown.take(pairs.other)))
        close = pairs.take(np.flatnonzero(pairs.squared < spacings[zoom] ** 2))
        crowded = len(close.one) > shown // 4
        if len(close.one):
            tree.join(*_contest(close, tree.counts << 32 | luck), zoom)


def _pairs_within(reach: int, x: Ints, y: Ints, nodes: Ints) -> _Pairs:
    """The pairs of `nodes` nearer than `reach`, found by sweeping bands of that height from west to east."""
    x, y = x.take(nodes), y.take(nodes)
    if x[0] + WORLD - x[-1] < reach:
        again = np.flatnonzero(x < reach)  # those just east of the date line also stand just west of it
        nodes, x, y = np.r_[nodes, nodes[again]], np.r_[x, x[again] + WORLD], np.r_[y, y[again]]
    band = 4 * WORLD
    keys = y // reach * band + x
    order = np.argsort(keys)
    keys, x, y, nodes = keys.take(order), x.take(order), y.take(order), nodes.take(order)
    places = np.arange(len(keys))
    keys = np.append(keys, np.iinfo(np.int64).max)

    # Each node walks east along its own band and along the next, until it is out of reach.
    one = np.concatenate([places, places])
    other = np.concatenate([places + 1, keys.searchsorted(keys[:-1] + (band - reach))])
    limits = np.concatenate([keys[:-1] + reach, keys[:-1] + (band + reach)])
    ones, others = [], []
    while len(one):
        near = np.flatnonzero(keys.take(other) < limits)
        one, other, limits = one.take(near), other.take(near), limits.take(near)
        ones.append(one)
        others.append(other)
        other = other + 1
    one, other = np.concatenate(ones), np.concatenate(others)
    across, down = (x.take(one) - x.take(other)).astype(float), (y.take(one) - y.take(other)).astype(float)
    pairs = _Pairs(nodes.take(one), nodes.take(other), across * across + down * down)
    return pairs.take(np.flatnonzero((pairs.squared < reach**2) & (pairs.one != pairs.other)))


def _contest(pairs: _Pairs, strengths: Ints) -> tuple[Ints, Ints]:
    """The nodes that yield to a stronger neighbour that stays, and the nearest such, in ascending order."""
    low, high = np.minimum(pairs.one, pairs.other), np.maximum(pairs.one, pairs.other)
    strong = low + (high - low) * (strengths.take(high) > strengths.take(low))
    weak = low + high - strong
    yields = np.zeros(len(strengths), bool)
    above, below = strong, weak
    while len(above):
        threatened = np.zeros(len(strengths), bool)
        threatened[below] = True
        yields[below.compress(~threatened.take(above))] = True
        open_ = np.flatnonzero(~(yields.take(above) | yields.take(below)))
        above, below = above.take(open_), below.take(open_)

    weak_yields = yields.take(weak)
    offers = np.flatnonzero(weak_yields != yields.take(strong))
    strong, weak = strong.take(offers), weak.take(offers)
    children = strong + (weak - strong) * weak_yields.take(offers)
    parents = strong + weak - children
    # A distance and a node packed in one number let a single minimum choose the nearest parent.
    nearest = np.full(len(strengths), np.iinfo(np.int64).max)
    np.minimum.at(nearest, children, np.sqrt(pairs.squared.take(offers)).astype(np.int64) << 31 | parents)
    children = np.flatnonzero(yields)
    families = np.sort((nearest.take(children) & (2**31 - 1)) << 31 | children)
    return families & (2**31 - 1), families >> 31
