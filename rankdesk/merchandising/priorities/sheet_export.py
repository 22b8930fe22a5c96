"""Export a market's priorities as an Excel workbook that can be edited and imported again."""

from io import BytesIO

import pandas as pd
import xlsxwriter
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.core.actors import Actor
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing.limits import PRIORITY_ROWS
from rankdesk.merchandising.priorities.needs import NIGHTS_AHEAD
from rankdesk.merchandising.priorities.table import homes_table
from rankdesk.search.searches import Query
from rankdesk.store.desk import Desk

# (header, column of `homes_table`, width). Those with no column are left blank for the editor to fill in.
COLUMNS = (
    ("Home id", "id", 22),
    ("Name", "name", 44),
    ("Area", "area", 18),
    ("Owner", "owner_id", 13),
    ("Sleeps", "capacity", 9),
    (f"% booked, {NIGHTS_AHEAD} days", "booked", 20),
    ("Rank", "rank", 8),
    ("Overruled by a dated", "dated", 21),
    ("Priority", "base_priority", 10),
    ("Reason", "", 36),
    ("Live from", "", 12),
    ("Live until", "", 12),
    ("Stay from", "", 12),
    ("Stay until", "", 12),
    ("Export mark", "mark", 18),
)


def export_mark(session: Session, revision: int) -> str | None:
    """Return the text that identifies one revision of this database, or None if there is no such revision.

    The microseconds of the change's time tell it from the same revision of another database.
    """
    change = session.get(ChangeRow, revision)
    return f"v{revision}-{change.at.microsecond:05x}" if change else None


def export_priorities(desk: Desk, actor: Actor, query: Query) -> bytes:
    """Build the workbook: one row for each home, with its base priority.

    Text is written to text cells, so that Excel never reads it as a number or a formula.
    """
    table = homes_table(actor, query.run())
    if len(table) > PRIORITY_ROWS:
        raise RankdeskError(f"A sheet holds {PRIORITY_ROWS:,} homes, and this market has {len(table):,}.")
    with desk.read() as session:
        table["mark"] = export_mark(session, query.snapshot.revision)
    table["dated"] = table["priority"].where(table["priority"] != table["base_priority"])
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Priorities")
        sheet.freeze_panes(1, 2)
        sheet.autofilter(0, 0, len(table), len(COLUMNS) - 1)
        for column, (header, name, width) in enumerate(COLUMNS):
            is_text = header == "Reason" or (name and not pd.api.types.is_numeric_dtype(table[name]))
            style = book.add_format({"num_format": "@" if is_text else "0" if name else "yyyy-mm-dd"})
            sheet.set_column(column, column, width, style)
            is_editable = name in ("", "base_priority")
            heading = {"bold": True, "bg_color": "#cdeceb" if is_editable else "#eceff1"}
            sheet.write_string(0, column, header, book.add_format(heading))
            write = sheet.write_string if is_text else sheet.write_number
            for row, value in enumerate(table[name].tolist() if name else (), 1):
                if not pd.isna(value):
                    write(row, column, value, style)
            if name == "base_priority":
                rule = {"validate": "integer", "criteria": "between", "minimum": 0, "maximum": 100}
                sheet.data_validation(1, column, len(table), column, rule)
        sheet.ignore_errors({"number_stored_as_text": f"A1:D{len(table) + 1}"})
    return content.getvalue()
