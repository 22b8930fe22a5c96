"""Rankdesk's text, tag and id columns against Arrow's arrays, in the operations that the product uses.

    python -m benchmarks.text_columns FILES [--homes 6137 1000000]

The homes are Asheville's, repeated, with a suffix that makes each name and photo address distinct. Both sides
start from bytes that Postgres could send and end with Python's values, which must be equal. Times are
medians of the process's CPU time, taken in turns.

Arrow has two entrants, and a ratio is for the better one. "Kernels" uses `take` and `to_pylist`. "Views"
reads the same buffers through zero-copy NumPy views. Both keep a map from rows to positions, so reordering
moves no text, and append edits to a second array. Neither is charged for compacting those edits. Strings
have 32-bit offsets, which take less memory than `large_string`. It needs a pyarrow that has `search_sorted`.
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import sys
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from time import process_time
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.peers.stock import ASHEVILLE, TAGS
from benchmarks.peers.timing import print_head, print_row
from strategies.base.arrays import Column, Ints, concat_ranges, invert_permutation
from strategies.base.fields import object_array
from strategies.index.columns import PAGE_TYPE_BY_FIELD, concat_columns, reorder_columns
from strategies.index.homes import BLOCK_SIZE
from strategies.index.ids import Ids, encode_ids
from strategies.index.packed import END, TAG_SEPARATOR, UNKNOWN_TEXT, PackedColumn

CHUNK_ROWS = 10_000  # about what one query of a load returns
PAGE_SIZE = 24
HASH_JOIN_SHARE = 20  # looking for one id in so many pays for a pass over all
ROUNDS = 7
ROUND_SECONDS = 0.02
DICTIONARY_FIELDS = ("area", "building")
RANDOM = np.random.default_rng(0)

IMPORT_COST = """
import sys, time, psutil, rankdesk.api.app
assert "pyarrow" not in sys.modules
memory, began = psutil.Process().memory_info(), time.process_time()
import pyarrow.compute
seconds, after = time.process_time() - began, psutil.Process().memory_info()
shared = getattr(after, "shared", 0) - getattr(memory, "shared", 0)
print(f"Importing pyarrow.compute into an API worker: {1000 * seconds:.0f} ms,",
      f"{(after.rss - memory.rss) / 1e6:.0f} MB resident, of which {shared / 1e6:.0f} MB can be shared")
"""


def arrow_indices(numbers: Column) -> Any:
    """Wrap a NumPy array without `pa.array`, which is slower and imports pandas."""
    return pa.Array.from_buffers(pa.uint32(), len(numbers), [None, pa.py_buffer(numbers)])


def arrow_strings(data: bytes, offsets: Column, validity: bytes) -> Any:
    """Wrap one chunk of a load as a string array, without copying or validating it."""
    return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, data, validity)))


def arrow_array(field: str, chunks: Sequence[tuple[bytes, Column, bytes]]) -> Any:
    """Build a field's array: strings, a dictionary if values repeat, or lists of codes for tags."""
    strings = pa.chunked_array([arrow_strings(*chunk) for chunk in chunks])
    if field == "tags":
        lists = pc.split_pattern(strings, TAG_SEPARATOR).combine_chunks()
        return pa.ListArray.from_arrays(lists.offsets, dictionary_encoded(lists.values))
    strings = pa.concat_arrays(strings.chunks)
    return dictionary_encoded(strings) if field in DICTIONARY_FIELDS else strings


def dictionary_encoded(strings: Any) -> Any:
    """Encode strings with the narrowest codes that will do."""
    encoded = strings.dictionary_encode()
    codes = pa.from_numpy_dtype(np.min_scalar_type(len(encoded.dictionary)))
    return encoded.cast(pa.dictionary(codes, strings.type))


