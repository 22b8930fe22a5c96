"""Turn views and revenue into smoothed scores of revenue per view, where 1 is the market's average."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self

import numpy as np

from strategies.base.arrays import Floats
from strategies.index.traffic import RPV_WINDOWS


@dataclass(frozen=True, eq=False)
class Totals:
    """The views and revenue of all of a market's homes: a row for each window, and a column for each home."""

    home_ids: list[str]
    views: Floats
    revenue: Floats

    @classmethod
    def from_rows(cls, home_ids: list[str], rows: Iterable[Sequence[Any]]) -> Self:
        """Build totals from rows of a distinct id, its views in each window, then its revenue in each.

        Ids that are not among the homes are ignored. A total that refunds take below 0 counts as 0.
        """
        by_id, zeros = {row[0]: row[1:] for row in rows}, (0,) * 2 * len(RPV_WINDOWS)
        by_id.pop("(not set)", None)
        sums = np.array([by_id.get(home_id, zeros) for home_id in home_ids], np.float64)
        views, revenue = np.maximum(sums, 0).T.reshape(2, len(RPV_WINDOWS), len(home_ids))
        return cls(home_ids, views, revenue)


def window_starts(as_of: date) -> list[date]:
    """Return the first day of each window. They all end on the day before `as_of`."""
    return [as_of - timedelta(days) for days in RPV_WINDOWS]


def rpv_scores(views: Floats, revenue: Floats) -> Floats:
    """Score one window: each home's revenue per view, shrunk towards the market's and divided by it.

    This is a Bayesian average, whose prior weighs as much as the median views of the homes that were seen.
    All scores are neutral unless some home has both views and revenue, since revenue is often reported late.
    """
    is_seen = views > 0
    if not has_revenue(views, revenue):
        return np.ones(len(views))
    median_views, market_rpv = np.median(views[is_seen]), revenue[is_seen].sum() / views[is_seen].sum()
    return (median_views + revenue / market_rpv) / (median_views + views)


def has_revenue(views: Floats, revenue: Floats) -> bool:
    """Return whether the market's revenue per view in one window is above 0."""
    return bool(revenue[views > 0].any())
