"""Everything a search reads, as one immutable value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from strategies.arrays import Column, Ints
from strategies.calendar import Calendar, PackedCalendar
from strategies.fields import objects
from strategies.geo import Point, miles_to
from strategies.homes import Homes, column_of
from strategies.markets import Market
from strategies.priorities import DatedPriorities, Priority


@dataclass(frozen=True, eq=False)
class Catalog:
    markets: Mapping[int, Market] = field(default_factory=dict)
    homes: Homes = field(default_factory=Homes.empty)
    calendar: Calendar = field(default_factory=Calendar)
    dated: DatedPriorities = field(default_factory=DatedPriorities)

    def changed(
        self,
        *,
        markets: Sequence[Market] | None = None,
        homes: Mapping[str, Column] | None = None,
        calendars: Mapping[str, PackedCalendar] | None = None,
        priorities: Mapping[str, Sequence[Priority]] | None = None,
    ) -> "Catalog":
        """A catalog with some things changed, sharing the rest with this one.

        `markets` replaces all markets. `homes` updates or adds rows. `calendars` and `priorities` replace
        everything of the homes they name; a home's priorities are in the order they were set.
        """
        table, dated, calendars = (
            self.homes.changed(homes) if homes else self.homes,
            self.dated,
            calendars or {},
        )
        if priorities:
            _rows(table, list(priorities))
            standing = [
                next((one.score for one in reversed(own) if not one.is_dated), None)
                for own in priorities.values()
            ]
            table = table.changed({"id": objects(priorities), "priority": column_of("priority", standing)})
            dated = dated.changed(priorities)
        slots = table["slot"][_rows(table, list(calendars))]
        return Catalog(
            self.markets if markets is None else {market.id: market for market in markets},
            table,
            self.calendar.changed(len(table), slots, list(calendars.values())),
            dated,
        )

    @cached_property
    def dated_rows(self) -> Ints:
        """The home's row for each dated priority."""
        return self.homes.rows_of(self.dated.home_ids)

    @cached_property
    def markets_by_currency(self) -> dict[str, frozenset[int]]:
        markets = self.markets.values()
        return {
            currency: frozenset(market.id for market in markets if market.currency == currency)
            for currency in {market.currency for market in markets}
        }

    def market_of(self, row: int) -> Market:
        return self.markets[int(self.homes["market"][row])]

    def nearest_market(self, point: Point) -> Market:
        markets = list(self.markets.values())
        return markets[int(np.argmin(miles_to(point, [market.centre for market in markets])))]


def _rows(homes: Homes, ids: list[str]) -> Ints:
    rows = homes.rows_of(ids)
    if (rows < 0).any():
        raise KeyError(ids[int(rows.argmin())])
    return rows
