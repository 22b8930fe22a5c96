"""The parts of a file of homes that are particular to monthly rooms: rents, and the "available from" date."""

import re

from rankdesk.ingest.parsing.columns import Column
from rankdesk.ingest.parsing.table import Table
from rankdesk.store.packed_calendars import EARLIEST_NIGHT, LATEST_NIGHT
from strategies.base.arrays import day_number

AVAILABLE_NOW = (
    "now",
    "immediate",
    "immediately",
    "available now",
    "ready to move",
    "ready to move in",
    "vacant",
)
AVAILABLE_FROM = Column(
    "available_from",
    "Available from",
    "date",
    ("available on", "date available", "available date", "availability date", "vacant from", "move in date"),
    lowest=day_number(EARLIEST_NIGHT),
    highest=day_number(LATEST_NIGHT),
    words=dict.fromkeys(AVAILABLE_NOW, EARLIEST_NIGHT.isoformat()),
)
MONTHLY_CELL = re.compile(r"(?:month|mo|p\.?m\.?)$", re.IGNORECASE)
MONTHLY_HEADER = re.compile(r"month|(?<![a-z])rent(?![a-z])(?!.*(?:night|day))", re.IGNORECASE)


def has_monthly_prices(table: Table) -> bool:
    """Return whether the price column's header or sample cells say that prices are per month."""
    if "price" not in table:
        return False
    cells = table.layout.examples(table.layout.column_indexes["price"])
    return bool(MONTHLY_HEADER.search(table.title("price")) or any(map(MONTHLY_CELL.search, cells)))
