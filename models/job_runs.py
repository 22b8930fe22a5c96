from datetime import date, datetime

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, func, text
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key


class JobRunRow(Base):
    """One job in one market for one day. A scheduled run has no `asked_by`, and a day has only one."""

    __tablename__ = "job_runs"
    __table_args__ = (
        CheckConstraint("state IN ('waiting', 'running', 'succeeded', 'failed')", name="state"),
        Index(None, "job", "market_id", "day", unique=True, postgresql_where=text("asked_by IS NULL")),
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