class Kernels:
    """Reads an array with Arrow's own functions."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def read_one(self, position: int) -> Any:
        value = self.array[position].as_py()
        return tuple(value) if isinstance(value, list) else value

    def read_many(self, positions: Column) -> list[Any]:
        taken = self.array.take(arrow_indices(positions))
        if isinstance(taken, pa.ListArray):
            return list(map(tuple, taken.cast(pa.list_(pa.string())).to_pylist()))
        return (taken.dictionary_decode() if isinstance(taken, pa.DictionaryArray) else taken).to_pylist()


class StringViews:
    """Reads a string array that has no nulls from its buffers."""

    def __init__(self, array: Any) -> None:
        _, offsets, data = array.buffers()
        self.offsets, self.data = np.frombuffer(offsets, np.int32), memoryview(data)

    def read_one(self, position: int) -> str:
        return str(self.data[self.offsets.item(position) : self.offsets.item(position + 1)], "utf-8")

    def read_many(self, positions: Column) -> list[Any]:
        edges = zip(self.offsets[positions].tolist(), self.offsets[positions + 1].tolist(), strict=True)
        return [str(self.data[start:stop], "utf-8") for start, stop in edges]


class DictionaryViews:
    """Reads a dictionary array from its codes, with each distinct value decoded once."""

    def __init__(self, array: Any) -> None:
        self.values = object_array([*array.dictionary.to_pylist(), None])
        codes = array.indices.fill_null(len(array.dictionary)) if array.null_count else array.indices
        self.codes = codes.to_numpy()

    def read_one(self, position: int) -> Any:
        return self.values[self.codes.item(position)]

    def read_many(self, positions: Column) -> list[Any]:
        return self.values.take(self.codes[positions]).tolist()


class ListViews:
    """Reads lists of dictionary codes from their buffers."""

    def __init__(self, array: Any) -> None:
        self.offsets, self.tags = array.offsets.to_numpy(), DictionaryViews(array.values)

    def read_one(self, position: int) -> tuple[str, ...]:
        codes = self.tags.codes[self.offsets.item(position) : self.offsets.item(position + 1)]
        return tuple(self.tags.values.take(codes).tolist())

    def read_many(self, positions: Column) -> list[Any]:
        starts = self.offsets[positions]
        lengths = self.offsets[positions + 1] - starts
        tags = tuple(self.tags.read_many(concat_ranges(starts, lengths)))
        return [tags[start:stop] for start, stop in pairwise([0, *lengths.cumsum().tolist()])]


def view_reader(array: Any) -> StringViews | DictionaryViews | ListViews:
    """Return the zero-copy reader for an array's type."""
    if isinstance(array, pa.ListArray):
        return ListViews(array)
    return DictionaryViews(array) if isinstance(array, pa.DictionaryArray) else StringViews(array)


@dataclass(frozen=True, slots=True)
class ArrowColumn:
    """A loaded array and its edits. `positions` has each row's index in the two, taken as one."""

    reader: Any
    positions: Column
    edits: Any = None

    def __getitem__(self, row: int) -> Any:
        position = self.positions.item(row)
        if position < len(self.positions):
            return self.reader.read_one(position)
        return Kernels(self.edits).read_one(position - len(self.positions))

    def take(self, rows: Ints) -> Column:
        if self.edits is None:
            return object_array(self.reader.read_many(self.positions.take(rows)))
        return object_array(map(self.__getitem__, rows.tolist()))

    def with_values(self, rows: Ints, values: Column) -> Self:
        edits = pa.array([*([] if self.edits is None else self.edits.to_pylist()), *values])
        positions = self.positions.copy()
        positions[rows] = len(positions) + np.arange(len(edits) - len(rows), len(edits))
        return replace(self, positions=positions, edits=edits)

    def reordered(self, rows: Ints) -> Self:
        return replace(self, positions=self.positions.take(rows))

    def extended(self, more: Self) -> Self:
        """Append a batch that is too large to keep as edits. Both columns are unedited and use `Kernels`."""
        array, batch = self.reader.array, more.reader.array
        array = pa.concat_arrays([array, batch if batch.type == array.type else batch.cast(array.type)])
        positions = np.append(self.positions, more.positions + len(self.positions))
        return replace(self, reader=Kernels(array), positions=positions)


