"""The catalog: everything that a search reads, as one immutable value."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import get_args

import numpy as np

from strategies.base.arrays import Column, Floats, Ints, Mask
from strategies.base.budget import costly_property
from strategies.base.fields import object_array
from strategies.base.geo import Point, unit_vector, unit_vectors
from strategies.base.markets import Market, Period
from strategies.index.calendar import NO_CALENDAR, NO_END, Calendar, CalendarBatch, PackedCalendar
from strategies.index.columns import AnyColumn
from strategies.index.homes import Homes, column_of
from strategies.index.learned.model import Learned
from strategies.index.priorities import DatedPriorities, Priority
from strategies.index.traffic import Traffic


@dataclass(frozen=True, eq=False)
class Catalog:
    """Markets, homes, calendars, dated priorities, models and traffic, held in memory for searching."""

    markets: Mapping[int, Market] = field(default_factory=dict)
    homes: Homes = field(default_factory=Homes.empty)
    calendar: Calendar = field(default_factory=Calendar)
    dated_priorities: DatedPriorities = field(default_factory=DatedPriorities)
    learned: Learned = field(default_factory=Learned)
    traffic: Mapping[int, Traffic] = field(default_factory=dict)  # of the markets that have revenue per view

    def with_changes(
        self,
        *,
        markets: Sequence[Market] | None = None,
        homes: Mapping[str, AnyColumn] | None = None,
        calendars: Mapping[str, PackedCalendar] | Iterable[CalendarBatch] | None = None,
        priorities: Mapping[str, Sequence[Priority]] | None = None,
    ) -> "Catalog":
        """Return a catalog with some parts changed, sharing the rest with this one.

        `markets` replaces all markets. `homes` updates or adds rows. `calendars` and `priorities` replace
        everything of the homes they name; a home's priorities are in the order they were set.
        """
        table, dated = self.homes.with_changes(homes) if homes else self.homes, self.dated_priorities
        if isinstance(calendars, Mapping):
            calendars = [CalendarBatch.of(calendars)] if calendars else []
        if priorities:
            _require_rows(table, list(priorities))
            base_priorities = [
                next((entry.score for entry in reversed(entries) if not entry.is_dated), None)
                for entries in priorities.values()
            ]
            table = table.with_changes(
                {"id": object_array(priorities), "priority": column_of("priority", base_priorities)}
            )
            dated = dated.with_changes(priorities)
        batches = ((table["slot"][_require_rows(table, batch.home_ids)], batch) for batch in calendars or ())
        return replace(
            self,
            markets=self.markets if markets is None else {market.id: market for market in markets},
            homes=table,
            calendar=self.calendar.with_changes(len(table), batches),
            dated_priorities=dated,
        )

    @costly_property
    def dated_rows(self) -> Ints:
        """The home's row for each dated priority."""
        return self.homes.rows_of(self.dated_priorities.home_ids)

    @costly_property
    def dated_by_row(self) -> tuple[Ints, Ints]:
        """The dated priorities' home rows, ascending, and the index of each priority.

        Those of one home are in the order they were set.
        """
        entries = self.dated_rows.argsort(kind="stable")
        return self.dated_rows.take(entries), entries

    @cached_property
    def markets_by_currency(self) -> dict[str, frozenset[int]]:
        markets = self.markets.values()
        return {
            currency: frozenset(market.id for market in markets if market.currency == currency)
            for currency in {market.currency for market in markets}
        }

    @cached_property
    def _foreign_markets(self) -> dict[str, Mask]:
        ids = np.arange(max(self.markets, default=0) + 1)
        return {currency: ~np.isin(ids, list(own)) for currency, own in self.markets_by_currency.items()}

    def foreign_markets(self, currency: str) -> Mask | None:
        """Mark, by id, the markets that have another currency. None if there are none."""
        return self._foreign_markets[currency] if len(self.markets_by_currency) > 1 else None

    @cached_property
    def price_terms_by_market(self) -> tuple[float | Floats, float | Floats]:
        """By market id, the smallest units in one unit of its currency, and 1 plus its service fee."""
        markets = self.markets.items()
        return (
            _one_or_by_id({number: 10.0**market.currency_decimals for number, market in markets}),
            _one_or_by_id({number: 1 + market.service_fee / 100 for number, market in markets}),
        )

    @cached_property
    def _rpv_expiries(self) -> tuple[list[datetime], list[int], dict[int, frozenset[int]]]:
        ends = sorted((market.rpv_until, market.id) for market in self.markets.values() if market.rpv_until)
        return [end for end, _ in ends], [market for _, market in ends], {}

    def markets_with_expired_rpv(self, now: datetime) -> frozenset[int]:
        """Return the ids of the markets whose revenue per view is too old to count."""
        ends, markets, cached = self._rpv_expiries
        if (lapsed := bisect_right(ends, now)) not in cached:
            cached[lapsed] = frozenset(markets[:lapsed])
        return cached[lapsed]

    @cached_property
    def markets_not_letting_by(self) -> dict[Period, list[int]]:
        """For each pricing period, the ids of the markets that use another."""
        markets = self.markets.values()
        return {
            period: [market.id for market in markets if market.lets_by != period]
            for period in get_args(Period)
        }

    @cached_property
    def markets_needing_calendar(self) -> list[int]:
        return [market.id for market in self.markets.values() if market.needs_calendar]

    def lacks_calendar(self, rows: Ints, slots: Ints | None = None) -> Mask:
        """Mark the homes that have no calendar where their market requires one. `slots` saves a lookup."""
        slots = self.homes["slot"].take(rows) if slots is None else slots
        lacking: Mask = self.calendar.first_night.take(slots) == NO_CALENDAR
        if len(self.markets_needing_calendar) < len(self.markets) and len(missing := lacking.nonzero()[0]):
            is_needed = np.zeros(max(self.markets) + 1, bool)
            is_needed[self.markets_needing_calendar] = True
            lacking[missing] = is_needed.take(self.homes["market"].take(rows.take(missing)))
        return lacking

    def bookable_nights(self, rows: Ints) -> tuple[Column, Column]:
        """Return the first and last night that each home's calendar covers, blocked or not.

        For a home that offers no night, the last is before the first.
        """
        slots = self.homes["slot"].take(rows)
        first = np.where(self.lacks_calendar(rows, slots), NO_END, self.calendar.first_covered(slots))
        return first, np.where(first == NO_END, NO_CALENDAR, self.calendar.last_night.take(slots))

    def market_of(self, row: int) -> Market:
        return self.markets[int(self.homes["market"][row])]

    @cached_property
    def _market_centres(self) -> tuple[list[Market], Floats]:
        markets = list(self.markets.values())
        return markets, np.column_stack(
            unit_vectors(*np.array([market.centre for market in markets], np.float64).T)
        )

    def market_closeness(self, point: Point) -> Floats:
        """Return for each market the cosine of the angle from its centre to `point`: higher is nearer."""
        return self._market_centres[1].dot(unit_vector(point))

    def nearest_market(self, point: Point) -> Market:
        return self._market_centres[0][self.market_closeness(point).argmax()]


def _one_or_by_id(values: dict[int, float]) -> float | Floats:
    """Return the value that all ids share, or else an array that is indexed by id."""
    if len(set(values.values())) == 1:
        return next(iter(values.values()))
    by_id = np.ones(max(values, default=0) + 1)
    by_id[list(values)] = list(values.values())
    return by_id


def _require_rows(homes: Homes, ids: list[str] | Column) -> Ints:
    """Return the row of each id, and raise `KeyError` for an unknown one."""
    rows = homes.rows_of(ids)
    if (rows < 0).any():
        raise KeyError(ids[int(rows.argmin())])
    return rows
