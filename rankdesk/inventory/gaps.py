"""A market's gaps between bookings, as figures, as records and as CSV."""

import csv
import io
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np

from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.core.spreadsheets import escape_formula, format_cell_number
from strategies.base.arrays import day_number
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, long_date
from strategies.booking.gaps import DAYS_AHEAD, Gaps, find_gaps
from strategies.index.catalog import Catalog

MAX_DAYS = 365
RECORD_FIELDS = (
    *("home_id", "name", "owner_id", "check_in", "check_out", "nights", "value"),
    *("unsellable_because", "min_nights", "selling_minimum"),
)


@dataclass(frozen=True)
class GapTotals:
    """How many gaps there are, in how many homes, and their nights. `value` omits the `unpriced` gaps."""

    gaps: int
    homes: int
    nights: int
    value: float
    unpriced: int

    @classmethod
    def of(cls, gaps: Gaps) -> "GapTotals":
        value, unpriced = round(float(np.nansum(gaps.values)), 3), int(np.isnan(gaps.values).sum())
        return cls(len(gaps), len(np.unique(gaps.rows)), int(gaps.nights.sum()), value, unpriced)


@dataclass(frozen=True, eq=False)
class MarketGaps:
    """The gaps of a market's active homes in the `days` nights from `today`, the soonest first."""

    catalog: Catalog
    market: Market
    today: date
    days: int
    all: Gaps

    @property
    def unsellable(self) -> Gaps:
        return self.all.take(self.all.is_unsellable)

    @property
    def period(self) -> str:
        return f"from {long_date(self.today)} to {long_date(self.today + timedelta(self.days - 1))}"

    @property
    def summary(self) -> str:
        """The answer in a sentence, such as "12 of 80 gaps cannot be booked: 19 nights, worth $3,100"."""
        if not len(self.all):
            return f"No home has a gap between bookings {self.period}"
        lost, gaps = GapTotals.of(self.unsellable), count_noun(len(self.all), "gap")
        if not lost.gaps:
            return f"{gaps} between bookings, and none that a home's rules make unsellable"
        worth = f", worth {'at least ' if lost.unpriced else ''}{self.market.format_money(round(lost.value))}"
        nights = count_noun(lost.nights, "night") + (worth if lost.value else "")
        return f"{lost.gaps:,} of {gaps} between bookings cannot be booked: {nights}"

    def records(self, gaps: Gaps) -> list[dict[str, Any]]:
        """Return some of these gaps with their homes, each as a dict of `RECORD_FIELDS`."""
        homes = (self.catalog.homes[name].take(gaps.rows) for name in ("id", "name", "owner_id"))
        return [
            dict(zip(RECORD_FIELDS, (*home, *gap[1:]), strict=True))
            for gap, *home in zip(gaps, *homes, strict=True)
        ]

    def as_csv(self, gaps: Gaps) -> str:
        output = io.StringIO()
        writer = csv.writer(output)
        writer.writerow(RECORD_FIELDS)
        writer.writerows(map(_csv_cell, record.values()) for record in self.records(gaps))
        return output.getvalue()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, float):
        return format_cell_number(value)
    return escape_formula(value) if isinstance(value, str) else value


def market_gaps(
    catalog: Catalog, actor: Actor, market: Market, today: date, days: int = DAYS_AHEAD
) -> MarketGaps:
    """Find the gaps of a market's active homes."""
    actor.require(Right.SEE_INSIDE)
    if market.is_monthly:
        raise RankdeskError(f"{market.name} lets by the month, so its homes have no gaps between stays.")
    if not 1 <= days <= MAX_DAYS:
        raise RankdeskError(f"Gaps are found 1 to {MAX_DAYS} days ahead, not {days:,}.")
    gaps = find_gaps(catalog, catalog.homes.active_in_market(market.id), day_number(today), days)
    order = np.lexsort([catalog.homes.id_order.take(gaps.rows), gaps.starts])
    return MarketGaps(catalog, market, today, days, gaps.take(order))
