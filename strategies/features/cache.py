"""Costly figures about homes, worked out for each when a search first meets it."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.index.homes import Homes


def kept(
    homes: Homes, key: tuple[Hashable, int], stamp: object, columns: Iterable[str], make: Callable[[], Any]
) -> Any:
    """By a name and a market's id. A new `stamp`, such as another day, replaces what an earlier one made."""
    slot: list[Any] = homes.of_market(key[0], columns, key[1], lambda: [None])
    entry = slot[0]
    if entry is None or entry[0] != stamp:
        entry = slot[0] = stamp, make()
    return entry[1]


def remembered(
    homes: Homes,
    key: tuple[Hashable, int],
    stamp: object,
    columns: Iterable[str],
    rows: Ints,
    compute: Callable[[Ints], Floats],
    shape: tuple[int, ...] = (),
) -> Floats:
    """The figure of each of `rows`, or an array of that `shape`. `compute` gets the rows that are new."""
    figures, is_known = kept(
        homes, key, stamp, columns, lambda: (np.empty((len(homes), *shape)), np.zeros(len(homes), bool))
    )
    if len(new := rows[~is_known.take(rows)]):
        figures[new] = compute(new)
        is_known[new] = True  # afterwards, because other threads are reading
    return figures.take(rows, axis=0)
