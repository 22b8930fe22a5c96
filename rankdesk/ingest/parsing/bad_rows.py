"""Writing skipped rows to a file that can be corrected and imported again."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count, groupby
from pathlib import Path
from typing import TextIO

from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.core.spreadsheets import escape_formula
from rankdesk.ingest.parsing.sources import unwrap_row
from rankdesk.ingest.parsing.table import Table

NEGATIVE_NUMBER = re.compile(r"-[\d.,]+").fullmatch
EXTRA_HEADERS = ["Row in the original", "Why it was skipped"]


def unused_bad_rows_path(source: Path, suffix: str = ".csv") -> Path:
    """Return an unused path in the working folder for the bad rows of the file `source`."""
    stem = source.name.partition(".")[0]
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    names = (Path(f"{stem}-bad-rows{ending}{suffix}").absolute() for ending in endings)
    return next(name for name in names if not name.exists())


@contextmanager
def open_bad_rows_file(target: Path, source: Path, encoding: str) -> Iterator[TextIO]:
    """Open `target` for writing, unless it is the imported file. An OS error becomes a `RankdeskError`."""
    try:
        if target.exists() and target.samefile(source):
            raise RankdeskError("The skipped rows cannot be written over the file that is being imported.")
        with target.open("w", encoding=encoding, newline="") as file:
            yield file
    except OSError as error:
        raise RankdeskError(
            f"The skipped rows cannot be written to {target} ({error.strerror}), so nothing was imported. "
            f"Name another file{command_hint('--bad-rows')}."
        ) from None


def write_bad_rows(table: Table, target: Path) -> None:
    """Write the header and the bad rows as the file has them, each with its row number and its faults."""
    layout, width = table.layout, len(table.layout.header)
    with (
        open_bad_rows_file(target, layout.path, "utf-8-sig") as file,
        closing(layout.source.rows(lambda share: None)) as rows,
    ):
        writer, numbered = csv.writer(file, delimiter=layout.source.separator), enumerate(rows, 1)
        writer.writerow([*map(_escape_cell, layout.header), *EXTRA_HEADERS])
        for number, faults in groupby(table.faults(), lambda fault: fault.row):
            original = next(
                row
                for source_number, row in numbered
                if source_number == number + (not layout.source.is_table)
            )
            row = [_escape_cell(cell) for cell in unwrap_row(original, width)]
            causes = "; ".join(fault.description for fault in faults)
            # A ragged row keeps its wrong length, or it would pass for a good row next time.
            writer.writerow([*row[:width], f"row {number}", causes, *row[width:]])


def _escape_cell(cell: str) -> str:
    """Escape a cell that a spreadsheet would run as a formula. Negative numbers stay as they are."""
    return cell if NEGATIVE_NUMBER(cell) or cell.startswith("'") else escape_formula(cell)
