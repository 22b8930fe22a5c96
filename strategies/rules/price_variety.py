"""The price variety rule: keeps one price band from filling the top of a search."""

from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Floats, Ints
from strategies.base.budget import report_cache_miss
from strategies.index.homes import Homes
from strategies.rules.base import Head, Moving, OpenSearchNeeds
from strategies.rules.variety import MAX_RULE_DEPTH, VarietyRule

NO_BAND = -1


class PriceVarietyRule(Moving):
    """If the top homes all share one quarter of the market's prices, the best of another joins them."""

    model_config = ConfigDict(title="Price variety")

    kind: Literal["price_variety"] = "price_variety"
    top: int = Field(10, ge=2, le=MAX_RULE_DEPTH, title="Homes at the top")

    @property
    def summary(self) -> str:
        return (
            f"If the top {self.top} all share one price band, "
            f"the best home of another band takes place {self.top}."
        )

    @property
    def depth(self) -> int:
        return self.top

    @property
    def reads(self) -> tuple[str, ...]:
        return ("price",)

    @property
    def opensearch_needs(self) -> OpenSearchNeeds:
        return OpenSearchNeeds(extremes_of="price")

    def moved(self, head: Head) -> Ints | None:
        homes, order, last = head.homes, head.indexes, self.top - 1
        edges = quartiles(homes.catalog.homes, homes.search.market.id)
        if head.total <= self.top or not len(edges):
            return order
        prices = homes.values("price")
        bands = price_bands(edges, prices.take(order))
        if bands[0] == NO_BAND or (bands[: self.top] != bands[0]).any():
            return order
        others = (bands != bands[0]) & (bands != NO_BAND)
        for rule in head.rules:
            if isinstance(rule, VarietyRule):
                others &= rule.admits(head, last)
        if others.any():
            best = int(others.argmax())
            return np.insert(np.delete(order, best), last, order[best])
        # A longer head can help only if the results span several bands.
        extremes = price_bands(edges, np.array([np.nanmin(prices), np.nanmax(prices)]))
        return order if head.is_whole or extremes[0] == extremes[1] else None


def price_bands(edges: Floats, prices: Floats) -> Ints:
    """Return each price's band, or `NO_BAND` if it is unknown. An edge belongs to the band below it."""
    return np.where(np.isnan(prices), NO_BAND, edges.searchsorted(prices))


def quartiles_cache(homes: Homes) -> dict[int, Floats]:
    """Return the cache of `quartiles` by market id. Fill it first if `homes` is only part of a market."""
    return homes.derived("price quartiles", ["price", "market", "active"], dict)


def quartiles(homes: Homes, market_id: int) -> Floats:
    """Return the three quartiles of the prices of a market's active homes, or none if they have no price."""
    cache = quartiles_cache(homes)
    if market_id not in cache:
        report_cache_miss("price quartiles")
        prices = homes["price"].take(homes.active_in_market(market_id))
        prices = prices[~np.isnan(prices)]
        cache[market_id] = np.percentile(prices, [25, 50, 75]) if len(prices) else prices
    return cache[market_id]
