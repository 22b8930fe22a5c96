"""Reading a file as rows of text: workbook sheets, delimited text, GeoJSON points or iCalendar events."""

import csv
import io
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse
from pathlib import Path

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing import files, geojson, workbooks
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.encodings import detect_encoding
from rankdesk.ingest.parsing.formats import GEOJSON, ICALENDAR, detect_format, unsupported_format_error

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
ROWS_BETWEEN_REPORTS = 20_000

Rows = Generator[list[str], None, None]


@dataclass(frozen=True)
class Source:
    """One candidate reading of a file, such as one sheet or one separator.

    Each call of `rows` starts again from row 1, and reports the share read to its callback. `unit` is what
    messages call a row. A source of features or events makes up its header, and all its other rows are data.
    """

    description: str
    rows: Callable[[Callable[[float], None]], Rows]
    sheet: str | None = None
    separator: str = ","
    encoding: str = "utf-8"
    unit: str = "Row"

    @property
    def is_table(self) -> bool:
        return self.unit == "Row"

    @property
    def is_icalendar(self) -> bool:
        return self.unit == "Event"


def candidate_sources(path: Path, table_format: Format, options: Options) -> list[Source]:
    """Return the candidate readings of a file: one for each sheet, or for each usual separator."""
    file_format = detect_format(path)
    if file_format and file_format != table_format.other_file_format:
        raise unsupported_format_error(path, file_format)
    if file_format == GEOJSON:
        return [Source("GeoJSON points", partial(_rows_from_list, geojson.point_rows(path)), unit="Feature")]
    if file_format == ICALENDAR:
        from rankdesk.ingest.parsing.ical import event_rows  # its libraries are slow to load

        return [Source("iCalendar events", partial(_rows_from_list, event_rows(path)), unit="Event")]
    if files.is_workbook(path):
        return [
            Source(f"sheet “{sheet}”", partial(workbooks.sheet_rows, path, sheet), sheet)
            for sheet in workbooks.sheet_names(path, options.sheet)
        ]
    size = files.checked_unpacked_size(path, table_format.max_rows)
    encoding = detect_encoding(path, options)
    return [
        Source(
            f"{encoding} text separated by {name}",
            partial(_text_rows, path, encoding, size, separator),
            separator=separator,
            encoding=encoding,
        )
        for separator, name in SEPARATORS.items()
    ]


def _rows_from_list(rows: list[list[str]], report_progress: Callable[[float], None]) -> Rows:
    yield from rows


def split_wrapped_row(row: list[str]) -> tuple[list[str], str]:
    """Split a wrapped row: one saved whole in its first cell, as Excel does with an unexpected separator.

    Return the cells and the separator that makes the most of them, or no cells for any other row.
    """
    if not row or any(row[1:]):
        return [], ""
    return max(
        ((_split_cell(row[0], separator), separator) for separator in SEPARATORS),
        key=lambda split: len(split[0]),
    )


def unwrap_row(row: list[str], width: int) -> list[str]:
    """Return the cells inside a wrapped row if there are exactly `width` of them, or else the row itself."""
    if width < 2 or not row or any(row[1:]):
        return row
    return next(
        (cells for separator in SEPARATORS if len(cells := _split_cell(row[0], separator)) == width), row
    )


def with_rows_unwrapped(source: Source, separator: str) -> Source:
    """Return a source that splits every row, for a file whose rows and header are all wrapped."""

    def rows(report_progress: Callable[[float], None]) -> Rows:
        with closing(source.rows(report_progress)) as wrapped:
            for row in wrapped:
                yield _split_cell(row[0], separator) if row and not any(row[1:]) else row

    description = f"{source.description}, each row in one cell with {SEPARATORS[separator]}"
    return replace(source, description=description, rows=rows, separator=separator)


def _split_cell(cell: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([cell], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a line break that no quotation marks enclose
        return [cell]


class BrokenRowError(RankdeskError):
    """The end of a CSV row cannot be found, so the rows after it cannot be trusted either."""


def _text_rows(
    path: Path, encoding: str, size: int, separator: str, report_progress: Callable[[float], None]
) -> Rows:
    """Yield the rows of delimited text. Stray quotation marks are tolerated if the row is on one line."""
    with files.open_unpacked(path) as stream:
        last: deque[str] = deque([""], maxlen=1)
        lines = filterfalse(last.append, io.TextIOWrapper(stream, encoding))  # passes all, noting the last
        split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        reader, number, lines_before = split(lines, strict=True), 1, 0
        while True:
            try:
                for row in reader:
                    yield row
                    number, lines_before = number + 1, reader.line_num
                    if not number % ROWS_BETWEEN_REPORTS:
                        report_progress(stream.tell() / size)
                return
            except csv.Error:
                line = last[0]
                if (
                    reader.line_num > lines_before + 1
                    or line.count('"') % 2
                    or len(line) > csv.field_size_limit()
                ):
                    raise BrokenRowError(
                        f"Row {number:,} has a quotation mark that is never closed, or a cell of more than "
                        f"{csv.field_size_limit():,} characters."
                    ) from None
            yield next(split([line]))  # quotation marks inside a cell that were typed by hand
            number, lines_before = number + 1, reader.line_num
