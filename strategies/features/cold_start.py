"""How much guests take to a home. One with little history borrows from similar homes nearby."""

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.base.geo import KM_PER_MILE
from strategies.candidates import Candidates
from strategies.features.cache import kept, remembered
from strategies.features.similar import LIKENESS, Peers, kinds_of
from strategies.rules.price_variety import price_bands, quartiles
from strategies.values import values_of

NEAR_MILES = 1 / KM_PER_MILE
# A home's own history counts half once an average home would have had so many clicks, and bookings, from it.
HALF_SURE = np.array([10.0, 3.0])
COLUMNS = (*LIKENESS, "price")
# Which homes are active counts only through the edges of the price bands, and those seldom move.
BESIDE_THE_EDGES = tuple(name for name in COLUMNS if name != "active")


def engagement_rates(homes: Candidates) -> Floats:
    """Two columns, for clicks and bookings: 1 is what the average home gets in the same positions.

    The homes lent from are the 12 nearest with a history that share the size band and price band: those
    within 1 km, or else within the first of 2, 4, 8 km and so on to hold one. With none, it starts at 1.
    A column is NaN where the market has had no such deed.
    """
    catalog, table, market = homes.catalog, homes.catalog.homes, homes.search.market
    engagement = catalog.learned.engagement_in(market.id)
    edges = quartiles(table, market.id)
    stamp = engagement, catalog.markets_by_currency[market.currency], edges.tolist()

    def kinds(rows: Ints) -> Ints:
        prices = values_of(catalog, "price", market.currency).take(rows)
        return kinds_of(table, rows) * 5 + price_bands(edges, prices)

    def history() -> tuple[Floats, Peers]:
        rows = table.rows_of(engagement.home_ids)
        counts = np.zeros((len(table) + 1, 4))  # the last row stands for no home
        counts[rows[rows >= 0]] = engagement.counts[rows >= 0]
        return counts, Peers(table, rows[rows >= 0], kinds(rows[rows >= 0]))

    def rates(rows: Ints) -> Floats:
        counts, peers = kept(table, ("history", market.id), stamp, BESIDE_THE_EDGES, history)
        near, miles = peers.nearest(table, rows, kinds(rows))
        reach = NEAR_MILES * 2 ** np.ceil(np.log2(np.maximum(miles[:, :1] / NEAR_MILES, 1)))
        lent = counts[np.where(miles <= reach, near, -1)].sum(axis=1)
        rates = _blended(counts[rows], _blended(lent, 1.0))
        return np.where(engagement.counts[:, :2].any(axis=0), rates, np.nan)

    if not len(engagement.counts):
        return np.full((len(homes), 2), np.nan)
    return remembered(table, ("engagement", market.id), stamp, BESIDE_THE_EDGES, homes.rows, rates, (2,))


def _blended(counts: Floats, start: Floats | float) -> Floats:
    return (counts[:, :2] + HALF_SURE * start) / (counts[:, 2:] + HALF_SURE)
