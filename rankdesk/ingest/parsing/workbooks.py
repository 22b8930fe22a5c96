"""Reading the sheets of an Excel or OpenDocument workbook, with each cell as the text that CSV would hold."""

import re
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol

from rankdesk.core.errors import RankdeskError
from rankdesk.core.spreadsheets import format_cell_number
from rankdesk.ingest.parsing import files, limits
from strategies.base.phrases import join_with_and
from strategies.index.text import fold

LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+\d+)"')


def sheet_names(path: Path, wanted: str | None) -> list[str]:
    """Return the name of the sheet that is wanted, or else the names of all visible sheets."""
    if zipfile.is_zipfile(path):
        _check_size(path)
    with _open_workbook(path) as workbook:
        sheets = workbook.sheets_metadata
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if fold(sheet.name) == fold(wanted)]:
        return named
    names = join_with_and([f"“{sheet.name}”" for sheet in sheets])
    raise RankdeskError(f"{path.name} has no sheet “{wanted}”. It has {names}.")


def sheet_rows(
    path: Path, name: str, report_progress: Callable[[float], None]
) -> Generator[list[str], None, None]:
    """Yield a sheet's rows as text, reporting the share read."""
    with _open_workbook(path) as workbook:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    cells: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(cells, 1):
        yield [cell if isinstance(cell, str) else _format_cell(cell) for cell in row]
        if not number % 5_000:
            report_progress(number / (sheet.total_height + 1))


def _format_cell(cell: Any) -> str:
    if isinstance(cell, float):
        # From 16 digits on, a spreadsheet has rounded the number, and the exponent shows that to `read_id`.
        return f"{cell:.14E}" if abs(cell) >= 1e15 else format_cell_number(cell)
    return cell.value if isinstance(cell, CellError) else str(cell)


def _check_size(path: Path) -> None:
    """Raise if a zipped workbook's unpacked size or a sheet's declared dimensions are over the limits."""
    with files.translate_file_errors(path), zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        limits.require_at_most(
            sum(part.file_size for part in parts), limits.UNPACKED_BYTES, "bytes once unpacked"
        )
        for part in parts:
            with archive.open(part) as stream:
                if last := LAST_CELL.search(stream.read(4096)):
                    row, column = xl_cell_to_rowcol(last[1].decode())
                    unit = f"cells in a sheet (one reaches cell {last[1].decode()})"
                    limits.require_at_most((row + 1) * (column + 1), limits.SHEET_CELLS, unit)


@contextmanager
def _open_workbook(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with files.translate_file_errors(path), path.open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except PasswordError:
        raise RankdeskError(f"{path.name} has a password. Save a copy without one.") from None
    except CalamineError as error:
        raise RankdeskError(f"{path.name} is not a workbook that can be read ({error}).") from None
