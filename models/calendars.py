from datetime import date

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Revision
from models.homes import HomeId


class CalendarRow(Base):
    """One home's nights, packed as `strategies.calendar.PackedCalendar` describes."""

    __tablename__ = "calendars"

    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[Revision]
    first_night: Mapped[date]
    last_night: Mapped[date | None]
    blocked: Mapped[bytes]
    minimums: Mapped[bytes]
