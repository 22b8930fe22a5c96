"""Tell the homes that guests see and do not book from those that they hardly see."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from strategies.base.arrays import Floats, Mask
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.index.catalog import Catalog
from strategies.index.traffic import LONGEST_WINDOW_DAYS

MIN_VIEWS = 30  # with fewer, a lack of bookings means nothing
POOR_SCORE = 0.5  # of revenue per view, where the market's average is 1
UNSEEN_SHARE = 0.1  # a home with at most this share of the median views is unseen


@dataclass(frozen=True, eq=False)
class Exposure:
    """The views, revenue and revenue-per-view score of every home in the catalog, over 30 days.

    Views and revenue are NaN outside the market, and throughout if its scores are missing or have expired.
    `median_views` is over the homes that had any views.
    """

    market: Market
    views: Floats
    revenue: Floats
    score: Floats
    price: Floats
    median_views: float

    @property
    def is_passed_over(self) -> Mask:
        """Whether each home has at least the median views, yet earns little per view.

        A cheap home earns little however well it sells, so it must also sell few nights or months per view.
        """
        is_seen = self.views >= max(self.median_views, MIN_VIEWS)
        return is_seen & (self.score <= POOR_SCORE) & ~self._sells_well

    @property
    def _sells_well(self) -> Mask:
        sold = self.revenue / np.where(self.price > 0, self.price, np.nan)
        is_known = np.isfinite(sold)
        return sold * self.views[is_known].sum() > POOR_SCORE * sold[is_known].sum() * self.views

    @property
    def is_unseen(self) -> Mask:
        """Whether each home had hardly any views, and no revenue."""
        return (self.views <= UNSEEN_SHARE * self.median_views) & (self.revenue == 0)

    def describe(self, row: int) -> str:
        """Describe one home's views and revenue in a sentence, beside the median views."""
        views = count_noun(self.views[row], "view") if self.views[row] else "No views"
        if self.revenue[row]:
            views += f" and {self.market.format_money(round(self.revenue[row]))} of revenue"
        elif self.views[row]:
            views += " and no revenue"
        return (
            f"{views} in {LONGEST_WINDOW_DAYS} days; homes that are seen usually get "
            f"{count_noun(self.median_views, 'view')}."
        )


def exposure_of(catalog: Catalog, market: Market, now: datetime) -> Exposure:
    traffic = None if market.id in catalog.markets_with_expired_rpv(now) else catalog.traffic.get(market.id)
    views, revenue = np.full((2, len(catalog.homes)), np.nan)
    if traffic:
        rows = catalog.homes.rows_in_market(market.id)
        views[rows], revenue[rows] = traffic.views_and_revenue(catalog.homes, rows)
    seen = views[views > 0]
    median_views = float(np.median(seen)) if len(seen) else np.nan
    return Exposure(market, views, revenue, catalog.homes["rpv_30d"], catalog.homes["price"], median_views)
