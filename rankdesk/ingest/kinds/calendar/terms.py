"""Reading a file's nightly prices and stay rules, and laying them out night by night for each home.

An empty cell clears a night's stored value, so that the home's own applies. A column that the file lacks
changes nothing.
"""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from rankdesk.core.errors import command_hint
from rankdesk.ingest.concerns import check_currency
from rankdesk.ingest.kinds.calendar.home_matching import RowHomes
from rankdesk.ingest.kinds.calendar.shapes import AVAILABILITY_FIELDS, PRICE_FIELDS, TERM_FIELDS, term_columns
from rankdesk.ingest.parsing.table import Table
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.packed_calendars import KEEP, oldest_price_kept, price_steps, with_terms
from strategies.base.arrays import Column, Ints, Mask, concat_ranges, day_number
from strategies.base.phrases import count_noun, join_with_and
from strategies.index.calendar import PackedCalendar
from strategies.index.terms import TERMS, Term

EMPTY = -2  # an empty cell, which clears a night unless an overlapping range gives it a value
OPPOSITES = {"closed_to_arrival": "arrival_allowed", "closed_to_departure": "departure_allowed"}
FRIDAY = 1  # as a day number modulo 7
INSIDE_AIRBNB_HEADERS = ["listing_id", "date", "available", "price", "adjusted_price"]


@dataclass(frozen=True, eq=False)
class RowTerms:
    """Each row's terms for its nights from `start` up to `stop`: a stored value, `EMPTY` or `KEEP`."""

    start: Ints
    stop: Ints
    values: dict[Term, Column]
    weekend_prices: Ints | None
    today: int

    def apply(self, calendar: PackedCalendar | None, rows: slice) -> PackedCalendar | None:
        """Return a home's calendar with the terms of its rows."""
        start, stop = self.start[rows], self.stop[rows]
        if not (self.values and len(start)):
            return calendar
        first = int(start.min())
        # Fast path: one row a night, in order and with no gaps.
        if self.weekend_prices is None and stop[-1] - first == len(start) and (start[1:] == stop[:-1]).all():
            own = ((term, values[rows]) for term, values in self.values.items())
            nightly = {term: np.where(values == EMPTY, 0, values) for term, values in own}
        else:
            nightly = self._by_night(rows, first)
        if "price" in nightly and (nightly["price"] == KEEP).all():
            del nightly["price"]
        merged = with_terms(calendar, first, nightly, oldest_price_kept(first, self.today))
        return merged if calendar or any(merged[1:]) else None

    def _by_night(self, rows: slice, first: int) -> dict[Term, Ints]:
        """Spread rows over their nights. Of two that share a night the shorter counts, and then the later."""
        start, lengths = self.start[rows], self.stop[rows] - self.start[rows]
        order = np.argsort(-lengths, kind="stable")
        nights, sources = concat_ranges(start[order], lengths[order]), order.repeat(lengths[order])
        nightly = {}
        for term, values in self.values.items():
            given = values[rows][sources]
            if term == "price" and self.weekend_prices is not None:
                weekend = self.weekend_prices[rows][sources]
                given = np.where(((nights - FRIDAY) % 7 < 2) & (weekend > 0), weekend, given)
            nightly[term] = np.full(int(nights.max()) + 1 - first, KEEP)
            nightly[term][nights[given == EMPTY] - first] = 0
            nightly[term][nights[given >= 0] - first] = given[given >= 0]
        return nightly


def read_terms(
    table: Table,
    homes: RowHomes,
    pairs: tuple[Ints, Ints],
    nights: tuple[Ints, Ints],
    counted: Mask,
    priced: Mask,
) -> RowTerms:
    """Read the terms of some rows. `pairs` are their row and home indexes, and `nights` their start and stop.

    Rows that are not `counted` give no terms, and those that are not `priced` give no price.
    """
    rows, home_indexes = pairs
    priced = priced & counted & ~_monthly_rows(table, homes, rows, home_indexes)

    def prices(field: str) -> Ints:
        amounts = table.floats(field)[rows]
        given = np.where(np.isnan(amounts), EMPTY if field in table else KEEP, price_steps(amounts))
        return np.where(priced, given, KEEP)

    values: dict[Term, Column] = {}
    for term in TERMS:
        if term == "price":
            if _gives_prices(table):
                values[term] = prices(term)
        elif term in table or OPPOSITES.get(term, term) in table:
            cells = (table.floats(term) if term in table else 1 - table.floats(OPPOSITES[term]))[rows]
            values[term] = np.where(counted, np.nan_to_num(cells, nan=EMPTY), KEEP).astype(np.int32)
    _check_currencies(table, homes)
    _note_unread_terms(table)
    weekend_prices = prices("weekend_price") if "weekend_price" in table else None
    return RowTerms(*nights, values, weekend_prices, day_number(datetime.now(UTC).date()))


def _has_amounts(table: Table, field: str) -> bool:
    return field in table and not np.isnan(table.floats(field)).all()


def _gives_prices(table: Table) -> bool:
    """Return whether the file sets prices. A calendar whose price column is wholly empty does not."""
    if {*AVAILABILITY_FIELDS}.isdisjoint(table.fields):
        return any(field in table for field in PRICE_FIELDS)
    has_amounts = any(_has_amounts(table, field) for field in PRICE_FIELDS)
    if "price" in table and not has_amounts:
        table.notes.append(f"The column “{table.title('price')}” is empty, so stored nightly prices stay.")
    return has_amounts


def _monthly_rows(table: Table, homes: RowHomes, rows: Ints, home_indexes: Ints) -> Mask:
    """Mark the rows of homes that are let by the month, and warn if any of them has a price."""
    markets = [market for market in homes.markets if market_from_row(market).is_monthly]
    is_monthly: Mask = np.isin(homes.market_ids, [market.id for market in markets])[home_indexes]
    if markets:
        has_price = np.any([table.floats(field)[rows] > 0 for field in PRICE_FIELDS], axis=0)
        if count := len(np.unique(home_indexes[is_monthly & has_price])):
            table.warnings.append(
                f"The nightly prices of {count_noun(count, 'home')} are not stored, because homes in "
                f"{join_with_and([market.name for market in markets])} are let by the month. Give a monthly "
                "price in a file of homes, or change how the market lets under Markets."
            )
    return is_monthly


def _check_currencies(table: Table, homes: RowHomes) -> None:
    header = table.layout.header
    is_inside_airbnb = header[:5] in (INSIDE_AIRBNB_HEADERS[:4], INSIDE_AIRBNB_HEADERS)
    if not (field := next((name for name in PRICE_FIELDS if _has_amounts(table, name)), None)):
        return
    if not (is_inside_airbnb and table.currency(field) == "$"):  # which it writes for every currency
        for market in homes.markets:
            if not market_from_row(market).is_monthly:
                check_currency(table, market, field, homes.rows_in(market))


def _note_unread_terms(table: Table) -> None:
    """Say why a list of reservations is not read for a column that is headed as a price or a stay rule."""
    layout = table.layout
    if "check_in" not in table or not {*TERM_FIELDS}.isdisjoint(table.fields):
        return
    for field, index in list(term_columns(layout).items())[:1]:
        title, has_status = layout.titles[index], not {"status", "reservation"}.isdisjoint(table.fields)
        remedy = command_hint(f'--column "{field}={title}"')
        table.notes.append(
            f"“{title}” is not read, because the rows are reservations."
            + ("" if has_status else f" If they are rates, choose that column yourself{remedy}.")
        )
