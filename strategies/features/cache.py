"""Caches for costly features of homes, filled lazily as searches need them."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from strategies.base.arrays import Column, Ints
from strategies.index.homes import Homes


def cached_per_market(
    homes: Homes, key: tuple[Hashable, int], version: object, columns: Iterable[str], build: Callable[[], Any]
) -> Any:
    """Return `build()`, cached under a name and a market's id until one of `columns` changes.

    A new `version`, such as another day, replaces the cached value.
    """
    holder: list[Any] = homes.derived_per_market(key[0], columns, key[1], lambda: [None])
    entry = holder[0]
    if entry is None or entry[0] != version:
        entry = holder[0] = version, build()
    return entry[1]


def cached_per_row(
    homes: Homes,
    key: tuple[Hashable, int],
    version: object,
    columns: Iterable[str],
    rows: Ints,
    compute: Callable[[Ints], Column],
    shape: tuple[int, ...] = (),
    dtype: type = float,
) -> Column:
    """Return a value, or an array of `shape`, for each of `rows`, cached row by row.

    `compute` gets only the rows that are not cached yet. Invalidation is as in `cached_per_market`.
    """
    values, is_known = cached_per_market(
        homes,
        key,
        version,
        columns,
        lambda: (np.empty((len(homes), *shape), dtype), np.zeros(len(homes), bool)),
    )
    if len(new := rows[~is_known.take(rows)]):
        values[new] = compute(new)
        is_known[new] = True  # afterwards, because other threads are reading
    return values.take(rows, axis=0)
