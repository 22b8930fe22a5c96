"""The views and revenue behind a market's revenue-per-view (RPV) scores."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.index.homes import RPV_DAYS, Homes

RPV_COLUMNS, RPV_WINDOWS = tuple(RPV_DAYS), tuple(RPV_DAYS.values())
LONGEST_WINDOW_DAYS = RPV_WINDOWS[-1]
RPV_LIFETIME = timedelta(days=2)  # from a refresh until its scores go neutral


@dataclass(frozen=True, eq=False)
class Traffic:
    """A market's views and revenue in the 30 days before `as_of`. Homes not in `slots` had none."""

    revision: int
    source: str
    as_of: date
    refreshed_at: datetime
    slots: Ints
    views: Floats
    revenue: Floats

    def views_and_revenue(self, homes: Homes, rows: Ints) -> tuple[Floats, Floats]:
        """Return the views and the revenue of some homes."""
        by_slot = np.zeros((2, len(homes)))
        by_slot[:, self.slots] = self.views, self.revenue
        views, revenue = by_slot[:, homes["slot"][rows]]
        return views, revenue
