"""The base classes of filters. Each has a test on homes, an OpenSearch clause and explanatory text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

from strategies.base.arrays import Mask
from strategies.base.fields import FIELDS
from strategies.candidates import Candidates
from strategies.filters.clauses import Clause, ClauseBuilder, RemainingHomes
from strategies.filters.options import Objection, Option
from strategies.index.catalog import Catalog
from strategies.search import Search


class Filter(ABC):
    """A hard condition of a search: nothing brings back a home that fails it."""

    # The API and commands give it as the reason why a home is left out.
    name: ClassVar[str]
    # What a rank report tells an owner after "because". None gets a general sentence.
    cause: ClassVar[str | None]
    # Filters run by stage, each on the homes that passed the stage before. The cheapest filters have stage 0.
    stage: Literal[0, 1, 2, 3] = 3

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        """Make the filters of this class that a search has: usually one, or none."""
        return (cls(),)

    @classmethod
    def check_definition(cls) -> None:
        """Raise `TypeError` if the class lacks a part."""
        missing = [name for name in ("name", "cause") if not hasattr(cls, name)]
        if missing := [*missing, *sorted(cls.__abstractmethods__)]:
            raise TypeError(f"The filter {cls.__name__} lacks {', '.join(missing)}.")

    def can_fail(self, catalog: Catalog) -> bool:
        """False where every home of the catalog is known to pass, so that a search can skip the filter."""
        return True

    @abstractmethod
    def keeps(self, homes: Candidates) -> Mask:
        """Test the homes, giving a new array that is true for those that pass."""

    @abstractmethod
    def clause(self, build: ClauseBuilder) -> Clause:
        """Write the same test as an OpenSearch clause."""

    @abstractmethod
    def reason(self, home: Candidates) -> str:
        """Say why one home failed, such as "Has 1 bedroom; the search was for at least 2"."""

    @abstractmethod
    def none_left(self, homes: Candidates) -> str:
        """Say why all of these homes failed, to follow "none", such as "is known to sleep 4 guests"."""

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        """Return the fields of a synthetic home that stands in for all the remaining homes in `none_left`.

        OpenSearch does not fetch those, so a filter whose `none_left` reads the homes must override this.
        The key "calendar" can hold a `PackedCalendar`.
        """
        return {}


class OptionFilter(Filter):
    """A filter that a guest turns on by giving an option. Every front offers the options of those registered.

    The constructor gets the value of each of `options` in turn, with None for one that is not given.
    """

    options: ClassVar[tuple[Option, ...]]
    # The home fields it tests. OpenSearch indexes them, and a market without them has its controls off.
    reads: ClassVar[tuple[str, ...]]
    # What such a market's homes "were imported without", where the fields' labels would not do.
    missing_data: ClassVar[str | None] = None

    def __init__(self, wanted: Any) -> None:
        self.wanted = wanted

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        """Make the filter of a search that gives at least one of its options."""
        return (cls(*[search.options.get(option.name) for option in cls.options]),)

    @classmethod
    def check_definition(cls) -> None:
        super().check_definition()
        if not getattr(cls, "options", None) or not isinstance(cls.options, tuple):
            raise TypeError(f"The filter {cls.__name__} lacks options, a tuple of one Option or more.")
        if not isinstance(getattr(cls, "reads", None), tuple) or not FIELDS.keys() >= set(cls.reads):
            raise TypeError(f"The filter {cls.__name__} lacks reads, a tuple of the names of home fields.")

    @classmethod
    def objection(cls, options: Mapping[str, Any]) -> Objection | None:
        """Check the given options of a request or an imported search, each of which is within its limits."""
        return None

    @abstractmethod
    def asks_for(self, search: Search) -> str:
        """Say what it adds to a search's description, such as "with at least 2 bedrooms"."""


def value_of(home: Candidates, field: str) -> Any:
    """Read a field of a single candidate as a plain value, None if unknown."""
    return home.catalog.homes.record(int(home.rows[0]))[field]
