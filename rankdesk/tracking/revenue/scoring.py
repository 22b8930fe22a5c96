"""From views and revenue to scores, of which 1 is the market's average."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Self

import numpy as np

from strategies.base.arrays import Floats
from strategies.index.traffic import WINDOWS


@dataclass(frozen=True, eq=False)
class Totals:
    """All of a market's homes. `views` and `revenue` have a row for each window and a column for each."""

    home_ids: list[str]
    views: Floats
    revenue: Floats

    @classmethod
    def of(cls, home_ids: list[str], rows: Iterable[Sequence[Any]]) -> Self:
        """Each row is a different id, its views in each window, then its revenue in each.

        Ids that are not among the homes are ignored. A total that refunds take below 0 counts as 0.
        """
        found, nothing = {row[0]: row[1:] for row in rows}, (0,) * 2 * len(WINDOWS)
        found.pop("(not set)", None)
        sums = np.array([found.get(home_id, nothing) for home_id in home_ids], np.float64)
        views, revenue = np.maximum(sums, 0).T.reshape(2, len(WINDOWS), len(home_ids))
        return cls(home_ids, views, revenue)


def first_days(as_of: date) -> list[date]:
    """The first day of each window. They all end on the day before `as_of`."""
    return [as_of - timedelta(days) for days in WINDOWS]


def scores_of(views: Floats, revenue: Floats) -> Floats:
    """One window's scores: each home's revenue per view, drawn towards the market's and divided by it.

    They are all neutral unless some home has both views and revenue, since revenue is often reported late.
    """
    is_seen = views > 0
    if not has_revenue(views, revenue):
        return np.ones(len(views))
    median, usual = np.median(views[is_seen]), revenue[is_seen].sum() / views[is_seen].sum()
    return (median + revenue / usual) / (median + views)


def has_revenue(views: Floats, revenue: Floats) -> bool:
    """Whether the market's revenue per view in one window is above 0."""
    return bool(revenue[views > 0].any())
