"""Experiments' definitions, and the assignment of visitors to their arms."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Literal

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from models import ArmRow, ExperimentRow
from rankdesk.store.catalog.versions import Version

State = Literal["draft", "running", "stopped", "imported"]


@dataclass(frozen=True)
class Arm:
    """One variant of an experiment. Its share of the enrolled visitors is in proportion to `weight`.

    `strategy` is the label of `version`, and remains if that is deleted. An imported arm has neither.
    """

    experiment: str
    name: str
    weight: int
    version: Version | None = None
    strategy: str | None = None
    page_size: int | None = None
    id: int = 0

    @property
    def label(self) -> str:
        """The arm's name on screen, such as "B: reviews, 20 a page"."""
        size = f", {self.page_size} a page" if self.page_size else ""
        return f"{self.name}: {self.strategy}{size}" if self.strategy else self.name


@dataclass(frozen=True)
class Experiment:
    """An A/B test in one market. The first arm is the control.

    `change` is the minimum detectable effect and `enrolment` the share of visitors who take part, both in
    percent. `ramps` lists each enrolment that it has had, with the time it was set.
    """

    name: str
    market_id: int | None
    arms: tuple[Arm, ...]
    measure: str
    change: float
    enrolment: float = 100
    salt: str = ""
    is_imported: bool = False
    ramps: tuple[tuple[datetime, float], ...] = ()
    started_at: datetime | None = None
    stopped_at: datetime | None = None
    published_arm: str | None = None

    @property
    def state(self) -> State:
        if self.is_imported:
            return "imported"
        return "stopped" if self.stopped_at else "running" if self.started_at else "draft"

    def arm_of(self, visitor_id: str) -> Arm | None:
        """Return a visitor's arm, or None if they are not enrolled.

        One hash enrols and another picks the arm, so that raising the enrolment moves nobody between arms.
        The hashing must never change, or running experiments would reassign their visitors.
        """
        if _hash64(self.salt, "enrol", visitor_id) >= self.enrolment / 100 * 2**64:
            return None
        bucket = _hash64(self.salt, "arm", visitor_id) * sum(arm.weight for arm in self.arms) >> 64
        for arm in self.arms:
            if (bucket := bucket - arm.weight) < 0:
                break
        return arm


def _hash64(salt: str, purpose: str, visitor_id: str) -> int:
    return int.from_bytes(sha256(f"{salt}:{purpose}:{visitor_id}".encode()).digest()[:8])


def load_experiments(
    session: Session, versions: Mapping[int, Version], *conditions: ColumnElement[bool]
) -> tuple[Experiment, ...]:
    """Load the experiments that meet `conditions`, oldest first."""
    arms: defaultdict[ExperimentRow, list[Arm]] = defaultdict(list)
    query = select(ExperimentRow, ArmRow).join(ArmRow).where(*conditions)
    for row, arm in session.execute(query.order_by(ExperimentRow.id, ArmRow.id)):
        version = versions.get(arm.version_id or 0)
        arms[row].append(Arm(row.name, arm.name, arm.weight, version, arm.strategy, arm.page_size, arm.id))
    return tuple(
        Experiment(
            name=row.name,
            market_id=row.market_id,
            arms=tuple(experiment_arms),
            measure=row.measure,
            change=row.change,
            enrolment=row.enrolment,
            salt=row.salt,
            is_imported=row.is_imported,
            ramps=tuple(sorted((datetime.fromisoformat(at), share) for at, share in row.ramps.items())),
            started_at=row.started_at,
            stopped_at=row.stopped_at,
            published_arm=row.published_arm,
        )
        for row, experiment_arms in arms.items()
    )
