"""The base class of signals: their points, what owners are told of them, their curve and their script."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from strategies.base.arrays import Floats, day_of
from strategies.base.markets import Market
from strategies.base.phrases import format_figure, long_date
from strategies.base.settings import Settings
from strategies.candidates import Candidates
from strategies.index.catalog import Catalog
from strategies.signals.painless import PainlessInputs
from strategies.signals.value_text import VALUE_TOPICS, amount_text, good_reviews_text
from strategies.signals.visibility import PUBLIC_VALUES, TRACK_RECORD
from strategies.values import is_date, is_money, label_of

Weight = Annotated[float, Field(ge=-10_000, le=10_000, title="Weight")]
CURVE_SAMPLES = 121


@dataclass(frozen=True, eq=False)
class Curve:
    """A signal's points at evenly spaced values, for the editor's chart. `title` names the x axis."""

    title: str
    values: Floats
    points: Floats


class Influence(NamedTuple):
    """The points that one feature gives a home over its baseline, with both values in words."""

    feature: str
    label: str
    points: float
    value_text: str
    baseline_text: str


class Breakdown(NamedTuple):
    """A signal's own account of one home: its features' influences, the strongest first, and a note."""

    influences: list[Influence]
    note: str | None


class BaseSignal(Settings):
    """One term of a home's score. It depends on the home and the search, never on the other candidates.

    Only the abstract members are required. The others have cautious defaults: owners are told the class's
    docstring and no private value, the editor draws no curve, and OpenSearch refuses the signal.
    """

    # Scoring

    @property
    @abstractmethod
    def name(self) -> str:
        """The signal's name in explanations, for programs."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The signal's name for people."""

    @abstractmethod
    def points(self, homes: Candidates) -> Floats:
        """Return a fresh array with each home's points. They are finite, and a missing value adds nothing."""

    @abstractmethod
    def evidence(self, home: Candidates) -> str:
        """Say what one home's points come from, such as "sleeps 6"."""

    @property
    def reads(self) -> tuple[str, ...]:
        """The values of a home that the signal uses, and any other fields, such as "tags"."""
        return ()

    def model_columns(self, catalog: Catalog) -> set[str]:
        """Return the columns that the signal reads through a trained model, which `reads` cannot know."""
        return set()

    @property
    def depends_on_search(self) -> bool:
        """Whether the points vary by search. If not, they are cached until something in `reads` changes."""
        return True

    @property
    def is_personal(self) -> bool:
        """Whether the signal reads the search's `taste`, which is looked up only then."""
        return False

    @property
    def may_be_negative(self) -> bool:
        """Whether the signal can take points away."""
        return self._has_negative_weight()

    @property
    def window(self) -> int | None:
        """How many homes a costly signal re-ranks: the best by `rough_points`. None for a cheap signal."""
        return None

    def rough_points(self, homes: Candidates) -> Floats:
        """Return a costly signal's cheap estimate of its points. Homes outside the `window` keep it."""
        return np.zeros(len(homes))

    # "How ranking works"

    @property
    def owner_topic(self) -> str:
        """The heading that owners see. Signals with the same one are added up and reported as one."""
        return VALUE_TOPICS.get(self.name, self.label)

    @property
    def owner_phrase(self) -> str:
        """The words that complete "Homes earn points for ..."."""
        return self.owner_topic.lower()

    def owner_description(self, market: Market) -> str:
        """Say in whole sentences what earns points with these settings. Anyone may read it."""
        taken_away = " Here they are taken away." if self._has_negative_weight() else ""
        return f"{self.__doc__}{taken_away}"

    @property
    def max_spread(self) -> float | None:
        """The most points that the signal can put between two homes. If None, the market's is used."""
        return None

    # The reasons on "Home rank"

    @property
    def is_public(self) -> bool:
        """Whether owners may see the signal compared: it says what it reads, and guests can see all of it."""
        return bool(self.reads) and PUBLIC_VALUES.issuperset(self.reads)

    @property
    def is_track_record(self) -> bool:
        """Whether the signal reads how a home has done, such as its revenue, and nothing else private."""
        private = set(self.reads) - PUBLIC_VALUES
        return bool(private) and private <= TRACK_RECORD

    def applies_to(self, home: Candidates) -> bool:
        """Return False if a condition in the settings switches the signal off for this home."""
        return True

    def owner_evidence(self, home: Candidates) -> str:
        """Word the `evidence` so that it can stand alone in a reason, with no label or points beside it."""
        if self.reads == ("good_reviews",):
            return good_reviews_text(home)
        if self.reads == ("capacity",) and not np.isnan(capacity := home.values("capacity")[0]):
            return f"sleeps {format_figure(capacity)}"
        if self.name == "bayesian_rating" and self.applies_to(home):
            return f"{self.evidence(home)}, weighed by reviews"
        if self.name == "external_or_mean_rating" and self.applies_to(home):
            is_mean = np.isnan(home.values("external_rating")[0])
            source = "the market's mean" if is_mean else "from another site"
            return f"counted as {self.evidence(home)}, {source}"
        return self.evidence(home)

    def reason_breakdown(self, home: Candidates, *, for_staff: bool) -> Breakdown | None:
        """Return what to report in place of the usual comparison with similar homes, if anything.

        It is shown whatever `is_public` says, so it must hold nothing private unless it is `for_staff`.
        """
        return None

    # The editor and OpenSearch

    def sample_curve(self, catalog: Catalog, market: Market) -> Curve | None:
        """Sample the points over the range where they change, in the market's units. None draws no chart."""
        return None

    def painless(self, inputs: PainlessInputs) -> str | None:
        """Write `points` as a Painless expression, in which NaN and infinity count as 0.

        With None, OpenSearch refuses the signal by name. It also refuses a subclass that only inherits this
        method, because its points may differ from its parent's.
        """
        return None

    def _has_negative_weight(self) -> bool:
        return bool(getattr(self, "weight", 1) < 0)  # each subclass declares it, with its own default


def more_or_fewer(weight: float) -> str:
    """Return the word for "earn ... points" that suits a weight's sign."""
    return "more" if weight >= 0 else "fewer"


def axis_title(name: str, market: Market) -> str:
    """Return the title of a chart's axis for one of a home's values, with the currency if it is money."""
    return f"{label_of(name)} ({market.currency})" if is_money(name) else label_of(name)


def shown_value(home: Candidates, name: str) -> str:
    """Format one of a home's values for people: a number, an amount of money, a date or "unknown"."""
    value = float(home.values(name)[0])
    if value != value:
        return "unknown"
    return long_date(day_of(value)) if is_date(name) else amount_text(name, value, home.search.market)
