"""The tables of A/B tests and their arms."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, UniqueConstraint, false, text
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId, Key


class ExperimentRow(Base):
    """An A/B test. Logged searches refer to it by name. An imported one has a row once its plan is given."""

    __tablename__ = "experiments"
    __table_args__ = (
        Index(
            None,
            "market_id",
            unique=True,
            postgresql_where=text("started_at IS NOT NULL AND stopped_at IS NULL"),
        ),
    )

    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    market_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("markets.id", ondelete="CASCADE"))
    is_imported: Mapped[bool] = mapped_column(server_default=false())
    salt: Mapped[str]
    measure: Mapped[str]
    change: Mapped[float]  # the minimum detectable effect, in percent
    enrolment: Mapped[float]  # the percentage of visitors who take part
    ramps: Mapped[dict[str, Any]]  # each enrolment since the start, by the time it began
    started_at: Mapped[datetime | None]
    stopped_at: Mapped[datetime | None]
    published_arm: Mapped[str | None]
    created_in: Mapped[ChangeId]


class ArmRow(Base):
    """One variant of an experiment. Arms are stored in order, the control first."""

    __tablename__ = "experiment_arms"
    __table_args__ = (UniqueConstraint("experiment_id", "name"), CheckConstraint("weight > 0", name="weight"))

    id: Mapped[Key]
    experiment_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("experiments.id", ondelete="CASCADE"))
    name: Mapped[str]
    weight: Mapped[int]
    version_id: Mapped[int | None] = mapped_column(
        BigInteger, ForeignKey("strategy_versions.id", ondelete="SET NULL")
    )
    strategy: Mapped[str | None]  # the version's label, which remains if the version is deleted
    page_size: Mapped[int | None]
