"""Operations on a column of homes, whether it is a NumPy array or packed text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from strategies.base.arrays import Column, Ints
from strategies.base.fields import FIELDS
from strategies.index.packed import Packed, Page, TagPage, TextPage

AnyColumn = Column | Packed

PACKED: dict[str, type[Page]] = {
    name: TagPage if field.kind == "tags" else TextPage
    for name, field in FIELDS.items()
    if field.kind in ("text", "tags") and name != "id"
}


def held(name: str, column: AnyColumn) -> AnyColumn:
    """Convert a column to the form in which `Homes` stores it: packed for text and tags, else unchanged."""
    if name not in PACKED or isinstance(column, Packed):
        return column
    return Packed.of(PACKED[name].of(column) if len(column) else [])


def joined(parts: Sequence[Any]) -> AnyColumn:
    """Concatenate the parts of one column."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return Packed.joined(parts) if isinstance(parts[0], Packed) else np.concatenate(parts)


def reordered(columns: Iterable[tuple[str, AnyColumn]], rows: Ints) -> dict[str, AnyColumn]:
    """Return the columns with their rows taken in the order `rows`.

    To save memory, all-NaN columns share one array, and neighbouring packed columns share equal addresses.
    """
    result: dict[str, AnyColumn] = {}
    blank, addresses, reordered_addresses = np.full(len(rows), np.nan), rows[:0], rows[:0]
    for name, column in columns:
        if not isinstance(column, Packed):
            result[name] = blank if is_blank(column) else column.take(rows)
            continue
        if not np.array_equal(column.places, addresses):
            addresses, reordered_addresses = column.places, column.places.take(rows)
        result[name] = Packed(column.pages, reordered_addresses)
    return result


def replaced(column: AnyColumn, rows: Ints, values: Column) -> AnyColumn:
    """Return a copy of the column with `values` at `rows`."""
    if isinstance(column, Packed):
        return column.replaced(rows, values)
    column = column.copy()
    column[rows] = values
    return column


def differing(old: Column, new: Column) -> Ints:
    """Return the indexes at which two columns differ. Two NaNs count as equal."""
    differs = old != new
    return np.flatnonzero(differs & ~(np.isnan(old) & np.isnan(new)) if old.dtype == np.float64 else differs)


def is_blank(column: Column) -> bool:
    """Return whether a column is numeric and all NaN."""
    return column.dtype == np.float64 and bool(np.isnan(column).all())
