"""Collecting the rows below the header as columns of text, without comments, totals and empty rows."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, filterfalse, islice
from operator import itemgetter

import numpy as np
import pyarrow as pa

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.parsing.columns import Texts
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.sources import split_wrapped_row, unwrap_row
from rankdesk.ingest.parsing.tags import TagReader
from rankdesk.ingest.parsing.texts import normalize_cells
from strategies.base.arrays import Ints

CHUNK_CELLS = 100_000
BATCH_ROWS = 200  # too few to start the garbage collector
TOTAL_LABEL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|average)\b:?(?: \(.*\))?", re.I
)
COMMENT_START = re.compile(r"#|//|```|\S+ \S+ \S|.*:|\(?\d+ (?:rows?|records?)", re.I)
COMMENT_SENTENCE = re.compile(r"#+ ?[^\W\d]+:? \S")
NUMERIC_CELL = re.compile(r"[-+$€£]?\d[\d.,:/-]*").fullmatch
ID_LIKE_KEY = re.compile(r"[\w.-]*\d[\w.-]*").fullmatch


@dataclass(frozen=True, eq=False)
class Body:
    """The data rows of a table, as one column of text for each field.

    `row_numbers` are as a spreadsheet shows them. `ragged_rows` maps the index of each row with too few or
    too many cells to its cell count. `non_data_rows` lists the numbers of the dropped rows by type, such as
    "total".
    """

    row_numbers: Ints
    cells: dict[str, Texts]
    ragged_rows: dict[int, int]
    non_data_rows: dict[str, list[int]]


def read_body(layout: Layout, report_progress: Callable[[float], None]) -> Body:
    """Read the mapped columns of all rows below the header, dictionary-encoding them a chunk at a time."""
    width, columns = len(layout.header), layout.columns
    key_index = layout.column_indexes[next(iter(columns))]
    named_width = max(index + 1 for index, header in enumerate(layout.header) if header.strip())
    picked = [layout.column_indexes[name] for name in columns]
    picked = picked if len(picked) > 1 else [key_index, key_index]  # so that `pick` gives a tuple
    pick = itemgetter(*picked)
    chunks: dict[str, list[pa.Array]] = {name: [] for name in columns}
    tags = {name: TagReader() for name, column in columns.items() if column.kind == "tags"}
    non_data_rows: defaultdict[str, list[int]] = defaultdict(list)
    # One flat list of cells, because thousands of live rows would keep the garbage collector busy.
    row_numbers, pending, stride = array("q"), list[str](), len(picked)
    is_table = layout.source.is_table
    short, long, ends_empty = dict[int, int](), dict[int, int](), False

    def flush() -> None:
        limits.require_at_most(len(row_numbers), layout.table_format.max_rows, "rows")
        cells = pa.array(pending, pa.large_string())
        for index, name in enumerate(columns):
            encoded = cells[index::stride].dictionary_encode()
            texts = normalize_cells(encoded.dictionary)
            texts = (tags[name].encode(texts) if name in tags else texts).dictionary_encode()
            chunks[name].append(texts.take(encoded.indices))
        pending.clear()

    def add_row(number: int, row: list[str]) -> None:
        nonlocal ends_empty
        if len(row) != width or not ID_LIKE_KEY(row[key_index]):
            if is_table and not any(cell.strip(" \t\x1a\xa0") for cell in row):
                return
            row = unwrap_row(row, width)
            if is_table and (
                row_type := _non_data_type(row, layout.header, key_index, is_first=not row_numbers)
            ):
                non_data_rows[row_type].append(number)
                return
            if len(row) < named_width:
                short[len(row_numbers)] = len(row)
            elif any(cell.strip() for cell in row[width:]):
                long[len(row_numbers)] = len(row)
            row = row + [""] * (width - len(row))
        ends_empty |= len(row_numbers) not in short and not row[named_width - 1]
        row_numbers.append(number)
        pending.extend(pick(row))

    with closing(layout.source.rows(report_progress)) as rows:
        below, first_number = islice(rows, layout.header_row, None), layout.header_row + 1
        while batch := list(islice(below, BATCH_ROWS)):
            if len(pending) > CHUNK_CELLS:
                flush()
            if _are_plain_data(batch, width, key_index):  # fast path, with no Python loop over rows
                ends_empty = ends_empty or not all(map(itemgetter(named_width - 1), batch))
                row_numbers.extend(range(first_number, first_number + len(batch)))
                pending.extend(chain.from_iterable(map(pick, batch)))
            else:
                for number, row in enumerate(batch, first_number):
                    add_row(number, row)
            first_number += len(batch)
    if not row_numbers and is_table:
        raise RankdeskError(f"{layout.path.name} has a header but no rows below it.")
    flush()
    # Some programs leave out every empty cell at the end of a row. Anywhere else, a short row is damage.
    trimmed = len(short) > 1 and not ends_empty
    cells = {
        name: (tags[name].build_column if name in tags else Texts.from_chunks)(chunks.pop(name))
        for name in columns
    }
    return Body(
        np.frombuffer(row_numbers, np.int64), cells, long if trimmed else short | long, dict(non_data_rows)
    )


def _are_plain_data(rows: list[list[str]], width: int, key_index: int) -> bool:
    """Return whether all rows have the header's width and a key that looks like an id."""
    if set(map(len, rows)) != {width}:
        return False
    return all(map(ID_LIKE_KEY, filterfalse(str.isdigit, set(map(itemgetter(key_index), rows)))))


def _is_comment(cells: list[str], header: list[str]) -> bool:
    """Return whether a row is a comment at the table's left edge. Damaged data is left to be a bad row."""
    filled = [index for index, cell in enumerate(cells) if cell]
    left_edge = next(index for index, title in enumerate(header) if title.strip())
    if not filled or filled[0] > left_edge:
        return False
    text, pieces = cells[filled[0]], split_wrapped_row(cells)[0] or cells
    values = sum(bool(NUMERIC_CELL(piece.strip())) for piece in pieces[1:])
    if len(filled) == 1:
        is_row = values > 1 or (values == 1 and bool(ID_LIKE_KEY(pieces[0])))
        return len(header) > 1 and bool(COMMENT_START.match(text)) and not is_row
    # A sentence that its commas have split may hold a year, but is not a full row with a number.
    return bool(COMMENT_SENTENCE.match(text)) and values + (len(filled) >= len(header)) <= 1


def _non_data_type(row: list[str], header: list[str], key_index: int, *, is_first: bool) -> str | None:
    """Return what a row is if it is not data: a comment, a total, a repeated header or a row of units."""
    cells = [cell.strip() for cell in row]
    filled = list(filter(None, cells)) or [""]
    key_cell = cells[key_index] if key_index < len(cells) else ""
    if _is_comment(cells, header):
        return "comment"
    if TOTAL_LABEL.fullmatch(key_cell) or (not key_cell and any(map(TOTAL_LABEL.fullmatch, filled))):
        return "total"
    if [cell.lstrip("\ufeff") for cell in cells] == [cell.strip() for cell in header]:
        return "repeated header"
    if (
        is_first
        and not key_cell.strip("-")
        and all(len(cell) <= 12 and not re.search(r"\d", cell) for cell in filled)
    ):
        return "units"
    return None
