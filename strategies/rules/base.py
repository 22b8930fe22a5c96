"""The base classes of page rules. A rule either drops homes from an order or moves them within it."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.settings import Settings
from strategies.candidates import Candidates


@dataclass(frozen=True)
class OpenSearchNeeds:
    """What a rule needs to know of the results below the first hits, which OpenSearch does not send.

    A dropping rule that sets neither `max_age` nor `duplicates_by` is given every result.
    """

    # A date field and a number of days: the rule drops exactly the homes whose date is older than that.
    max_age: tuple[str, int] | None = None
    # A field: the rule drops only homes that share its value with a result that stays.
    duplicates_by: str | None = None
    # A value: the rule looks at the results that have the lowest and the highest.
    extremes_of: str | None = None


@dataclass(frozen=True, eq=False)
class HealthCheck:
    """How "Data health" reports the homes that a rule hides. `detail` and `badness` are indexed by home."""

    title: str
    advice: str
    detail: Callable[[int], str]
    badness: Floats


class BaseRule(Settings):
    """A step that changes an order after scoring, before it is cut into pages."""

    kind: str

    @property
    def label(self) -> str:
        """The rule's name for people."""
        return str(self.model_config["title"])

    @property
    @abstractmethod
    def summary(self) -> str:
        """What the rule does with these settings, in a sentence that owners may read."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The fields of a home that the rule uses, besides its id, market and coordinates."""
        return ()

    @property
    def opensearch_needs(self) -> OpenSearchNeeds | None:
        """What the rule needs in order to run on OpenSearch's hits, which hold only the fields in `reads`.

        With None, OpenSearch refuses the rule by name. It also refuses a subclass that only inherits this
        property, because it may need more than its parent.
        """
        return None


class Dropping(BaseRule):
    """A rule that removes homes from a search's results."""

    @abstractmethod
    def drops(self, homes: Candidates) -> Mask:
        """Return which of a search's results to remove."""

    @abstractmethod
    def reason(self, homes: Candidates, index: int, /) -> str:
        """Say why the home at `index` was removed. Its owner may read it."""

    def health_check(self, homes: Candidates) -> HealthCheck | None:
        """Describe a check of a market's active homes, if the rule hides the same ones in every search."""
        return None


@dataclass(frozen=True, eq=False)
class Head:
    """The top of an order. `indexes` holds its homes as indexes into `homes`, the best first.

    `total` is the length of the whole order, and `rules` are all of the strategy's rules.
    """

    homes: Candidates
    indexes: Ints
    total: int
    rules: tuple[BaseRule, ...]

    @property
    def is_whole(self) -> bool:
        """Whether the head is the whole order."""
        return len(self.indexes) == self.total

    @property
    def rows(self) -> Ints:
        """The head's homes as rows of the catalog, the best first."""
        return self.homes.rows.take(self.indexes)


class Moving(BaseRule):
    """A rule that reorders the top of a search's results."""

    @property
    @abstractmethod
    def depth(self) -> int:
        """The last rank that the rule decides. Its head is at least this long, if the order is."""

    @abstractmethod
    def moved(self, head: Head) -> Ints | None:
        """Return `head.indexes` in their new order, or None to be called again with a longer head."""
