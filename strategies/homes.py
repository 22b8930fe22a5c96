"""Homes as read-only columns in spatial order, so that a search touches only nearby rows."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from strategies.arrays import Column, Floats, Ints
from strategies.fields import FIELDS, objects
from strategies.geo import Bounds, Vectors, unit_vectors

T = TypeVar("T")

DEFAULT_PRIORITY = 50
BANDS_PER_DEGREE = 10
BAND_WIDTH = 512  # any number above the 360 degrees of a band
MOST_DERIVED = 96


class Homes:
    """One column for each of `FIELDS`, and four more.

    `market` is the market's id, `priority` the standing priority, `attributes` a dict of further columns
    or None, and `slot` a number that stays with a home when rows move, which the calendar goes by.
    """

    def __init__(
        self, columns: dict[str, Column], derived: dict[Hashable, tuple[frozenset[str], Any]]
    ) -> None:
        for column in columns.values():
            column.flags.writeable = False
        self.columns = columns
        self._derived = derived

    @classmethod
    def empty(cls) -> Self:
        return cls(_blank_columns(0) | {"slot": np.zeros(0, np.int64)}, {})

    def __len__(self) -> int:
        return len(self.columns["id"])

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def derived(self, key: Hashable, fields: Iterable[str], compute: Callable[[], T]) -> T:
        """Something computed from `fields` once, and kept until one of them changes or rows move."""
        entry = self._derived.get(key)
        if entry is None:
            entry = frozenset(fields), compute()
            # Replaced whole, because other threads are reading it.
            self._derived = dict([*self._derived.items(), (key, entry)][-MOST_DERIVED:])
        value: T = entry[1]
        return value

    def record(self, row: int) -> dict[str, Any]:
        """The fields of one home as plain values."""
        return {name: field.value(self[name][row]) for name, field in FIELDS.items()}

    @property
    def vectors(self) -> Vectors:
        return self.derived("vectors", (), lambda: unit_vectors(self["latitude"], self["longitude"]))

    @property
    def _by_id(self) -> Ints:
        return self.derived("by id", (), lambda: np.argsort(self["id"], kind="stable"))

    @property
    def id_order(self) -> Ints:
        """Each home's place when ids are sorted as text."""
        return self.derived("id order", (), lambda: np.argsort(self._by_id))

    def rows_of(self, ids: Sequence[str] | Column) -> Ints:
        """The row of each id, or -1 for an id that is not here."""
        wanted = objects(ids)
        if not len(self):
            return np.full(len(wanted), -1)
        places = np.minimum(self["id"].searchsorted(wanted, sorter=self._by_id), len(self) - 1)
        rows = self._by_id[places]
        return np.where(self["id"][rows] == wanted, rows, -1)

    def rows_in_market(self, market_id: int) -> Ints:
        return self.derived(
            ("market", market_id), ["market"], lambda: np.flatnonzero(self["market"] == market_id)
        )

    def rows_near(self, bounds: Bounds) -> Ints:
        """Ascending rows that include every home in the box, and some just north and south of it."""
        keys = self.derived("keys", (), lambda: _spatial_keys(self["latitude"], self["longitude"]))
        west, east = bounds.west + 180 - 1e-6, bounds.east + 180 + 1e-6
        if bounds.west <= bounds.east:
            edges = [west, east]
        else:
            edges = [-1, east, west, 361] if east < west else [-1, 361]
        first, last = (int((latitude + 90) * BANDS_PER_DEGREE) for latitude in (bounds.south, bounds.north))
        cuts = keys.searchsorted(
            [band * BAND_WIDTH + edge for band in range(first, last + 1) for edge in edges]
        )
        return np.concatenate([np.arange(start, stop) for start, stop in cuts.reshape(-1, 2).tolist()])

    def changed(self, changes: Mapping[str, Column]) -> "Homes":
        """These homes with some rows updated or added, sharing every column that stays the same.

        `changes` holds `id`, each id once, and any other columns. A new home needs coordinates.
        """
        rows = self.rows_of(changes["id"])
        known, added = rows >= 0, int((rows < 0).sum())
        columns, touched = dict(self.columns), set()
        for name, values in changes.items():
            old, new = self[name][rows[known]], values[known]
            if not np.array_equal(old, new, equal_nan=old.dtype == np.float64):
                columns[name] = self[name].copy()
                columns[name][rows[known]] = new
                touched.add(name)
        if not added and touched.isdisjoint(("latitude", "longitude")):
            kept = {key: entry for key, entry in self._derived.items() if touched.isdisjoint(entry[0])}
            return Homes(columns, kept)
        fresh = _blank_columns(added) | {name: values[~known] for name, values in changes.items()}
        fresh["slot"] = len(self) + np.argsort(
            np.argsort(_spatial_keys(fresh["latitude"], fresh["longitude"]))
        )
        columns = {name: np.concatenate([column, fresh[name]]) for name, column in columns.items()}
        order = np.argsort(_spatial_keys(columns["latitude"], columns["longitude"]), kind="stable")
        return Homes({name: column[order] for name, column in columns.items()}, {})


def columns_of(records: Sequence[Mapping[str, Any]]) -> dict[str, Column]:
    """Homes given as plain values, in the form `Homes.changed` takes. A key one record lacks is unknown."""
    names = {name for record in records for name in record} | {"id"}
    return {name: column_of(name, [record.get(name) for record in records]) for name in names}


def column_of(name: str, values: Sequence[Any]) -> Column:
    if name == "market":
        return np.array([value or 0 for value in values], np.int64)
    if name == "priority":
        return np.array([DEFAULT_PRIORITY if value is None else value for value in values], np.float64)
    return objects(values) if name == "attributes" else FIELDS[name].column(values)


def _blank_columns(count: int) -> dict[str, Column]:
    return {
        name: column_of(name, [None]).repeat(count) for name in (*FIELDS, "market", "priority", "attributes")
    }


def _spatial_keys(latitudes: Floats, longitudes: Floats) -> Floats:
    """Sort keys that run west to east along one band of latitude after another."""
    return np.floor((latitudes + 90) * BANDS_PER_DEGREE) * BAND_WIDTH + (longitudes + 180)
