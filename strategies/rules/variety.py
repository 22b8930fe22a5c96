"""The variety rule: limits how many homes of one building or one owner are at the top of a search."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field

from strategies.base.arrays import Column, Ints, Mask
from strategies.base.phrases import count_noun
from strategies.index.homes import Blocks, Homes
from strategies.index.text import fold
from strategies.rules.base import Head, Moving, OpenSearchNeeds

NO_OWNER = 0  # the owner of homes that have none, to whom no limit applies
MAX_RULE_DEPTH = 500  # the last rank that a rule's settings can reach


class VarietyRule(Moving):
    """Keeps one building or one owner from filling the top, while others exist. The rest move down."""

    model_config = ConfigDict(title="Variety")

    kind: Literal["variety"] = "variety"
    per_building: int = Field(
        2,
        ge=1,
        le=MAX_RULE_DEPTH,
        title="Most of one building",
        description="Where none is given, of one coordinate.",
    )
    building_top: int = Field(10, ge=1, le=MAX_RULE_DEPTH, title="Building limit to rank")
    per_owner: int = Field(5, ge=1, le=MAX_RULE_DEPTH, title="Most of one owner")
    owner_top: int = Field(50, ge=1, le=MAX_RULE_DEPTH, title="Owner limit to rank")

    @property
    def summary(self) -> str:
        return (
            f"While others exist, the top {self.building_top} holds at most "
            f"{count_noun(self.per_building, 'home')} of one building, "
            f"and the top {self.owner_top} at most {self.per_owner} of one owner."
        )

    @property
    def depth(self) -> int:
        return max(self.building_top, self.owner_top)

    @property
    def reads(self) -> tuple[str, ...]:
        return ("building", "owner_id")

    @property
    def opensearch_needs(self) -> OpenSearchNeeds:
        return OpenSearchNeeds()

    def moved(self, head: Head) -> Ints | None:
        """Give each rank greedily to the best home that keeps both limits.

        If there is none, take one that keeps the building's limit, then the owner's, then any home.
        """
        buildings, owners = (ids.tolist() for ids in _group_ids(head.homes.catalog.homes, head.rows))
        building_counts, owner_counts = dict.fromkeys(buildings, 0), dict.fromkeys(owners, 0)
        placed: list[int] = []
        waiting = list(range(len(buildings)))
        for stop in sorted({self.building_top, self.owner_top}):
            building_limit = self.per_building if stop <= self.building_top else stop
            owner_limit = self.per_owner if stop <= self.owner_top else stop
            for building_most, owner_most in (
                (building_limit, owner_limit),
                (building_limit, stop),
                (stop, owner_limit),
                (stop, stop),
            ):
                skipped = []
                for offset, index in enumerate(waiting):
                    if len(placed) == stop:
                        skipped += waiting[offset:]
                        break
                    building, owner = buildings[index], owners[index]
                    if building_counts[building] < building_most and owner_counts[owner] < owner_most:
                        placed.append(index)
                        building_counts[building] += 1
                        owner_counts[owner] += owner != NO_OWNER
                    else:
                        skipped.append(index)
                waiting = skipped
                if len(placed) == stop:
                    break
                if not head.is_whole:
                    return None
        return head.indexes.take(placed + waiting)

    def admits(self, head: Head, position: int) -> Mask:
        """Return which of the head's homes could move up to `position`, counted from 0, within the limits."""
        buildings, owners = _group_ids(head.homes.catalog.homes, head.rows)
        admitted = np.ones(len(owners), bool)
        for groups, most, top in (
            (buildings, self.per_building, self.building_top),
            (owners, self.per_owner, self.owner_top),
        ):
            if position < top:  # a home that comes from below the top pushes its last home out
                staying = Counter(groups[: top - 1].tolist())
                full = [group for group, homes in staying.items() if homes >= most and group != NO_OWNER]
                admitted[top:] &= ~np.isin(groups[top:], full)
        return admitted


def _group_ids(homes: Homes, rows: Ints) -> tuple[Column, Column]:
    """Return a hash of each home's building, and a hash of its owner."""

    def building(market: int, name: str | None, latitude: float, longitude: float) -> int:
        return hash(f"{market} {fold(name)}" if name else f"at {latitude} {longitude}")

    blocks = Blocks(homes, rows)
    return (
        _hashes(homes, blocks, ("market", "building", "latitude", "longitude"), building),
        _hashes(homes, blocks, ("owner_id",), lambda owner: hash(owner) if owner else NO_OWNER),
    )


def _hashes(homes: Homes, blocks: Blocks, fields: tuple[str, ...], hash_of: Callable[..., int]) -> Column:
    """Hash some fields of each home, caching the hashes block by block."""

    def compute(rows: Ints) -> Column:
        columns: Iterable[list[object]] = (homes[name].take(rows).tolist() for name in fields)
        return np.fromiter(map(hash_of, *columns), np.int64)

    def fill(block: int, values: Column) -> None:
        cached = homes.derived_per_block(("groups", fields), fields, block, compute)
        values[: len(cached)] = cached

    return blocks.gather(np.int64, fill)
