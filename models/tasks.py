from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, func
from sqlalchemy.orm import Mapped, declared_attr, mapped_column

from models.base import Base, Key


class TaskRow(Base):
    """Long work that someone asked for in a market. `heard_at` is when its process last reported."""

    __abstract__ = True

    id: Mapped[Key]
    market_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("markets.id", ondelete="CASCADE"))
    plan: Mapped[dict[str, Any]]
    asked_by: Mapped[str]
    state: Mapped[str] = mapped_column(server_default="running")
    progress: Mapped[float] = mapped_column(server_default="0")
    started_at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp())
    heard_at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp())
    result: Mapped[dict[str, Any] | None]
    failure: Mapped[str | None]

    @declared_attr.directive
    def __table_args__(cls) -> tuple[CheckConstraint]:
        return (CheckConstraint("state IN ('running', 'finished', 'cancelled', 'failed')", name="state"),)
