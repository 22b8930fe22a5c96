"""The exploration rule: result randomisation, from which learning estimates position bias."""

from hashlib import blake2b
from typing import Literal

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from strategies.base.arrays import Ints
from strategies.base.phrases import format_figure
from strategies.rules.base import Head, Moving, OpenSearchNeeds

LAST_RANK = 50


class ExplorationRule(Moving):
    """Shuffles a few places in a small share of guests' searches, to learn what a place itself is worth."""

    model_config = ConfigDict(title="Exploration")

    kind: Literal["exploration"] = "exploration"
    first: int = Field(3, ge=1, lt=LAST_RANK, title="From place")
    last: int = Field(8, ge=2, le=LAST_RANK, title="To place", validate_default=True)
    percent: float = Field(2, gt=0, le=100, title="Percent of searches", description="Never in a preview.")

    @field_validator("last")
    @classmethod
    def _comes_after_first(cls, last: int, others: ValidationInfo) -> int:
        if last <= others.data.get("first", 0):
            raise ValueError("should come after the first place")
        return last

    @property
    def summary(self) -> str:
        return (
            f"In {format_figure(self.percent)}% of searches, places {self.first} to {self.last} are shuffled."
        )

    @property
    def depth(self) -> int:
        return self.last

    @property
    def opensearch_needs(self) -> OpenSearchNeeds:
        return OpenSearchNeeds()

    def shuffles(self, seed: str | None, total: int) -> bool:
        """Return whether a search is picked for shuffling, even if the shuffle happens to move nothing."""
        return seed is not None and total > self.first and _uniform(seed, 0) < self.percent / 100

    def moved(self, head: Head) -> Ints:
        seed, order = head.homes.search.seed, head.indexes
        if seed is None or not self.shuffles(seed, head.total):
            return order
        ranks = range(self.first, min(self.last, head.total) + 1)
        shuffled = order.copy()
        shuffled[ranks.start - 1 : ranks.stop - 1] = [
            order[rank - 1] for rank in sorted(ranks, key=lambda rank: _uniform(seed, rank))
        ]
        return shuffled


def _uniform(seed: str, number: int) -> float:
    """Hash a seed and a number to a uniform value from 0 to 1, the same in every process and release."""
    return int.from_bytes(blake2b(f"{number} {seed}".encode(), digest_size=6).digest()) / 2**48
