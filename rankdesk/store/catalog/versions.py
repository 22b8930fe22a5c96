"""A saved version of a strategy, as publications and experiments refer to it."""

from dataclasses import dataclass
from datetime import datetime

from strategies.strategy import Strategy


@dataclass(frozen=True)
class Version:
    """One immutable version of a named strategy. `revision` is the change that saved it."""

    id: int
    strategy_id: int
    name: str
    description: str
    is_built_in: bool
    number: int
    strategy: Strategy
    author: str
    saved_at: datetime
    note: str | None
    revision: int

    @property
    def reference(self) -> str:
        """The `name@number` by which commands and links name exactly this version."""
        return f"{self.name}@{self.number}"

    @property
    def label(self) -> str:
        return self.name if self.is_built_in else f"{self.name} (version {self.number})"
