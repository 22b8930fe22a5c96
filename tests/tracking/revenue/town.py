"""Traffic and scores for tests of revenue per view."""

import csv
import io
from datetime import date

from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.exports import export_homes
from rankdesk.ingest.kinds.traffic.importer import import_traffic
from strategies.index.traffic import RPV_COLUMNS
from tests.ingest.files import write_rows

AS_OF = date(2025, 10, 1)
NEUTRAL = (1, 1, 1)


def add_traffic(desk, folder, rows):
    """Import rows of a day, an id, views and revenue."""
    table = [("date", "home_id", "views", "revenue"), *(tuple(map(str, row)) for row in rows)]
    return import_traffic(desk, SYSTEM, write_rows(folder / "traffic.csv", table))


def exported(desk):
    """Each home's three scores, as `rankdesk export homes` gives them."""
    export_homes(desk, SYSTEM, out := io.StringIO())
    rows = csv.DictReader(io.StringIO(out.getvalue().removeprefix("\ufeff")))
    return {row["id"]: tuple(float(row[name]) for name in RPV_COLUMNS) for row in rows}
