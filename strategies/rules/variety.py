from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Column, Ints, Mask
from strategies.base.phrases import count
from strategies.index.homes import Blocks, Homes
from strategies.index.text import fold
from strategies.rules.base import Head, Moving

NOBODY = 0
DEEPEST = 500


class VarietyRule(Moving):
    """Keeps one building or one owner from filling the top, while others exist. The rest move down."""

    model_config = ConfigDict(title="Variety")

    kind: Literal["variety"] = "variety"
    per_building: int = Field(
        2,
        ge=1,
        le=DEEPEST,
        title="Most of one building",
        description="Where none is given, of one coordinate.",
    )
    building_top: int = Field(10, ge=1, le=DEEPEST, title="Building limit to rank")
    per_owner: int = Field(5, ge=1, le=DEEPEST, title="Most of one owner")
    owner_top: int = Field(50, ge=1, le=DEEPEST, title="Owner limit to rank")

    @property
    def summary(self) -> str:
        return (
            f"While others exist, the top {self.building_top} holds at most "
            f"{count(self.per_building, 'home')} of one building, "
            f"and the top {self.owner_top} at most {self.per_owner} of one owner."
        )

    @property
    def depth(self) -> int:
        return max(self.building_top, self.owner_top)

    def moved(self, head: Head) -> Ints | None:
        """Each place goes to the best home that keeps both limits; failing that one, the building's first."""
        buildings, owners = (one.tolist() for one in _groups(head.homes.catalog.homes, head.rows))
        of_building, of_owner = dict.fromkeys(buildings, 0), dict.fromkeys(owners, 0)
        placed: list[int] = []
        waiting = list(range(len(buildings)))
        for stop in sorted({self.building_top, self.owner_top}):
            most_built = self.per_building if stop <= self.building_top else stop
            most_owned = self.per_owner if stop <= self.owner_top else stop
            for built, owned in (
                (most_built, most_owned),
                (most_built, stop),
                (stop, most_owned),
                (stop, stop),
            ):
                passed = []
                for at, one in enumerate(waiting):
                    if len(placed) == stop:
                        passed += waiting[at:]
                        break
                    building, owner = buildings[one], owners[one]
                    if of_building[building] < built and of_owner[owner] < owned:
                        placed.append(one)
                        of_building[building] += 1
                        of_owner[owner] += owner != NOBODY
                    else:
                        passed.append(one)
                waiting = passed
                if len(placed) == stop:
                    break
                if not head.is_whole:
                    return None
        return head.places.take(placed + waiting)

    def admits(self, head: Head, place: int) -> Mask:
        """Which homes could move up to a place, counted from 0, and break no limit by it."""
        buildings, owners = _groups(head.homes.catalog.homes, head.rows)
        admitted = np.ones(len(owners), bool)
        for groups, most, top in (
            (buildings, self.per_building, self.building_top),
            (owners, self.per_owner, self.owner_top),
        ):
            if place < top:  # one that comes from below the top pushes its last home out
                staying = Counter(groups[: top - 1].tolist())
                full = [group for group, homes in staying.items() if homes >= most and group != NOBODY]
                admitted[top:] &= ~np.isin(groups[top:], full)
        return admitted


def _groups(homes: Homes, rows: Ints) -> tuple[Column, Column]:
    """A number for each home's building, and one for its owner."""

    def building(market: int, name: str | None, latitude: float, longitude: float) -> int:
        return hash(f"{market} {fold(name)}" if name else f"at {latitude} {longitude}")

    among = Blocks(homes, rows)
    return (
        _numbers(homes, among, ("market", "building", "latitude", "longitude"), building),
        _numbers(homes, among, ("owner_id",), lambda owner: hash(owner) if owner else NOBODY),
    )


def _numbers(homes: Homes, among: Blocks, fields: tuple[str, ...], number: Callable[..., int]) -> Column:
    def compute(own: Ints) -> Column:
        columns: Iterable[list[object]] = (homes[name].take(own).tolist() for name in fields)
        return np.fromiter(map(number, *columns), np.int64)

    def fill(block: int, values: Column) -> None:
        known = homes.of_block(("groups", fields), fields, block, compute)
        values[: len(known)] = known

    return among.gather(np.int64, fill)
