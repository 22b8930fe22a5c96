"""The homes and owners that gain and lose most exposure when one strategy replaces another."""

from dataclasses import dataclass

import numpy as np

from rankdesk.analysis.comparison.sample import FirstPages
from strategies.base.arrays import Column, Floats

MAX_MOVERS = 10
MIN_MOVE = 1e-12


@dataclass(frozen=True)
class Move:
    """The change for one home, or one owner of `homes` homes. `before` and `after` are shares of exposure."""

    id: str
    homes: int
    before: float
    after: float


@dataclass(frozen=True)
class Movers:
    """How many gain and lose any exposure, and those that gain and lose most, the largest change first."""

    gaining: int
    losing: int
    gain_most: tuple[Move, ...]
    lose_most: tuple[Move, ...]


def home_movers(before: FirstPages, after: FirstPages) -> Movers:
    """Return the homes that gain and lose most exposure from `before` to `after`."""
    ids = before.sample.catalog.homes["id"][before.sample.portfolio]
    return _movers(ids, np.ones(len(ids), np.int64), before.exposure, after.exposure)


def owner_movers(before: FirstPages, after: FirstPages) -> Movers | None:
    """Return the movers among owners, leaving out homes with no owner. None if no home has one."""
    sample = before.sample
    if not sample.has_owners:
        return None
    ids = np.empty(len(sample.homes_per_owner), object)
    ids[sample.owners] = sample.catalog.homes["owner_id"][sample.portfolio]
    has_id = ids.astype(bool)
    shares = (np.bincount(sample.owners, pages.exposure)[has_id] for pages in (before, after))
    return _movers(ids[has_id], sample.homes_per_owner[has_id], *shares)


def _movers(ids: Column, homes: Column, before: Floats, after: Floats) -> Movers:
    def side(change: Floats) -> tuple[int, tuple[Move, ...]]:
        moved = np.flatnonzero(change > MIN_MOVE)
        largest = moved[np.lexsort([ids[moved], -np.rint(change[moved] / MIN_MOVE)])][:MAX_MOVERS]
        moves = (
            Move(ids[index], int(homes[index]), float(before[index]), float(after[index]))
            for index in largest
        )
        return len(moved), tuple(moves)

    (gaining, gain_most), (losing, lose_most) = side(after - before), side(before - after)
    return Movers(gaining, losing, gain_most, lose_most)
