"""The table of homes' priorities, past and present."""

from datetime import date

from sqlalchemy import CheckConstraint, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId, Key
from models.homes import HomeId


class PriorityRow(Base):
    """A priority, from the change that added it to the change that removed it. Rows are never rewritten.

    `set_in` orders a home's priorities. It is `added_in`, except that an undo puts back the original's.
    """

    __tablename__ = "priorities"
    __table_args__ = (CheckConstraint("score BETWEEN 0 AND 100", name="score"),)

    id: Mapped[Key]
    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), index=True)
    score: Mapped[int]
    live_from: Mapped[date | None]
    live_until: Mapped[date | None]
    stay_from: Mapped[date | None]
    stay_until: Mapped[date | None]
    reason: Mapped[str]
    set_in: Mapped[ChangeId]
    added_in: Mapped[ChangeId]
    removed_in: Mapped[ChangeId | None]
