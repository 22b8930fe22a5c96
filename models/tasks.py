"""The table of task runs, and the base of the tables that hold a run's plan and result."""

from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, func, text
from sqlalchemy.orm import Mapped, column_property, declared_attr, mapped_column, relationship

from models.base import Base, Key


class TaskRunRow(Base):
    """One run of a task in one market: of a job, a forecast, a training or a replay.

    A run with `is_queued` is for any worker to take; any other is attached to the process that started it.
    A scheduled run has no `asked_by`, and is the only one of its `day` and `slot`. The slot is the second of
    the day at which a frequent job fell due, and 0 for a daily one. `heard_at` is the last heartbeat,
    `silence` the time since, and `outcome` a sentence on what the run did or why it stopped.
    """

    __tablename__ = "job_runs"
    __table_args__ = (
        CheckConstraint("state IN ('waiting', 'running', 'succeeded', 'failed', 'cancelled')", name="state"),
        Index(
            None,
            *("job", "market_id", "argument", "day", "slot"),
            unique=True,
            postgresql_where=text("asked_by IS NULL"),
        ),
        Index(None, "state", postgresql_where=text("state IN ('waiting', 'running')")),
    )

    id: Mapped[Key]
    job: Mapped[str]
    market_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("markets.id", ondelete="CASCADE"))
    day: Mapped[date]
    asked_by: Mapped[str | None]
    state: Mapped[str] = mapped_column(server_default="waiting")
    attempts: Mapped[int] = mapped_column(server_default="0")
    queued_at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp())
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    outcome: Mapped[str | None]
    argument: Mapped[str] = mapped_column(server_default="")
    slot: Mapped[int] = mapped_column(server_default="0")
    is_queued: Mapped[bool] = mapped_column(server_default="true")
    progress: Mapped[float] = mapped_column(server_default="0")
    heard_at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp())
    silence: Mapped[timedelta] = column_property(func.clock_timestamp() - heard_at)


class PlanRow(Base):
    """The plan that a run was given and, once that has succeeded, its result. It is deleted with the run."""

    __abstract__ = True

    id: Mapped[Key]
    market_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("markets.id", ondelete="CASCADE"))
    plan: Mapped[dict[str, Any]]
    result: Mapped[dict[str, Any] | None]
    task_run_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("job_runs.id", ondelete="CASCADE"), unique=True
    )

    @declared_attr
    def task_run(cls) -> Mapped[TaskRunRow]:
        return relationship(TaskRunRow, lazy="joined", innerjoin=True)
