"""The validated design of an experiment: its arms, split, primary measure and minimum detectable effect."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from rankdesk.analysis.experiments.measures import (
    DEFAULT_CHANGE,
    DEFAULT_ENROLMENT,
    DEFAULT_MEASURE,
    MeasureName,
)
from rankdesk.core.errors import RankdeskError, validating
from rankdesk.search.searches import MAX_PAGE_SIZE
from rankdesk.store.catalog.experiments import Arm, Experiment
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market

MAX_ARMS, MAX_EXPERIMENT_NAME_LENGTH, MAX_ARM_WEIGHT = 8, 80, 10_000

Weight = Annotated[int, Field(ge=1, le=MAX_ARM_WEIGHT)]


class StrictModel(BaseModel):
    """The base of the plans: immutable, and refusing unknown fields and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Objective(StrictModel):
    """The primary measure, and the minimum detectable effect on it (`change`), in percent."""

    measure: MeasureName = DEFAULT_MEASURE
    change: float = Field(DEFAULT_CHANGE, ge=0.1, le=100)


class ArmPlan(StrictModel):
    """One arm: a strategy's reference, its weight in the split, and any page size of its own."""

    strategy: str
    weight: Weight = 1
    page_size: int | None = Field(None, ge=1, le=MAX_PAGE_SIZE)


class Plan(Objective):
    """A new experiment. The first arm is the control, and `enrolment` the initial percentage of visitors."""

    name: str = Field(max_length=MAX_EXPERIMENT_NAME_LENGTH)
    market: str
    arms: Sequence[ArmPlan]
    enrolment: float = Field(DEFAULT_ENROLMENT, gt=0, le=100)

    @field_validator("name")
    @classmethod
    def _can_be_typed(cls, name: str) -> str:
        if not (name := " ".join(name.split())) or not name.isprintable():
            raise ValueError("cannot be empty or hold invisible characters")
        return name

    @model_validator(mode="after")
    def _has_arms(self) -> Self:
        if not 2 <= len(self.arms) <= MAX_ARMS:
            raise ValueError(f"it needs 2 to {MAX_ARMS} arms, not {len(self.arms)}")
        return self

    def draft(self, snapshot: Snapshot) -> Experiment:
        """Build the draft experiment, pinning each arm to the version that its strategy's name means now."""
        arms = []
        for letter, arm in zip(ascii_uppercase, self.arms, strict=False):
            version = snapshot.registry.find(arm.strategy)
            arms.append(Arm(self.name, letter, arm.weight, version, version.label, arm.page_size))
        market = snapshot.market(self.market)
        return Experiment(self.name, market.id, tuple(arms), self.measure, self.change, self.enrolment)


class ImportedPlan(Objective):
    """How an experiment that ran elsewhere was split: each arm's weight, the control first."""

    split: dict[Annotated[str, Field(min_length=1)], Weight]

    @field_validator("split")
    @classmethod
    def _has_arms(cls, split: dict[str, int]) -> dict[str, int]:
        if len(split) < 2:
            raise ValueError("needs at least two arms")
        return split


def build_plan(**fields: Any) -> Plan:
    with validating("The experiment"):
        return Plan(**fields)


def build_imported_plan(**fields: Any) -> ImportedPlan:
    with validating("The plan"):
        return ImportedPlan(**fields)


def is_aa_test(experiment: Experiment, market: Market) -> bool:
    """Return whether every arm has the same strategy and page size, as in an A/A test."""
    settings = [
        (arm.version and arm.version.strategy, arm.page_size or market.page_size) for arm in experiment.arms
    ]
    return not experiment.is_imported and all(setting == settings[0] for setting in settings)


def arm_named(experiment: Experiment, name: str) -> Arm:
    """Find an arm by its name, ignoring case. Raise if there is none."""
    for arm in experiment.arms:
        if arm.name.casefold() == name.casefold():
            return arm
    known = ", ".join(arm.name for arm in experiment.arms)
    raise RankdeskError(f"{experiment.name} has no arm “{name}”. It has: {known}.")
