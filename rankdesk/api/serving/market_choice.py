"""Guesses which markets a guest means when they name none."""

import numpy as np

from strategies.base.arrays import Column, Ints
from strategies.base.geo import Point
from strategies.base.taste import Taste
from strategies.index.catalog import Catalog


def market_sizes(catalog: Catalog) -> Column:
    """Count the active homes of each market, in an array indexed by its id."""
    homes, size = catalog.homes, max(catalog.markets) + 1
    return homes.derived(
        ("market sizes", size),
        ["market", "active"],
        lambda: np.bincount(homes["market"], homes["active"], size),
    )


def likeliest_markets(catalog: Catalog, position: Point | None, taste: Taste | None) -> Ints:
    """Order all markets' ids: by distance from `position`, else by the member's interest, then by size."""
    ids = np.fromiter(catalog.markets, np.int64)
    if position:
        return ids.take((-catalog.market_closeness(position)).argsort())
    homes, sizes = catalog.homes, market_sizes(catalog)
    keys = [ids, -sizes.take(ids)]
    if taste:
        rows = homes.rows_of(taste.home_ids)
        markets, interests = homes["market"].take(rows[rows >= 0]), np.array(taste.interests)[rows >= 0]
        keys.append(-np.bincount(markets, interests, len(sizes)).take(ids))
    return ids.take(np.lexsort(keys))
