"""The homes and owners that gain and lose most attention when one strategy takes another's place."""

from dataclasses import dataclass

import numpy as np

from rankdesk.analysis.comparison.sample import FirstPages
from strategies.base.arrays import Column, Floats

MOST_MOVERS = 10
LEAST_MOVE = 1e-12


@dataclass(frozen=True)
class Move:
    """One home, or one owner with so many `homes`. `before` and `after` are shares of all attention."""

    id: str
    homes: int
    before: float
    after: float


@dataclass(frozen=True)
class Movers:
    """How many gain and lose anything, and those that gain and lose most, the largest change first."""

    gaining: int
    losing: int
    gain_most: tuple[Move, ...]
    lose_most: tuple[Move, ...]


def home_movers(before: FirstPages, after: FirstPages) -> Movers:
    ids = before.sample.catalog.homes["id"][before.sample.portfolio]
    return _movers(ids, np.ones(len(ids), np.int64), before.attention, after.attention)


def owner_movers(before: FirstPages, after: FirstPages) -> Movers | None:
    """Homes with no owner are left out. None where that is all of them."""
    sample = before.sample
    if not sample.has_owners:
        return None
    ids = np.empty(len(sample.holdings), object)
    ids[sample.owners] = sample.catalog.homes["owner_id"][sample.portfolio]
    named = ids.astype(bool)
    shares = (np.bincount(sample.owners, pages.attention)[named] for pages in (before, after))
    return _movers(ids[named], sample.holdings[named], *shares)


def _movers(ids: Column, homes: Column, before: Floats, after: Floats) -> Movers:
    def side(change: Floats) -> tuple[int, tuple[Move, ...]]:
        moved = np.flatnonzero(change > LEAST_MOVE)
        most = moved[np.lexsort([ids[moved], -np.rint(change[moved] / LEAST_MOVE)])][:MOST_MOVERS]
        moves = (Move(ids[one], int(homes[one]), float(before[one]), float(after[one])) for one in most)
        return len(moved), tuple(moves)

    (gaining, gain_most), (losing, lose_most) = side(after - before), side(before - after)
    return Movers(gaining, losing, gain_most, lose_most)
