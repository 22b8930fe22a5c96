"""Operations on a column of homes, whether it is a NumPy array or packed text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from strategies.base.arrays import Column, Ints
from strategies.base.fields import FIELDS
from strategies.index.packed import PackedColumn, Page, TagPage, TextPage

AnyColumn = Column | PackedColumn

PAGE_TYPE_BY_FIELD: dict[str, type[Page]] = {
    name: TagPage if field.kind == "tags" else TextPage
    for name, field in FIELDS.items()
    if field.kind in ("text", "tags") and name != "id"
}


def to_stored_column(name: str, column: AnyColumn) -> AnyColumn:
    """Convert a column to the form in which `Homes` stores it: packed for text and tags, else unchanged."""
    if name not in PAGE_TYPE_BY_FIELD or isinstance(column, PackedColumn):
        return column
    return PackedColumn.of(PAGE_TYPE_BY_FIELD[name].of(column) if len(column) else [])


def concat_columns(parts: Sequence[Any]) -> AnyColumn:
    """Concatenate the parts of one column."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return PackedColumn.concat(parts) if isinstance(parts[0], PackedColumn) else np.concatenate(parts)


def reorder_columns(columns: Iterable[tuple[str, AnyColumn]], rows: Ints) -> dict[str, AnyColumn]:
    """Return the columns with their rows taken in the order `rows`.

    To save memory, all-NaN columns share one array, and neighbouring packed columns share equal addresses.
    """
    result: dict[str, AnyColumn] = {}
    blank, addresses, reordered_addresses = np.full(len(rows), np.nan), rows[:0], rows[:0]
    for name, column in columns:
        if not isinstance(column, PackedColumn):
            result[name] = blank if is_all_nan(column) else column.take(rows)
            continue
        if not np.array_equal(column.addresses, addresses):
            addresses, reordered_addresses = column.addresses, column.addresses.take(rows)
        result[name] = PackedColumn(column.pages, reordered_addresses)
    return result


def replace_rows(column: AnyColumn, rows: Ints, values: Column) -> AnyColumn:
    """Return a copy of the column with `values` at `rows`."""
    if isinstance(column, PackedColumn):
        return column.with_values(rows, values)
    column = column.copy()
    column[rows] = values
    return column


def differing_indexes(old: Column, new: Column) -> Ints:
    """Return the indexes at which two columns differ. Two NaNs count as equal."""
    differs = old != new
    return np.flatnonzero(differs & ~(np.isnan(old) & np.isnan(new)) if old.dtype == np.float64 else differs)


def is_all_nan(column: Column) -> bool:
    """Return whether a column is numeric and all NaN."""
    return column.dtype == np.float64 and bool(np.isnan(column).all())
