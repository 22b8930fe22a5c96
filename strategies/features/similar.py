"""Finding each home's nearest similar homes, which are the fair baseline to compare it with."""

from typing import Any

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.base.geo import EARTH_RADIUS_MILES
from strategies.base.markets import Market
from strategies.index.catalog import Catalog
from strategies.index.homes import Homes
from strategies.index.text import text_hashes

NEIGHBOURS = 12
MIN_SIMILAR_HOMES = 5
MAX_SIMILAR_MILES = 5
SIZE_BANDS = (2, 4, 6, 9)  # the most that each band but the last sleeps
MONTHLY_NIGHTS = 28

# The columns that decide which homes are similar.
SIMILARITY_COLUMNS = ("market", "active", "capacity", "home_type", "min_nights")


class Peers:
    """A nearest-neighbour index of some homes, with a k-d tree for each kind. Valid until a row moves."""

    def __init__(self, homes: Homes, rows: Ints, kinds: Ints) -> None:
        by_id = homes.id_order.take(rows).argsort()  # so that the order of stored rows settles no tie
        self._rows, self._kinds = rows.take(by_id), kinds.take(by_id)
        self._trees: dict[int, tuple[Ints, Any]] = {}

    def nearest(self, homes: Homes, rows: Ints, kinds: Ints, within: float = np.inf) -> tuple[Ints, Floats]:
        """Return each row's 12 nearest other homes of its kind, padded with -1, and the miles to each."""
        from scipy.spatial import KDTree

        neighbours, miles = np.full((len(rows), NEIGHBOURS), -1), np.full((len(rows), NEIGHBOURS), np.inf)
        for kind in np.unique(kinds).tolist():
            if kind not in self._trees:
                peers = self._rows[self._kinds == kind]
                self._trees[kind] = np.append(peers, -1), KDTree(_points_in_miles(homes, peers))
            (peers, tree), query_rows = self._trees[kind], rows[kinds == kind]
            distances, indexes = tree.query(
                _points_in_miles(homes, query_rows), NEIGHBOURS + 1, distance_upper_bound=within
            )
            near = peers[indexes]
            others = np.argsort(near == query_rows[:, None], axis=1, kind="stable")[:, :NEIGHBOURS]
            neighbours[kinds == kind] = np.take_along_axis(near, others, axis=1)
            miles[kinds == kind] = np.take_along_axis(distances, others, axis=1)
        return neighbours, miles


def _points_in_miles(homes: Homes, rows: Ints) -> Floats:
    return np.column_stack([axis[rows] for axis in homes.vectors]) * EARTH_RADIUS_MILES


def similar_homes(catalog: Catalog, market: Market, rows: Ints, among: Ints | None = None) -> Ints:
    """Return the rows of each home's 12 nearest similar homes within 5 miles, padded with -1.

    Similar homes are active and of one kind. They come from `among`, else from the whole market.
    """
    homes = catalog.homes

    def peers_in(pool: Ints) -> Peers:
        active = pool[homes["active"][pool]]
        return Peers(homes, active, similarity_kinds(homes, active))

    if among is None:
        peers = homes.derived_per_market(
            "peers", SIMILARITY_COLUMNS, market.id, lambda: peers_in(homes.rows_in_market(market.id))
        )
    else:
        peers = peers_in(among)
    return peers.nearest(homes, rows, similarity_kinds(homes, rows), MAX_SIMILAR_MILES)[0]


def median_among(values: Floats, similar: Ints) -> Floats:
    """Return the median of a catalog column over each set of similar homes; NaN if under 5 have a value."""
    return median_over(values[similar], similar)


def median_over(table: Floats, similar: Ints) -> Floats:
    """Return medians as `median_among` does, from a table that has a value for each entry of `similar`."""
    table = np.sort(np.where(similar < 0, np.nan, table), axis=1)
    counts, indexes = (~np.isnan(table)).sum(axis=1), np.arange(len(table))
    return np.where(
        counts >= MIN_SIMILAR_HOMES,
        (table[indexes, (counts - 1) // 2] + table[indexes, counts // 2]) / 2,
        np.nan,
    )


def similarity_kinds(homes: Homes, rows: Ints) -> Ints:
    """Return a code that homes share if they match in size band and in being let by the month or not.

    Where the size is unknown, the home's type takes its place.
    """
    capacity = homes["capacity"][rows]
    sizes = np.searchsorted(SIZE_BANDS, capacity)
    unknown = np.isnan(capacity)
    if unknown.any():
        sizes[unknown] = -1 - text_hashes(homes, "home_type", rows[unknown])
    return sizes * 2 + (homes["min_nights"][rows] >= MONTHLY_NIGHTS)
