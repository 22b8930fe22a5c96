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
from rankdesk.ingest.parsing.sources import cells_inside, unwrapped
from rankdesk.ingest.parsing.tags import TagReader
from rankdesk.ingest.parsing.texts import tidy
from strategies.base.arrays import Ints

CHUNK_CELLS = 100_000
BATCH_ROWS = 200  # too few to start the garbage collector
TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|average)\b:?(?: \(.*\))?", re.I
)
REMARK = re.compile(r"#|//|```|\S+ \S+ \S|.*:|\(?\d+ (?:rows?|records?)", re.I)
SENTENCE = re.compile(r"#+ ?[^\W\d]+:? \S")
VALUE = re.compile(r"[-+$€£]?\d[\d.,:/-]*").fullmatch
ORDINARY_KEY = re.compile(r"[\w.-]*\d[\w.-]*").fullmatch


@dataclass(frozen=True, eq=False)
class Body:
    """`numbers` are row numbers as a spreadsheet shows them. `misshapen` gives some rows' counts of cells.

    `passed_over` lists the numbers of the rows that are not data, by what they are.
    """

    numbers: Ints
    cells: dict[str, Texts]
    misshapen: dict[int, int]
    passed_over: dict[str, list[int]]


def read_body(layout: Layout, report: Callable[[float], None]) -> Body:
    width, columns = len(layout.header), layout.columns
    key = layout.places[next(iter(columns))]
    named_width = max(place + 1 for place, header in enumerate(layout.header) if header.strip())
    picked = [layout.places[name] for name in columns]
    picked = picked if len(picked) > 1 else [key, key]  # so that `pick` gives a tuple
    pick = itemgetter(*picked)
    chunks: dict[str, list[pa.Array]] = {name: [] for name in columns}
    tags = {name: TagReader() for name, column in columns.items() if column.kind == "tags"}
    passed_over: defaultdict[str, list[int]] = defaultdict(list)
    # One flat list of cells, because thousands of live rows would keep the garbage collector busy.
    numbers, pending, stride = array("q"), list[str](), len(picked)
    is_table = layout.source.is_table
    short, long, ends_empty = dict[int, int](), dict[int, int](), False

    def flush() -> None:
        limits.at_most(len(numbers), layout.form.most_rows, "rows")
        cells = pa.array(pending, pa.large_string())
        for place, name in enumerate(columns):
            encoded = cells[place::stride].dictionary_encode()
            texts = tidy(encoded.dictionary)
            texts = (tags[name].numbered(texts) if name in tags else texts).dictionary_encode()
            chunks[name].append(texts.take(encoded.indices))
        pending.clear()

    def take(number: int, row: list[str]) -> None:
        nonlocal ends_empty
        if len(row) != width or not ORDINARY_KEY(row[key]):
            if is_table and not any(cell.strip(" \t\x1a\xa0") for cell in row):
                return
            row = unwrapped(row, width)
            if is_table and (what := _not_data(row, layout.header, key, is_first=not numbers)):
                passed_over[what].append(number)
                return
            if len(row) < named_width:
                short[len(numbers)] = len(row)
            elif any(cell.strip() for cell in row[width:]):
                long[len(numbers)] = len(row)
            row = row + [""] * (width - len(row))
        ends_empty |= len(numbers) not in short and not row[named_width - 1]
        numbers.append(number)
        pending.extend(pick(row))

    with closing(layout.source.rows(report)) as rows:
        below, first = islice(rows, layout.header_row, None), layout.header_row + 1
        while batch := list(islice(below, BATCH_ROWS)):
            if len(pending) > CHUNK_CELLS:
                flush()
            if _are_ordinary(batch, width, key):  # nearly all are, and are taken without a loop in Python
                ends_empty = ends_empty or not all(map(itemgetter(named_width - 1), batch))
                numbers.extend(range(first, first + len(batch)))
                pending.extend(chain.from_iterable(map(pick, batch)))
            else:
                for number, row in enumerate(batch, first):
                    take(number, row)
            first += len(batch)
    if not numbers and is_table:
        raise RankdeskError(f"{layout.path.name} has a header but no rows below it.")
    flush()
    # Some programs leave out every empty cell at the end of a row. Anywhere else, a short row is damage.
    trimmed = len(short) > 1 and not ends_empty
    cells = {name: (tags[name].column if name in tags else Texts.of)(chunks.pop(name)) for name in columns}
    return Body(np.frombuffer(numbers, np.int64), cells, long if trimmed else short | long, dict(passed_over))


def _are_ordinary(rows: list[list[str]], width: int, key: int) -> bool:
    """Whether all rows have the header's width and a key that looks like an id."""
    if set(map(len, rows)) != {width}:
        return False
    return all(map(ORDINARY_KEY, filterfalse(str.isdigit, set(map(itemgetter(key), rows)))))


def _is_comment(cells: list[str], header: list[str]) -> bool:
    """Whether a row is a remark at the table's left edge. Damaged data is left to be a bad row."""
    filled = [place for place, cell in enumerate(cells) if cell]
    left_edge = next(place for place, title in enumerate(header) if title.strip())
    if not filled or filled[0] > left_edge:
        return False
    text, pieces = cells[filled[0]], cells_inside(cells)[0] or cells
    values = sum(bool(VALUE(piece.strip())) for piece in pieces[1:])
    if len(filled) == 1:
        is_row = values > 1 or (values == 1 and bool(ORDINARY_KEY(pieces[0])))
        return len(header) > 1 and bool(REMARK.match(text)) and not is_row
    # A sentence that its commas have split may hold a year, but is not a full row with a number.
    return bool(SENTENCE.match(text)) and values + (len(filled) >= len(header)) <= 1


def _not_data(row: list[str], header: list[str], key: int, *, is_first: bool) -> str | None:
    cells = [cell.strip() for cell in row]
    filled = list(filter(None, cells)) or [""]
    own_key = cells[key] if key < len(cells) else ""
    if _is_comment(cells, header):
        return "comment"
    if TOTAL.fullmatch(own_key) or (not own_key and any(map(TOTAL.fullmatch, filled))):
        return "total"
    if [cell.lstrip("\ufeff") for cell in cells] == [cell.strip() for cell in header]:
        return "repeated header"
    if (
        is_first
        and not own_key.strip("-")
        and all(len(cell) <= 12 and not re.search(r"\d", cell) for cell in filled)
    ):
        return "units"
    return None