@dataclass(frozen=True, slots=True)
class ArrowIds:
    """Sorted ids, with the row of each. `column` reads them by row, and its positions are the id order."""

    ascending: Any
    rows: Column
    column: ArrowColumn

    @classmethod
    def of(cls, ids: Any, order: Ints, reader: Callable[[Any], Any]) -> Self:
        by_id = pc.sort_indices(ids)
        ascending, rows = ids.take(by_id), invert_permutation(order).take(by_id.to_numpy().view(np.int64))
        return cls(ascending, rows, ArrowColumn(reader(ascending), invert_permutation(rows).view(np.uint32)))

    def rows_of(self, ids: list[str]) -> Ints:
        """Return the row of each id, or -1. Few ids are found by binary search, and many by a hash join."""
        wanted = pa.array(ids, pa.string())
        if len(ids) * HASH_JOIN_SHARE > len(self.rows):
            found = pc.index_in(self.ascending, wanted)
            rows, hits = np.full(len(ids), -1), pc.indices_nonzero(found.is_valid())
            rows[found.take(hits).to_numpy()] = self.rows[hits.to_numpy()]
            return rows
        positions = pc.search_sorted(self.ascending, wanted).to_numpy().clip(max=len(self.rows) - 1)
        is_found = pc.equal(self.ascending.take(arrow_indices(positions.astype(np.uint32))), wanted)
        return np.where(is_found.to_numpy(zero_copy_only=False), self.rows[positions], -1)


def sample_columns(files: Path, size: int) -> Iterator[tuple[str, list[Any]]]:
    """Yield `size` homes' values for one field of each shape. `building` stands for fields left empty."""
    with gzip.open(files / ASHEVILLE, "rt", encoding="utf-8", newline="") as file:
        listings = list(csv.DictReader(file))
    for listing in listings:
        listing["tags"] = tuple(json.loads(listing["amenities"])[:TAGS] or ["none"])
    homes = [listings[n] for n in RANDOM.permutation(size) % len(listings)]
    yield "id", [str(10**18 + int(n) * 10**7) for n in RANDOM.choice(8 * 10**11, size, replace=False)]
    yield "name", [f"{home['name']} #{n % 997}" for n, home in enumerate(homes)]
    yield "photo_url", [f"{home['picture_url']}?{n}" for n, home in enumerate(homes)]
    yield "area", [home["neighbourhood_cleansed"] for home in homes]
    yield "building", [None] * size
    yield "tags", [home["tags"] for home in homes]


def loaded_chunks(values: list[Any]) -> tuple[list[bytes], list[tuple[bytes, Column, bytes]]]:
    """Return a column as Postgres sends it to Rankdesk, and in Arrow's layout, which Arrow gets for free."""
    ours, arrow = [], []
    for start in range(0, len(values), CHUNK_ROWS):
        chunk = values[start : start + CHUNK_ROWS]
        texts = [(TAG_SEPARATOR.join(v) if isinstance(v, tuple) else v or "").encode() for v in chunk]
        ours.append(END.join(text or UNKNOWN_TEXT for text in texts))
        validity = np.packbits(list(map(bool, texts)), bitorder="little").tobytes()
        arrow.append((b"".join(texts), np.cumsum([0, *map(len, texts)], dtype=np.int32), validity))
    return ours, arrow


def print_comparison(size: int, field: str, title: str, figures: Sequence[float]) -> None:
    shown = (f"{figure:,.0f}" if figure >= 100 else f"{figure:.1f}" for figure in figures)
    print_row(f"{size:,}", field, title, *shown, f"{min(figures[1:]) / figures[0]:.2f}")


def microseconds(sides: Sequence[Any], work: Callable[[Any, Any], Any], cases: Sequence[Any]) -> list[float]:
    """Return each side's median CPU time of `work(side, case)`. The sides alternate on the same cases."""
    began = process_time()
    for side in sides:
        work(side, cases[0])
    calls = max(1, int(ROUND_SECONDS * len(sides) / (process_time() - began + 1e-6)))
    times = np.zeros((ROUNDS, len(sides)))
    for turn in range(ROUNDS):
        batch = [cases[n % len(cases)] for n in range(turn * calls, (turn + 1) * calls)]
        for index in RANDOM.permutation(len(sides)):
            side, began = sides[index], process_time()
            for case in batch:
                work(side, case)
            times[turn, index] = (process_time() - began) / calls
    return (1e6 * np.median(times, axis=0)).tolist()


def with_bytes_held(build: Callable[[], Any]) -> tuple[Any, int]:
    """Return what `build` returns, and the bytes that it holds in Python's heap and Arrow's pool."""
    before = pa.total_allocated_bytes()
    tracemalloc.start()
    built = build()
    held = tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes() - before
    tracemalloc.stop()
    return built, held


