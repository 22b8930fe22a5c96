"""A forecast's plan: which strategies to simulate, for how long, and under which assumptions."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.core.errors import validating
from rankdesk.search.searches import FIRST_DAY
from rankdesk.store.catalog.versions import Version
from strategies.strategy import Strategy

Kind = Literal["forecast", "frontier"]

DAYS_PER_MONTH = 30
MAX_CONTENDERS = 8
MAX_TOTAL_SEARCHES = 20_000_000
MAX_SEARCHES_PER_RUN = 500_000  # all the guests of a run are held in memory
MAX_FINALISTS = 4


class StoredModel(BaseModel):
    """The base of everything that a forecast stores as JSON. Renaming a field breaks the stored rows."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Contender(StoredModel):
    """A strategy to simulate, with a copy of its settings so that the forecast outlives it.

    One that the search for a better strategy made up has no `version_id`.
    """

    name: str
    label: str
    strategy: Strategy
    version_id: int | None = None
    accepts_suggestions: bool = False

    @classmethod
    def of(cls, version: Version, *, accepts_suggestions: bool = False) -> Self:
        return cls(
            name=version.name,
            label=f"{version.label} with weekly suggestions" if accepts_suggestions else version.label,
            strategy=version.strategy,
            version_id=version.id,
            accepts_suggestions=accepts_suggestions,
        )


class Plan(StoredModel):
    """What to simulate. `runs` is the number of independent replications.

    `assumed` holds the assumptions that a person set. The others are fitted, or else the defaults. A search
    for a better strategy (the kind "frontier") uses the first contender as its baseline.
    """

    kind: Kind = "forecast"
    contenders: tuple[Contender, ...] = Field(min_length=1, max_length=MAX_CONTENDERS)
    months: int = Field(6, ge=1, le=24, title="Months")
    searches: int = Field(1_000, ge=30, le=200_000, title="Searches a month")
    runs: int = Field(5, ge=3, le=50, title="Runs", description="Each has other guests. More runs are surer.")
    tries: int = Field(24, ge=4, le=400, title="Strategies to try")
    seed: int = Field(1, ge=0, le=2**31)
    as_of: date | None = Field(None, ge=FIRST_DAY, le=date(2090, 1, 1))
    assumed: dict[str, float] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        Assumptions.model_validate(self.assumed)
        labels = [contender.label for contender in self.contenders]
        if duplicate := next((label for label in labels if labels.count(label) > 1), None):
            raise ValueError(f"{duplicate} is in it twice")
        if self.months * self.searches > MAX_SEARCHES_PER_RUN:
            raise ValueError(f"months times searches a month should be at most {MAX_SEARCHES_PER_RUN:,}")
        if self.total_searches > MAX_TOTAL_SEARCHES:
            raise ValueError(
                f"it would take {self.total_searches:,} searches, and the most is {MAX_TOTAL_SEARCHES:,}; "
                "choose fewer months, searches, runs or strategies"
            )
        return self

    @property
    def is_what_if(self) -> bool:
        """Whether a person set any assumption. Such a forecast is never the market's answer."""
        return bool(self.assumed)

    @property
    def total_searches(self) -> int:
        """The searches to simulate over all strategies and runs; an upper bound for the kind "frontier"."""
        simulations = len(self.contenders) * self.runs
        if self.kind == "frontier":
            simulations += len(self.contenders) + self.tries + MAX_FINALISTS * self.runs
        return simulations * self.months * self.searches


def build_plan(versions: Sequence[Version], with_suggestions: Sequence[Version] = (), **options: Any) -> Plan:
    """Build and validate a plan. An option of None takes its default.

    Each of `with_suggestions` is a further contender, whose suggested priorities are accepted every week.
    """
    contenders = [Contender.of(version) for version in versions]
    contenders += [Contender.of(version, accepts_suggestions=True) for version in with_suggestions]
    given = {name: value for name, value in options.items() if value is not None}
    with validating("The forecast"):
        return Plan(contenders=tuple(contenders), **given)
