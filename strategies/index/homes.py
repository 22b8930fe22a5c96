"""Homes as read-only columns in spatial order, so that a search touches only nearby rows."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np

from strategies.base.arrays import Column, Floats, Ints, invert_permutation
from strategies.base.budget import costly_property, report_cache_miss, spend
from strategies.base.fields import FIELDS, object_array
from strategies.base.geo import Bounds, Vectors, unit_vectors
from strategies.index.columns import (
    AnyColumn,
    concat_columns,
    differing_indexes,
    reorder_columns,
    replace_rows,
    to_stored_column,
)
from strategies.index.ids import Ids, encode_ids

T = TypeVar("T")

RPV_DAYS = {"rpv_1d": 1, "rpv_7d": 7, "rpv_30d": 30}
COMPUTED_COLUMNS = (*RPV_DAYS, "repost_group")
COLUMNS = (*FIELDS, "market", "priority", "attributes", *COMPUTED_COLUMNS)
DEFAULT_PRIORITY = 50
BANDS_PER_DEGREE = 10
BAND_WIDTH = 512  # any number above the 360 degrees of a band
MAX_DERIVED = 96  # entries in the cache of `Homes.derived`; the oldest is dropped first
BLOCK_SIZE = 2048  # slots in a block, the unit in which text indexes are built and invalidated


@dataclass(frozen=True, eq=False)
class _Layout:
    """Lookup structures that stay valid for as long as no row moves."""

    latitudes: Floats
    longitudes: Floats
    slots: Ints

    @costly_property
    def keys(self) -> Floats:
        return _spatial_keys(self.latitudes, self.longitudes)

    @costly_property
    def vectors(self) -> Vectors:
        return unit_vectors(self.latitudes, self.longitudes)

    @costly_property
    def rows_by_slot(self) -> Column:
        return invert_permutation(self.slots)


@dataclass(eq=False, slots=True)
class _Cell:
    """The cached value of one block. All versions of `Homes` in which the block is unchanged share it."""

    value: Any = None


class Homes:
    """An immutable table of homes, with a column for each of `FIELDS` and a few more.

    `market` is the market's id, `priority` the base priority (the one without dates), `attributes` a dict of
    further columns or None, and `slot` a number that stays with a home when rows move, which the calendar is
    indexed by. Those in `COMPUTED_COLUMNS` are NaN unless set. Copies of one home share a `repost_group`.
    Ids, texts and tags are `CompactColumn`s: they can be indexed and iterated, but are not arrays.
    """

    def __init__(
        self,
        columns: dict[str, Any],
        layout: _Layout,
        derived: dict[Hashable, tuple[frozenset[str], Any]],
        by_block: dict[Hashable, tuple[frozenset[str], list[_Cell]]],
    ) -> None:
        for column in columns.values():
            if isinstance(column, np.ndarray):
                column.flags.writeable = False
        self.columns = columns
        self._layout, self._derived, self._by_block = layout, derived, by_block

    @classmethod
    def empty(cls) -> Self:
        columns = {name: to_stored_column(name, column_of(name, [])) for name in COLUMNS}
        slots = np.zeros(0, np.int64)
        return cls(columns | {"id": Ids(), "slot": slots}, _Layout(np.zeros(0), np.zeros(0), slots), {}, {})

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def derived(self, key: Hashable, fields: Iterable[str], compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` until one of `fields` changes or rows move."""
        entry = self._derived.get(key)
        if entry is None:
            report_cache_miss(key)
            entry = frozenset(fields), compute()
            # Replaced whole, because other threads are reading it.
            self._derived = dict([*self._derived.items(), (key, entry)][-MAX_DERIVED:])
        value: T = entry[1]
        return value

    def derived_per_market(
        self, key: Hashable, fields: Iterable[str], market_id: int | None, compute: Callable[[], T]
    ) -> T:
        """Cache a value for each market, as `derived` does.

        All markets share one cache entry, so that many markets evict nothing else.
        """
        by_market: dict[int | None, T] = self.derived(key, chain(["market"], fields), dict)
        if market_id not in by_market:
            report_cache_miss(key)
            by_market[market_id] = compute()
        return by_market[market_id]

    def derived_per_block(
        self, key: Hashable, fields: Iterable[str], block: int, compute: Callable[[Ints], T]
    ) -> T:
        """Return `compute(rows)` for one block of slots, cached until `fields` change in that block.

        Neighbouring homes that are loaded together get neighbouring slots, so a search touches few blocks.
        """
        entry = self._by_block.get(key)
        if entry is None:
            # All cells at once, so that what is built after a change also reaches the changed homes.
            cells = [_Cell() for _ in range(len(self) // BLOCK_SIZE + 1)]
            entry = self._by_block.setdefault(key, (frozenset(fields), cells))
        cell = entry[1][block]
        if cell.value is None:
            report_cache_miss(key)
            cell.value = compute(self._layout.rows_by_slot[block * BLOCK_SIZE : (block + 1) * BLOCK_SIZE])
        value: T = cell.value
        return value

    def record(self, row: int) -> dict[str, Any]:
        """Return the fields of one home as plain values."""
        return {name: field.value(self[name][row]) for name, field in FIELDS.items()}

    @property
    def vectors(self) -> Vectors:
        return self._layout.vectors

    @property
    def id_order(self) -> Column:
        """Each home's position when ids are sorted as text."""
        return self.columns["id"].order

    def encoded_ids(self, rows: Ints) -> Column:
        """Return the ids of some rows in UTF-8, padded with zeros to one width."""
        return self.columns["id"].ascending.take(self.id_order.take(rows))

    def rows_of(self, ids: Sequence[str] | Column) -> Ints:
        """Return the row of each id, or -1 for an id that is not here."""
        return self.columns["id"].rows_of(encode_ids(ids))

    def rows_in_market(self, market_id: int) -> Ints:
        return self.derived_per_market(
            "rows", [], market_id, lambda: np.flatnonzero(self["market"] == market_id)
        )

    def active_in_market(self, market_id: int) -> Ints:
        rows = self.rows_in_market(market_id)
        return rows[self["active"][rows]]

    def rows_near(self, bounds: Bounds) -> Ints:
        """Return ascending rows that include every home in the box, and some just north and south of it."""
        west, east = bounds.west + 180 - 1e-6, bounds.east + 180 + 1e-6
        if bounds.west <= bounds.east:
            edges = [west, east]
        else:
            edges = [-1, east, west, 361] if east < west else [-1, 361]
        first, last = (int((latitude + 90) * BANDS_PER_DEGREE) for latitude in (bounds.south, bounds.north))
        cuts = self._layout.keys.searchsorted(
            [band * BAND_WIDTH + edge for band in range(first, last + 1) for edge in edges]
        )
        return np.concatenate([np.arange(start, stop) for start, stop in cuts.reshape(-1, 2).tolist()])

    def with_changes(self, changes: Mapping[str, AnyColumn]) -> "Homes":
        """Return these homes with some rows updated or added, sharing every column that stays the same.

        `changes` holds `id`, each id once, and any other columns. A new home needs coordinates.
        """
        ids = encode_ids(changes["id"][:])
        rows, changes = self.rows_of(ids), {name: column for name, column in changes.items() if name != "id"}
        existing, added = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        rows, columns = rows.take(existing), dict(self.columns)
        blocks: dict[str, set[int]] = {}  # the blocks that change, by column
        for name, values in changes.items():
            new = values[existing]
            if len(indexes := differing_indexes(self[name][rows], new)):
                columns[name] = replace_rows(self[name], rows.take(indexes), new.take(indexes))
                blocks[name] = set((self["slot"].take(rows.take(indexes)) // BLOCK_SIZE).tolist())
        by_block = self._cells_after(blocks, len(added))
        if not len(added) and blocks.keys().isdisjoint(("latitude", "longitude")):
            still_valid = {key: entry for key, entry in self._derived.items() if entry[0].isdisjoint(blocks)}
            return Homes(columns, self._layout, still_valid, by_block)
        if len(existing):
            changes = {name: values[added] for name, values in changes.items()}
        return Homes(*self._rearranged(columns, ids.take(added), changes), {}, by_block)

    def _cells_after(
        self, changed: Mapping[str, set[int]], added: int
    ) -> dict[Hashable, tuple[frozenset[str], list[_Cell]]]:
        """Return the blocks' caches, emptied where one of their fields has `changed` or homes are `added`."""
        reused, count = len(self) // BLOCK_SIZE + (not added), (len(self) + added) // BLOCK_SIZE + 1
        by_block = {}
        for key, (fields, old) in self._by_block.copy().items():
            cells = old[:reused] + [_Cell() for _ in range(reused, count)]
            for block in chain.from_iterable(changed.get(name, ()) for name in fields):
                cells[block] = _Cell()
            by_block[key] = fields, cells
        return by_block

    def _rearranged(
        self, columns: dict[str, Any], ids: Column, added: Mapping[str, Any]
    ) -> tuple[dict[str, Any], _Layout]:
        """Return the columns with some homes added, all in spatial order again."""

        def added_column(name: str) -> Any:
            return added[name] if name in added else column_of(name, [None]).repeat(len(ids))

        keys = _spatial_keys(added_column("latitude"), added_column("longitude"))
        added = {
            **added,
            "slot": invert_permutation(np.lexsort([keys, added_column("market")])) + np.int64(len(self)),
        }
        order = np.append(_spatial_keys(columns["latitude"], columns["longitude"]), keys).argsort(
            kind="stable"
        )
        grown = (
            (name, concat_columns([column, to_stored_column(name, added_column(name))]))
            for name, column in columns.items()
            if name != "id"
        )
        new: dict[str, Any] = {"id": columns["id"].rearranged(ids, order), **reorder_columns(grown, order)}
        return new, _Layout(new["latitude"], new["longitude"], new["slot"])


class Blocks:
    """The blocks that some homes are in, for reading per-block caches such as the text indexes."""

    def __init__(self, homes: Homes, rows: Ints) -> None:
        self._slots = homes["slot"].take(rows)
        self._first = int(self._slots.min()) // BLOCK_SIZE if len(rows) else 0
        self._slots -= self._first * BLOCK_SIZE
        blocks = self._slots // BLOCK_SIZE
        self._is_touched = np.zeros(blocks.max(initial=0) + 1, bool)
        self._is_touched[blocks] = True

    def take(self, indexes: Ints) -> "Blocks":
        """Narrow to the homes at `indexes`. `gather` still reads every block of the original homes."""
        subset = object.__new__(Blocks)
        subset._slots, subset._first, subset._is_touched = (
            self._slots.take(indexes),
            self._first,
            self._is_touched,
        )
        return subset

    def gather(self, dtype: Any, fill: Callable[[int, Column], None]) -> Column:
        """Return a value for each home. `fill` gets each block's number, and zeros to set for its slots."""
        blocks = self._is_touched.nonzero()[0].tolist()
        spend(len(blocks) * BLOCK_SIZE)
        values = np.zeros((len(self._is_touched), BLOCK_SIZE), dtype)
        for block in blocks:
            fill(self._first + block, values[block])
        return values.take(self._slots)


def columns_of(records: Sequence[Mapping[str, Any]]) -> dict[str, Column]:
    """Convert homes given as plain values to columns for `Homes.with_changes`. A missing key is unknown."""
    names = {name for record in records for name in record} | {"id"}
    return {name: column_of(name, [record.get(name) for record in records]) for name in names}


def column_of(name: str, values: Sequence[Any]) -> Column:
    """Convert plain values to the column `name`. None becomes its default, or unknown."""
    if name == "market":
        return np.array([value or 0 for value in values], np.int64)
    if name == "priority":
        return np.array([DEFAULT_PRIORITY if value is None else value for value in values], np.float64)
    if name in COMPUTED_COLUMNS:
        return np.array(values, np.float64)
    return object_array(values) if name == "attributes" else FIELDS[name].column(values)


def _spatial_keys(latitudes: Floats, longitudes: Floats) -> Floats:
    """Return sort keys that run west to east along one band of latitude after another."""
    return np.floor((latitudes + 90) * BANDS_PER_DEGREE) * BAND_WIDTH + (longitudes + 180)
