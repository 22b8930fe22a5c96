"""Homes' click and booking rates, smoothed towards those of similar homes nearby to handle cold starts."""

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.base.geo import KM_PER_MILE
from strategies.candidates import Candidates
from strategies.features.cache import cached_per_market, cached_per_row
from strategies.features.prices import comparable_prices, own_prices
from strategies.features.similar import SIMILARITY_COLUMNS, Peers, similarity_kinds
from strategies.rules.price_variety import NO_BAND, price_bands, quartiles

NEAR_MILES = 1 / KM_PER_MILE
# The prior's weight: a home's own history counts half at this many expected clicks, and bookings.
PRIOR_WEIGHTS = np.array([10.0, 3.0])
BANDS = np.arange(NO_BAND, 4)  # a price's quartile, or none
COLUMNS = (*SIMILARITY_COLUMNS, "price")
# `active` matters only through the edges of the price bands, which seldom move and are checked separately.
CACHE_COLUMNS = tuple(name for name in COLUMNS if name != "active")


def engagement_rates(homes: Candidates) -> Floats:
    """Return two columns, clicks and bookings over expected: 1 is the average home in the same positions.

    The prior comes from the 12 nearest homes with a history that share the size band and price band: those
    within 1 km, or else within the first of 2, 4, 8 km and so on to hold one. With none, the prior is 1. A
    column is NaN where the market has had no such event. With dates, a home borrows from the band that its
    price for those dates puts it in.
    """
    catalog, table, market = homes.catalog, homes.catalog.homes, homes.search.market
    engagement = catalog.learned.engagement_in(market.id)
    edges = quartiles(table, market.id)
    version = engagement, catalog.markets_by_currency[market.currency], edges.tolist()

    def kinds(rows: Ints, bands: Ints | None = None) -> Ints:
        bands = price_bands(edges, own_prices(homes, rows)) if bands is None else bands
        return similarity_kinds(table, rows) * len(BANDS) + bands

    def history() -> tuple[Floats, Peers]:
        rows = table.rows_of(engagement.home_ids)
        counts = np.zeros((len(table) + 1, 4))  # the last row stands for no home
        counts[rows[rows >= 0]] = engagement.counts[rows >= 0]
        return counts, Peers(table, rows[rows >= 0], kinds(rows[rows >= 0]))

    def rates(rows: Ints, bands: Ints | None = None) -> Floats:
        counts, peers = cached_per_market(table, ("history", market.id), version, CACHE_COLUMNS, history)
        neighbours, miles = peers.nearest(table, rows, kinds(rows, bands))
        radius = NEAR_MILES * 2 ** np.ceil(np.log2(np.maximum(miles[:, :1] / NEAR_MILES, 1)))
        neighbour_counts = counts[np.where(miles <= radius, neighbours, -1)].sum(axis=1)
        rates = _smoothed_rates(counts[rows], _smoothed_rates(neighbour_counts, 1.0))
        return np.where(engagement.counts[:, :2].any(axis=0), rates, np.nan)

    def rates_by_band(rows: Ints) -> Floats:
        return rates(rows.repeat(len(BANDS)), np.tile(BANDS, len(rows))).reshape(len(rows), len(BANDS), 2)

    if not len(engagement.counts):
        return np.full((len(homes), 2), np.nan)
    if homes.has_own_prices:
        return cached_per_row(
            table, ("engagement", market.id), version, CACHE_COLUMNS, homes.rows, rates, (2,)
        )
    key, shape = ("engagement by band", market.id), (len(BANDS), 2)
    by_band = cached_per_row(table, key, version, CACHE_COLUMNS, homes.rows, rates_by_band, shape)
    return by_band[np.arange(len(homes)), price_bands(edges, comparable_prices(homes)) - NO_BAND]


def _smoothed_rates(counts: Floats, prior: Floats | float) -> Floats:
    return (counts[:, :2] + PRIOR_WEIGHTS * prior) / (counts[:, 2:] + PRIOR_WEIGHTS)