def builders(field: str, values: list[Any], order: Ints) -> list[Callable[[], Any]]:
    """Return, for each entrant, a function that loads the column and puts its rows in `order`."""
    ours, arrow = loaded_chunks(values)

    def build_ours() -> Any:
        if field == "id":
            return Ids().rearranged(
                concat_columns([np.array(data.split(END), np.bytes_) for data in ours]), order
            )
        column = concat_columns([PackedColumn.of(PAGE_TYPE_BY_FIELD[field].read(data)) for data in ours])
        return reorder_columns([(field, column)], order)[field]

    def build_arrow(reader: Callable[[Any], Any]) -> Any:
        if field == "id":
            return ArrowIds.of(arrow_array(field, arrow), order, reader)
        return ArrowColumn(reader(arrow_array(field, arrow)), order.astype(np.uint32))

    return [build_ours, partial(build_arrow, Kernels), partial(build_arrow, view_reader)]


def measure(field: str, values: list[Any]) -> None:
    """Print a row for each operation on one column."""
    size = len(values)
    order = RANDOM.permutation(size)  # rows are stored in no useful order, and held in spatial order
    expected, builds = object_array(values).take(order), builders(field, values, order)

    def compare(title: str, sides: Sequence[Any], work: Callable[..., Any], cases: Sequence[Any]) -> None:
        print_comparison(size, field, f"{title}, µs", microseconds(sides, work, cases))

    def draws(count: int) -> list[Ints]:
        number = np.clip(50_000 // count, ROUNDS, 2000)
        return [RANDOM.choice(size, min(count, size), replace=False) for _ in range(number)]

    compare("Load", builds, lambda build, _: build(), [None])
    built, held = zip(*map(with_bytes_held, builds), strict=True)
    print_comparison(size, field, "Bytes a home", [count / size for count in held])
    columns = [side.column if isinstance(side, ArrowIds) else side for side in built]
    for rows in (draws(PAGE_SIZE)[0], np.arange(size)):
        assert all(column.take(rows).tolist() == expected[rows].tolist() for column in columns)
    compare("One value", columns, lambda column, row: column[row], RANDOM.integers(size, size=9999).tolist())
    for count in (PAGE_SIZE, BLOCK_SIZE):
        compare(f"Take {count:,}", columns, lambda column, rows: column.take(rows), draws(count))
    compare("Take all", columns, lambda column, rows: column.take(rows), [np.arange(size)])
    if field == "id":
        finders = [lambda ids: built[0].rows_of(encode_ids(ids)), built[1].rows_of, built[2].rows_of]
        for count in (1, PAGE_SIZE, 1000, size):
            wanted = [(rows, expected[rows].tolist()) for rows in draws(count)]
            assert all(np.array_equal(find(wanted[0][1]), wanted[0][0]) for find in finders)
            compare(f"Find {count:,}", finders, lambda find, case: find(case[1]), wanted)
        return
    edits = [(rows, expected[rows[::-1]]) for rows in draws(3)]
    rows, new = edits[0]
    assert all(column.with_values(rows, new).take(rows).tolist() == new.tolist() for column in columns)
    compare("Replace 3", columns, lambda column, edit: column.with_values(*edit), edits)
    ours, arrow = columns[:2]  # both Arrow entrants reorder and grow in the same way
    movers = [lambda rows: reorder_columns([(field, ours)], rows), arrow.reordered, arrow.reordered]
    compare("Reorder", movers, lambda move, rows: move(rows), [np.roll(np.arange(size), 1)])
    count = max(1, size // 50)
    more = [build() for build in builders(field, values[:count], np.arange(count))]
    growers = [partial(concat_columns, [ours, more[0]]), *[partial(arrow.extended, more[1])] * 2]
    compare("Add 2%", growers, lambda grow, _: grow(), [None])
    copied = [with_bytes_held(grow)[1] / size for grow in growers]
    print_comparison(size, field, "Add 2%, new bytes a home", copied)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, help=f"the folder that holds {ASHEVILLE}")
    parser.add_argument("--homes", type=int, nargs="+", default=[6137, 1_000_000])
    options = parser.parse_args()
    print_head("Homes", "Column", "Operation", "Rankdesk", "Arrow kernels", "Arrow views", "Arrow / Rankdesk")
    for size in options.homes:
        for field, values in sample_columns(options.files, size):
            measure(field, values)
    print(f"\npyarrow {pa.__version__}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", flush=True)
    subprocess.run([sys.executable, "-c", IMPORT_COST], check=True)


if __name__ == "__main__":
    main()
