"""The column of ids, which is also how homes are found by id and ordered by it.

Ids are a sorted NumPy array of fixed width, not an Arrow array. A search reads or finds only a page of ids,
and for so few NumPy's calls cost less than Arrow's. `benchmarks.text_columns` compares the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from strategies.base.arrays import Column, Ints, inverse
from strategies.base.fields import objects
from strategies.index.packed import UNKNOWN, Compact

BULK_SHARE = 100  # looking for one id in so many pays for a pass over all


def spelled(ids: Sequence[str] | Column) -> Column:
    """Ids as an array of UTF-8, which sorts as the text does. One that is so already is given back."""
    if isinstance(ids, np.ndarray) and ids.dtype.kind == "S":
        return ids
    # NumPy drops a NUL at the end, which would make an id that no home has equal to one that a home has.
    return np.array([one.encode("utf-8", "surrogatepass").replace(b"\0", UNKNOWN) for one in ids], np.bytes_)


def _starts(ids: Column) -> Column:
    """The first eight bytes as numbers, which NumPy sorts and searches ten times as fast as whole ids."""
    return ids.astype("S8").view(">u8").astype(np.uint64)


@dataclass(frozen=True, eq=False, slots=True)
class Ids(Compact):
    """`ascending` has all ids, `rows` the row of each of those, and `order` each row's place among them."""

    ascending: Column = field(default_factory=lambda: spelled([]))
    rows: Column = field(default_factory=lambda: np.zeros(0, np.int32))
    order: Column = field(default_factory=lambda: np.zeros(0, np.int32))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Any:
        ids = self.ascending[self.order[rows]]
        return objects(map(bytes.decode, ids.tolist())) if isinstance(ids, np.ndarray) else ids.decode()

    def _places(self, ids: Column) -> Ints:
        """Where each id is in `ascending`, if it is there at all."""
        places, unsure = np.zeros(len(ids), np.int64), np.arange(len(ids))
        if len(ids) * BULK_SHARE > len(self):
            starts = _starts(ids)
            unsure = starts.argsort()  # neighbouring searches find their way in the processor's cache
            places[unsure] = _starts(self.ascending).searchsorted(starts.take(unsure))
            unsure = unsure[self.ascending.take(places.take(unsure), mode="clip") != ids.take(unsure)]
        places[unsure] = self.ascending.searchsorted(ids.take(unsure).astype(self.ascending.dtype))
        return places

    def rows_of(self, ids: Column) -> Ints:
        """The row of each spelled id, or -1 for one that is not here."""
        rows = np.full(len(ids), -1)
        if len(self):
            places = np.minimum(self._places(ids), len(self) - 1)
            rows = np.where(self.ascending.take(places) == ids, self.rows.take(places), rows)
        return rows

    def rearranged(self, added: Column, order: Ints) -> "Ids":
        """With spelled ids added after the last row, and all rows then taken in `order`."""
        old = self.ascending.astype(np.result_type(self.ascending, added), copy=False)
        by_id = _starts(added).argsort()
        by_id = by_id.take(added.take(by_id).argsort(kind="stable"))
        added = added.take(by_id)
        places = old.searchsorted(added)
        rows = inverse(order).take(np.insert(self.rows, places, by_id + len(old)))
        return Ids(np.insert(old, places, added), rows, inverse(rows))
