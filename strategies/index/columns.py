"""How each column of homes is held, and the few ways in which one is made from others."""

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
    """A column in the form that homes keep it in."""
    if name not in PACKED or isinstance(column, Packed):
        return column
    return Packed.of(PACKED[name].of(column) if len(column) else [])


def joined(parts: Sequence[Any]) -> AnyColumn:
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    return Packed.joined(parts) if isinstance(parts[0], Packed) else np.concatenate(parts)


def reordered(columns: Iterable[tuple[str, AnyColumn]], rows: Ints) -> dict[str, AnyColumn]:
    """Columns with their rows in another order. Those with no number known become one, as do equal places."""
    result: dict[str, AnyColumn] = {}
    blank, places, moved = np.full(len(rows), np.nan), rows[:0], rows[:0]
    for name, column in columns:
        if not isinstance(column, Packed):
            result[name] = blank if is_blank(column) else column.take(rows)
            continue
        if not np.array_equal(column.places, places):
            places, moved = column.places, column.places.take(rows)
        result[name] = Packed(column.pages, moved)
    return result


def replaced(column: AnyColumn, rows: Ints, values: Column) -> AnyColumn:
    if isinstance(column, Packed):
        return column.replaced(rows, values)
    column = column.copy()
    column[rows] = values
    return column


def differing(old: Column, new: Column) -> Ints:
    """The places at which two columns differ. Unknown numbers are equal."""
    differs = old != new
    return np.flatnonzero(differs & ~(np.isnan(old) & np.isnan(new)) if old.dtype == np.float64 else differs)


def is_blank(column: Column) -> bool:
    """Whether it is of numbers, none of them known."""
    return column.dtype == np.float64 and bool(np.isnan(column).all())
