"""Similar homes nearby: the fair thing to compare a home with."""

import numpy as np

from strategies.arrays import Floats, Ints
from strategies.catalog import Catalog
from strategies.geo import EARTH_RADIUS_MILES
from strategies.markets import Market

NEIGHBOURS = 12
FEWEST = 5
FURTHEST_MILES = 5
SIZE_BANDS = (2, 4, 6, 9)  # the most that each band but the last sleeps
MONTHLY_NIGHTS = 28


def similar_homes(catalog: Catalog, market: Market, rows: Ints, among: Ints | None = None) -> Ints:
    """For each of `rows`, the rows of its 12 nearest similar homes within 5 miles, padded with -1.

    Similar homes are active, in the same size band (or, where size is unknown, of the same type), and let
    by the night or by the month alike. They come from `among`, else from the whole market.
    """
    from scipy.spatial import KDTree

    homes = catalog.homes
    pool = homes.rows_in_market(market.id) if among is None else among
    pool = pool[homes["active"][pool]]
    kinds = _kinds(catalog, np.concatenate([rows, pool]))
    wanted, offered = kinds[: len(rows)], kinds[len(rows) :]
    found = np.full((len(rows), NEIGHBOURS), -1)

    def miles(some: Ints) -> Floats:
        return np.column_stack([axis[some] for axis in homes.vectors]) * EARTH_RADIUS_MILES

    for kind in np.intersect1d(wanted, offered):
        own, peers = rows[wanted == kind], pool[offered == kind]
        _, places = KDTree(miles(peers)).query(
            miles(own), NEIGHBOURS + 1, distance_upper_bound=FURTHEST_MILES
        )
        near = np.append(peers, -1)[places]
        itself_last = np.argsort(near == own[:, None], axis=1, kind="stable")
        found[wanted == kind] = np.take_along_axis(near, itself_last[:, :NEIGHBOURS], axis=1)
    return found


def usual_among(values: Floats, similar: Ints) -> Floats:
    """The median of one of the catalog's columns over each set of similar homes; NaN if under 5 have it."""
    table = np.append(values, np.nan)[similar]
    enough = (~np.isnan(table)).sum(axis=1) >= FEWEST
    medians = np.full(len(similar), np.nan)
    medians[enough] = np.nanmedian(table[enough], axis=1)
    return medians


def _kinds(catalog: Catalog, rows: Ints) -> Ints:
    homes = catalog.homes
    capacity = homes["capacity"][rows]
    sizes = np.searchsorted(SIZE_BANDS, capacity)
    unknown = np.isnan(capacity)
    types: dict[str | None, int] = {}
    sizes[unknown] = [-1 - types.setdefault(name, len(types)) for name in homes["home_type"][rows[unknown]]]
    return sizes * 2 + (homes["min_nights"][rows] >= MONTHLY_NIGHTS)
