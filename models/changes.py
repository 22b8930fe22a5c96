"""The audit log, whose ids are the database's revisions."""

from datetime import datetime
from typing import Any

from sqlalchemy import false, func
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key


class ChangeRow(Base):
    """One audited write: who did what, when and why.

    Changes commit in order of id, so the highest id is the current revision.
    """

    __tablename__ = "changes"

    id: Mapped[Key]
    at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp())
    actor: Mapped[str]
    action: Mapped[str] = mapped_column(index=True)
    summary: Mapped[str]
    reason: Mapped[str | None]
    details: Mapped[dict[str, Any] | None]
    removes_homes: Mapped[bool] = mapped_column(server_default=false())
