"""The column of ids, which is also how homes are found by id and ordered by it.

Ids are a sorted NumPy array of fixed width, not an Arrow array. A search reads or finds only a page of ids,
and for so few NumPy's calls cost less than Arrow's. `benchmarks.text_columns` compares the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from strategies.base.arrays import Column, Ints, invert_permutation
from strategies.base.fields import object_array
from strategies.index.packed import UNKNOWN_TEXT, CompactColumn

BULK_SHARE = 100  # looking up more than one id in this many pays for a pass over all ids' prefixes


def encode_ids(ids: Sequence[str] | Column) -> Column:
    """Encode ids as an array of UTF-8, which sorts as the text does. An encoded array passes through."""
    if isinstance(ids, np.ndarray) and ids.dtype.kind == "S":
        return ids
    # NumPy drops a trailing NUL, which would make an unknown id equal to a real home's.
    return np.array(
        [home_id.encode("utf-8", "surrogatepass").replace(b"\0", UNKNOWN_TEXT) for home_id in ids], np.bytes_
    )


def _prefixes(ids: Column) -> Column:
    """Return ids' first eight bytes as integers, which NumPy sorts and searches ten times as fast."""
    return ids.astype("S8").view(">u8").astype(np.uint64)


@dataclass(frozen=True, eq=False, slots=True)
class Ids(CompactColumn):
    """The id column. `ascending` has the sorted ids, `rows` the row of each, and `order` is its inverse."""

    ascending: Column = field(default_factory=lambda: encode_ids([]))
    rows: Column = field(default_factory=lambda: np.zeros(0, np.int32))
    order: Column = field(default_factory=lambda: np.zeros(0, np.int32))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Any:
        ids = self.ascending[self.order[rows]]
        return object_array(map(bytes.decode, ids.tolist())) if isinstance(ids, np.ndarray) else ids.decode()

    def _sorted_indexes(self, ids: Column) -> Ints:
        """Return each id's index in `ascending`. For an id that is absent, the index means nothing."""
        indexes, unresolved = np.zeros(len(ids), np.int64), np.arange(len(ids))
        if len(ids) * BULK_SHARE > len(self):
            prefixes = _prefixes(ids)
            unresolved = prefixes.argsort()  # sorted lookups make better use of the CPU cache
            indexes[unresolved] = _prefixes(self.ascending).searchsorted(prefixes.take(unresolved))
            unresolved = unresolved[
                self.ascending.take(indexes.take(unresolved), mode="clip") != ids.take(unresolved)
            ]
        indexes[unresolved] = self.ascending.searchsorted(ids.take(unresolved).astype(self.ascending.dtype))
        return indexes

    def rows_of(self, ids: Column) -> Ints:
        """Return the row of each encoded id, or -1 for one that is not here."""
        rows = np.full(len(ids), -1)
        if len(self):
            indexes = np.minimum(self._sorted_indexes(ids), len(self) - 1)
            rows = np.where(self.ascending.take(indexes) == ids, self.rows.take(indexes), rows)
        return rows

    def rearranged(self, added: Column, order: Ints) -> "Ids":
        """Return a copy with encoded ids added after the last row, and all rows then taken in `order`."""
        old = self.ascending.astype(np.result_type(self.ascending, added), copy=False)
        by_id = _prefixes(added).argsort()
        by_id = by_id.take(added.take(by_id).argsort(kind="stable"))
        added = added.take(by_id)
        indexes = old.searchsorted(added)
        rows = invert_permutation(order).take(np.insert(self.rows, indexes, by_id + len(old)))
        return Ids(np.insert(old, indexes, added), rows, invert_permutation(rows))
