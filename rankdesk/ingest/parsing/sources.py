"""A file as rows of text: a workbook's sheets, text split at each usual separator, points, or events."""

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
from rankdesk.ingest.parsing.encodings import encoding_of
from rankdesk.ingest.parsing.formats import GEOJSON, ICALENDAR, format_of, not_read

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
ROWS_BETWEEN_REPORTS = 20_000

Rows = Generator[list[str], None, None]


@dataclass(frozen=True)
class Source:
    """One way to read a file. `rows` starts again from row 1, and reports the share it has read.

    `unit` is what a person calls a row. A source of anything but rows makes up a header, and has only data.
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


def sources_of(path: Path, form: Format, options: Options) -> list[Source]:
    other = format_of(path)
    if other and other != form.also_from:
        raise not_read(path, other)
    if other == GEOJSON:
        return [Source("GeoJSON points", partial(_listed, geojson.point_rows(path)), unit="Feature")]
    if other == ICALENDAR:
        from rankdesk.ingest.parsing.ical import event_rows  # its libraries are slow to load

        return [Source("iCalendar events", partial(_listed, event_rows(path)), unit="Event")]
    if files.is_workbook(path):
        return [
            Source(f"sheet “{sheet}”", partial(workbooks.rows, path, sheet), sheet)
            for sheet in workbooks.sheet_names(path, options.sheet)
        ]
    size = files.measure(path, form.most_rows)
    encoding = encoding_of(path, options)
    return [
        Source(
            f"{encoding} text separated by {name}",
            partial(_text_rows, path, encoding, size, mark),
            separator=mark,
            encoding=encoding,
        )
        for mark, name in SEPARATORS.items()
    ]


def _listed(rows: list[list[str]], report: Callable[[float], None]) -> Rows:
    yield from rows


def cells_inside(row: list[str]) -> tuple[list[str], str]:
    """Split a row that was saved whole in its first cell, as Excel does when it expects another separator.

    Gives the most cells that a separator makes of it, and that separator. Any other row has none inside.
    """
    if not row or any(row[1:]):
        return [], ""
    return max(((_split(row[0], mark), mark) for mark in SEPARATORS), key=lambda way: len(way[0]))


def unwrapped(row: list[str], width: int) -> list[str]:
    """The cells inside a row that was saved in one cell, if they are `width` in number. Else the row."""
    if width < 2 or not row or any(row[1:]):
        return row
    return next((cells for mark in SEPARATORS if len(cells := _split(row[0], mark)) == width), row)


def with_rows_unwrapped(source: Source, mark: str) -> Source:
    """The same source for a file all of whose rows, the header too, are wrapped."""

    def rows(report: Callable[[float], None]) -> Rows:
        with closing(source.rows(report)) as wrapped:
            for row in wrapped:
                yield _split(row[0], mark) if row and not any(row[1:]) else row

    description = f"{source.description}, each row in one cell with {SEPARATORS[mark]}"
    return replace(source, description=description, rows=rows, separator=mark)


def _split(cell: str, mark: str) -> list[str]:
    try:
        return next(csv.reader([cell], delimiter=mark, skipinitialspace=True), [])
    except csv.Error:  # a line break that no quotation marks enclose
        return [cell]


class BrokenRowError(RankdeskError):
    """Where this row ends is anyone's guess, so the rows after it cannot be trusted either."""


def _text_rows(path: Path, encoding: str, size: int, separator: str, report: Callable[[float], None]) -> Rows:
    with files.unpacked(path) as stream:
        last: deque[str] = deque([""], maxlen=1)
        lines = filterfalse(last.append, io.TextIOWrapper(stream, encoding))  # all, with the last one at hand
        split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        reader, number, lines_before = split(lines, strict=True), 1, 0
        while True:
            try:
                for row in reader:
                    yield row
                    number, lines_before = number + 1, reader.line_num
                    if not number % ROWS_BETWEEN_REPORTS:
                        report(stream.tell() / size)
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
