"""Deriving monthly rooms' calendars from a file of homes: each is blocked until its "available from" day."""

from datetime import UTC, datetime

import numpy as np

from models import MarketRow
from rankdesk.ingest.kinds.calendar.storage import CalendarWriter
from rankdesk.ingest.kinds.homes.available_from import AVAILABLE_FROM, has_monthly_prices
from rankdesk.ingest.parsing.table import Table
from rankdesk.inventory.reservations import Availability
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import BulkWrite
from rankdesk.store.packed_calendars import (
    calendar_free_from,
    nights_of,
    pack_calendar,
    unpack_calendar,
    with_nights,
)
from strategies.base.arrays import Mask, day_number
from strategies.base.phrases import count_noun
from strategies.index.calendar import PackedCalendar


def store_available_from(write: BulkWrite, table: Table, market: MarketRow, rows: Mask) -> None:
    """Give each home with an "available from" day a calendar that is blocked before it and free after.

    In a market that lets by the night, the column is ignored with a warning.
    """
    is_monthly, field = market_from_row(market).is_monthly, AVAILABLE_FROM.name
    remedy = f"{market.name} lets by the night. If that is wrong, change it under Markets and import again."
    if has_monthly_prices(table) and not is_monthly:
        table.warnings.append(f"The column “{table.title('price')}” looks monthly, but {remedy}")
    dated = np.flatnonzero(rows & ~np.isnan(table.floats(field)))
    if len(dated) and not is_monthly:  # one day cannot stand in for a calendar of reservations
        table.warnings.append(f"The column “{table.title(field)}” is not used, because {remedy}")
    if not (len(dated) and is_monthly):
        return
    today = day_number(market_from_row(market).today(datetime.now(UTC)))
    days = dict(
        zip(table.texts("id").take(dated).to_pylist(), table.floats(field)[dated].tolist(), strict=True)
    )

    def merge_home(home_id: str, stored: Availability) -> Availability:
        calendar = calendar_free_from(int(days[home_id]), today)
        if _is_same(nights_of(stored.calendar), calendar):
            return stored
        return stored._replace(calendar=with_nights(stored.calendar, calendar))

    writer = CalendarWriter(write, [market])
    writer.replace(list(days), merge_home)
    table.concerns += writer.concerns()
    changed = count_noun(len(days) - writer.counts["unchanged"], "home")
    table.notes.append(f"A new day from which it is available: {changed} in {market.name}.")


def _is_same(stored: PackedCalendar | None, wanted: PackedCalendar) -> bool:
    """Return whether two calendars agree from the first night of the wanted one onwards."""
    if stored is None:
        return False
    first = wanted.first_night
    blocked, _ = unpack_calendar(stored, first, max(first, stored.first_night) + 8 * len(stored.blocked))
    return pack_calendar(first, np.trim_zeros(blocked, "b"), stored.last_night) == wanted
