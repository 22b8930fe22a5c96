"""What is usual in a market, which simulated guests measure each home against."""

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.base.markets import NIGHTS_PER_MONTH, Market
from strategies.base.stays import Stay
from strategies.booking.prices import quote
from strategies.index.catalog import Catalog
from strategies.index.nights import NIGHTS_PER_WORD

MIN_PRICES = 5
TENANCY_MONTHS = 6


def with_mean_rates(catalog: Catalog, market: Market) -> Catalog:
    """Give each of a market's homes that has nightly rates, but no price of its own, their mean as one."""
    homes, rates = catalog.homes, catalog.calendar.prices
    rows = homes.active_in_market(market.id)
    rows = rows[np.isnan(homes["price"][rows])]
    if market.is_monthly or not (rates.blocks and len(rows)):
        return catalog
    start, stop = min(rates.blocks) * NIGHTS_PER_WORD, (max(rates.blocks) + 1) * NIGHTS_PER_WORD
    priced = rates.between(homes["slot"][rows], start, stop)
    if priced is None or not (has_rates := priced[1] > 0).any():
        return catalog
    means = (priced[0][has_rates] / priced[1][has_rates]).round(market.currency_decimals)
    return catalog.with_changes(homes={"id": homes["id"][rows[has_rates]], "price": means})


class MarketNorms:
    """The median prices, rating and minimum stay of a market's active homes, one of which needs a price."""

    def __init__(self, catalog: Catalog, market: Market) -> None:
        homes, rows = catalog.homes, catalog.homes.active_in_market(market.id)
        self._catalog, self._priced = catalog, rows[homes["price"][rows] > 0]
        self._medians: dict[tuple[int | None, Stay | None], float] = {}
        ratings = homes["rating"][rows]
        self.ratings: Floats = ratings[~np.isnan(ratings)]
        self.rating = float(np.median(self.ratings)) if len(self.ratings) else np.nan
        shortest = TENANCY_MONTHS * NIGHTS_PER_MONTH if market.is_monthly else 1
        self.shortest_stay = int(np.median(np.fmax(homes["min_nights"][rows], shortest)))

    def median_price_for(self, party: int | None, stay: Stay | None = None) -> float:
        """Return the median price of homes that sleep the party and at most two more.

        With no party size, or too few such homes, it is the median of all homes. With a stay, a price is its
        total for that party over its nights.
        """
        if (median := self._medians.get((party, stay))) is None:
            sizes = self._catalog.homes["capacity"].take(self._priced)
            fitting = self._priced[(sizes >= party) & (sizes <= party + 2)] if party else self._priced
            rows = fitting if len(fitting) >= MIN_PRICES else self._priced
            median = self._medians[party, stay] = float(np.median(self._prices(rows, party, stay)))
        return median

    def price_quantile(self, share: float, party: int | None, stay: Stay | None) -> float:
        """Return the price that this share of all homes are at or below, for a party and its stay."""
        return float(np.quantile(self._prices(self._priced, party, stay), share))

    def _prices(self, rows: Ints, party: int | None, stay: Stay | None) -> Floats:
        homes = self._catalog.homes
        if stay is None:
            return homes["price"].take(rows)
        return quote(self._catalog, rows, homes["slot"].take(rows), stay.start, stay.nights, party).per_night

    def reputation(self, reviews: Floats, ratings: Floats) -> tuple[Floats, Floats]:
        """Return powers of ten of reviews beyond 9, and half stars above the median rating.

        A missing rating counts as the median.
        """
        return np.log10(1 + np.fmax(reviews, 0)) - 1, np.nan_to_num(2 * (ratings - self.rating))
