"""A file as rows of text: each sheet of a workbook, or a text file split at each usual separator."""

import csv
import io
import zipfile
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chardet

from rankdesk.errors import RankdeskError
from rankdesk.imports import files, workbooks
from rankdesk.imports.options import Options

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
# What spreadsheets and booking systems save in. With more one-byte alphabets to choose from, a short
# Western file often comes out in one of them, its ñ and à turned into look-alikes that nobody would spot.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1", "mac-roman", "cp932", "cp949", "gb18030", "big5"),
)
SAMPLED_BYTES = 50_000_000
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
    encoding = _encoding(path)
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


def _encoding(path: Path) -> str:
    with files.unpacked(path) as stream:
        found = chardet.detect(
            stream.read(SAMPLED_BYTES + 1),
            include_encodings=ENCODINGS,
            max_bytes=SAMPLED_BYTES,
            no_match_encoding=None,
        )
    if not found["encoding"]:
        raise RankdeskError(f"{path.name} is not a table: it is not text. Save it as CSV or xlsx.")
    return found["encoding"]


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
