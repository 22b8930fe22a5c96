"""What every page rule provides. A rule either drops homes or moves them."""

from abc import abstractmethod
from dataclasses import dataclass

from strategies.base.arrays import Ints, Mask
from strategies.base.settings import Settings
from strategies.candidates import Candidates


class BaseRule(Settings):
    kind: str

    @property
    def label(self) -> str:
        return str(self.model_config["title"])

    @property
    @abstractmethod
    def summary(self) -> str:
        """What it does with these settings, in a sentence that owners can be told."""


class Dropping(BaseRule):
    @abstractmethod
    def drops(self, homes: Candidates) -> Mask:
        """Which of a search's results go."""

    @abstractmethod
    def reason(self, homes: Candidates, place: int) -> str:
        """Why one of them went."""


@dataclass(frozen=True, eq=False)
class Head:
    """The first places of an order, as places in `homes`. `total` is the length of the whole order."""

    homes: Candidates
    places: Ints
    total: int
    rules: tuple[BaseRule, ...]

    @property
    def is_whole(self) -> bool:
        return len(self.places) == self.total

    @property
    def rows(self) -> Ints:
        return self.homes.rows.take(self.places)


class Moving(BaseRule):
    @property
    @abstractmethod
    def depth(self) -> int:
        """The last rank that it decides. It is given at least this many places, if there are."""

    @abstractmethod
    def moved(self, head: Head) -> Ints | None:
        """The same places in their new order, or None if that depends on homes further down."""
