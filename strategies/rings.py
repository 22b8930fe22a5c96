"""The onion: round-robin interleaving of distance rings around the centre, a few homes from each in turn."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from strategies.base.arrays import QUANTUM, Column, Floats, Ints
from strategies.base.markets import Market
from strategies.base.settings import Settings
from strategies.search import Search

MAX_RINGS = 7

Take = Annotated[int, Field(ge=1, le=500, title="Homes taken each turn")]


class Ring(Settings):
    units: ClassVar = {"edge_miles": "miles"}

    edge_miles: float = Field(ge=0.01, le=12_500, title="Outer edge")
    take: Take = 10


class Onion(Settings):
    """Rings from the inside out. Homes beyond the last edge form one more ring."""

    rings: tuple[Ring, ...] = Field(min_length=1, max_length=MAX_RINGS)
    outer_take: Take = Field(10, title="Homes taken each turn beyond the last ring")
    scale_with_area: bool = Field(
        False,
        title="Scale the rings with the search area",
        description="The last edge moves to the edge of the area, so a zoomed-in map still has layers.",
    )

    @model_validator(mode="after")
    def _require_growing_edges(self) -> Self:
        for index, (inner, outer) in enumerate(pairwise(self.rings), 1):
            if inner.edge_miles >= outer.edge_miles:
                # Raised with its path, so that a form can show it at the edge that is wrong.
                problem = InitErrorDetails(
                    type="value_error",
                    loc=("rings", index, "edge_miles"),
                    input=outer.edge_miles,
                    ctx={"error": ValueError("should be further out than the ring before")},
                )
                raise ValidationError.from_exception_data("Onion", [problem])
        return self

    @property
    def takes(self) -> list[int]:
        """The number of homes taken from each ring in a turn, the outermost ring included."""
        return [*(ring.take for ring in self.rings), self.outer_take]

    def edges(self, search: Search) -> list[float]:
        """Return the outer edges in miles, for this search."""
        reach = search.area.reach_miles(search.centre) if self.scale_with_area else None
        scale = reach / self.rings[-1].edge_miles if reach else 1
        return [ring.edge_miles * scale for ring in self.rings]

    def rings_of(self, search: Search, miles: Floats) -> Column:
        """Return each distance's ring, 0 being the innermost. An edge belongs to the ring inside it."""
        rings = np.zeros(len(miles), np.int8)
        for edge in self.edges(search):
            rings += (miles > edge + QUANTUM / 2).view(np.int8)
        return rings

    def contenders(self, rings: Column, depth: int, shortlist: Callable[[Ints, int], Ints]) -> Ints:
        """Return the indexes of all homes that may reach the first `depth` positions.

        `shortlist(members, n)` must return a superset of a ring's best n.
        """
        takes = self.takes
        members = [(rings == ring).nonzero()[0] for ring in range(len(takes))]
        turns = self._turns_to_fill(depth, [len(ring_members) for ring_members in members])
        return np.concatenate(
            [shortlist(ring_members, turns * take) for ring_members, take in zip(members, takes, strict=True)]
        )

    def interleave(self, rings: Column) -> Ints:
        """Return the interleaved order, given the homes' rings from the best home to the worst."""
        by_ring = rings.argsort(kind="stable")
        rings = rings.take(by_ring)
        turns = (np.arange(len(rings)) - rings.searchsorted(rings)) // np.array(self.takes).take(rings)
        return by_ring.take(turns.argsort(kind="stable"))

    def _turns_to_fill(self, depth: int, sizes: list[int]) -> int:
        """Return enough turns to fill `depth` positions, and fewer than twice as many as needed."""
        turns, takes, depth = 1, self.takes, min(depth, sum(sizes))
        while sum(min(size, turns * take) for size, take in zip(sizes, takes, strict=True)) < depth:
            turns *= 2
        return turns


def ring_names(edges: list[float], market: Market) -> list[str]:
    """Label the rings, such as "Within 0.25 mi", "0.25–5 mi" and "Beyond 5 mi"."""
    shown = [market.format_distance(edge) for edge in edges]
    between = [f"{inner.split()[0]}–{outer}" for inner, outer in pairwise(shown)]
    return [f"Within {shown[0]}", *between, f"Beyond {shown[-1]}"]
