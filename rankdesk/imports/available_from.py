"""What a file of homes says that is particular to monthly rooms: the rent, and the day each is free from."""

import re
from datetime import UTC, datetime

import numpy as np

from models import MarketRow
from rankdesk.availability import calendars_before, store_calendars
from rankdesk.calendars import EARLIEST_NIGHT, LATEST_NIGHT, free_from, pack, unpack
from rankdesk.catalog.loading import market_of
from rankdesk.desk import BulkWrite
from rankdesk.imports.columns import Column
from rankdesk.imports.table import Table
from strategies.arrays import Mask, day_number
from strategies.calendar import PackedCalendar
from strategies.phrases import count

AT_ONCE = ("now", "immediate", "immediately", "available now", "ready to move", "ready to move in", "vacant")
AVAILABLE_FROM = Column(
    "available_from",
    "Available from",
    "date",
    ("available on", "date available", "available date", "availability date", "vacant from", "move in date"),
    lowest=day_number(EARLIEST_NIGHT),
    highest=day_number(LATEST_NIGHT),
    words=dict.fromkeys(AT_ONCE, EARLIEST_NIGHT.isoformat()),
)
MONTHLY_CELL = re.compile(r"(?:month|mo|p\.?m\.?)$", re.IGNORECASE)
MONTHLY_HEADER = re.compile(r"month|(?<![a-z])rent(?![a-z])(?!.*(?:night|day))", re.IGNORECASE)


def has_rents(table: Table) -> bool:
    """Whether its prices say, in their header or their first cells, that they are for a month."""
    if "price" not in table:
        return False
    cells = table.layout.examples(table.layout.places["price"])
    return bool(MONTHLY_HEADER.search(table.title("price")) or any(map(MONTHLY_CELL.search, cells)))


def store_availability(write: BulkWrite, table: Table, market: MarketRow, rows: Mask) -> None:
    """Replace the calendar of each home with a day by one that is blocked before it, and free from then."""
    is_monthly, field = market_of(market).is_monthly, AVAILABLE_FROM.name
    remedy = f"{market.name} lets by the night. If that is wrong, change it under Markets and import again."
    if has_rents(table) and not is_monthly:
        table.warnings.append(f"The column “{table.title('price')}” looks monthly, but {remedy}")
    dated = np.flatnonzero(rows & ~np.isnan(table.floats(field)))
    if len(dated) and not is_monthly:  # one day cannot stand in for a calendar of reservations
        table.warnings.append(f"The column “{table.title(field)}” is not used, because {remedy}")
    if not (len(dated) and is_monthly):
        return
    today = day_number(market_of(market).today(datetime.now(UTC)))
    days = dict(
        zip(table.texts("id").take(dated).to_pylist(), table.floats(field)[dated].tolist(), strict=True)
    )
    stored = calendars_before(write, days)
    wanted = {home_id: free_from(int(day), today) for home_id, day in days.items()}
    changed = {home_id: one for home_id, one in wanted.items() if not _is_same(stored.get(home_id), one)}
    if not table.options.dry_run:
        store_calendars(write, changed)
    table.notes.append(
        f"A new day from which it is available: {count(len(changed), 'home')} in {market.name}."
    )


def _is_same(stored: PackedCalendar | None, wanted: PackedCalendar) -> bool:
    """From the first night of the wanted one on."""
    if stored is None:
        return False
    first = wanted.first_night
    blocked, _ = unpack(stored, first, max(first, stored.first_night) + 8 * len(stored.blocked))
    return pack(first, np.trim_zeros(blocked, "b"), stored.last_night) == wanted
