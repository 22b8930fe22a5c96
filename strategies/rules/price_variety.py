from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, Ints
from strategies.base.budget import before_building
from strategies.index.homes import Homes
from strategies.rules.base import Head, Moving
from strategies.rules.variety import DEEPEST, VarietyRule

NO_BAND = -1


class PriceVarietyRule(Moving):
    """If the top homes all share one quarter of the market's prices, the best of another joins them."""

    model_config = ConfigDict(title="Price variety")

    kind: Literal["price_variety"] = "price_variety"
    top: int = Field(10, ge=2, le=DEEPEST, title="Homes at the top")

    @property
    def summary(self) -> str:
        return (
            f"If the top {self.top} all share one price band, "
            f"the best home of another band takes place {self.top}."
        )

    @property
    def depth(self) -> int:
        return self.top

    def moved(self, head: Head) -> Ints | None:
        homes, places, last = head.homes, head.places, self.top - 1
        edges = quartiles(homes.catalog.homes, homes.search.market.id)
        if head.total <= self.top or not len(edges):
            return places
        prices = homes.values("price")
        bands = price_bands(edges, prices.take(places))
        if bands[0] == NO_BAND or (bands[: self.top] != bands[0]).any():
            return places
        others = (bands != bands[0]) & (bands != NO_BAND)
        for rule in head.rules:
            if isinstance(rule, VarietyRule):
                others &= rule.admits(head, last)
        if others.any():
            best = int(others.argmax())
            return np.insert(np.delete(places, best), last, places[best])
        extremes = price_bands(edges, np.array([np.nanmin(prices), np.nanmax(prices)]))
        return places if head.is_whole or extremes[0] == extremes[1] else None


def price_bands(edges: Floats, prices: Floats) -> Ints:
    """An edge belongs to the band below it."""
    return np.where(np.isnan(prices), NO_BAND, edges.searchsorted(prices))


def known_quartiles(homes: Homes) -> dict[int, Floats]:
    """By market. Whoever holds only some of a market's homes puts the whole market's here."""
    return homes.derived("price quartiles", ["price", "market", "active"], dict)


def quartiles(homes: Homes, market_id: int) -> Floats:
    """Of the prices of a market's active homes. Empty if they have none."""
    known = known_quartiles(homes)
    if market_id not in known:
        before_building("price quartiles")
        prices = homes["price"].take(homes.active_in_market(market_id))
        prices = prices[~np.isnan(prices)]
        known[market_id] = np.percentile(prices, [25, 50, 75]) if len(prices) else prices
    return known[market_id]
