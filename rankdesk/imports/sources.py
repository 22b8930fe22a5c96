"""A file as rows of text: each sheet of a workbook, or a text file split at each usual separator."""

import csv
import io
import zipfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rankdesk.errors import RankdeskError
from rankdesk.imports import files, workbooks
from rankdesk.imports.encodings import encoding_of
from rankdesk.imports.options import Options

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
ROWS_BETWEEN_REPORTS = 20_000

Rows = Generator[list[str], None, None]


@dataclass(frozen=True)
class Source:
    """One way to read a file. `rows` starts again from row 1, and reports the share it has read."""

    description: str
    rows: Callable[[Callable[[float], None]], Rows]
    sheet: str | None = None
    separator: str = ","
    encoding: str = "utf-8"


def sources_of(path: Path, most_rows: int, options: Options) -> list[Source]:
    if _is_workbook(path):
        return [
            Source(f"sheet “{sheet}”", partial(workbooks.rows, path, sheet), sheet)
            for sheet in workbooks.sheet_names(path, options.sheet)
        ]
    size = files.measure(path, most_rows)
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


def _is_workbook(path: Path) -> bool:
    start = files.signature(path)
    if start != files.ZIP:
        return start == files.OLD_EXCEL
    with files.file_errors(path), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


class BrokenRowError(RankdeskError):
    """Where this row ends is anyone's guess, so the rows after it cannot be trusted either."""


def _text_rows(path: Path, encoding: str, size: int, separator: str, report: Callable[[float], None]) -> Rows:
    with files.unpacked(path) as stream:
        text, line = io.TextIOWrapper(stream, encoding), ""

        def lines() -> Iterator[str]:
            nonlocal line
            for line in text:  # noqa: UP028 - keeps the last line at hand
                yield line

        split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        reader, number, lines_before = split(lines(), strict=True), 1, 0
        while True:
            try:
                for row in reader:
                    yield row
                    number, lines_before = number + 1, reader.line_num
                    if not number % ROWS_BETWEEN_REPORTS:
                        report(stream.tell() / size)
                return
            except csv.Error:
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
