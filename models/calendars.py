from datetime import date

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key, Revision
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


class QueuedNightsRow(Base):
    """A change to a home's nights that arrived while an import had the calendars.

    `rankdesk.availability` has the rules. It has no foreign key, so that it waits for no writer of homes.
    """

    __tablename__ = "queued_nights"

    id: Mapped[Key]
    revision: Mapped[Revision]
    home_id: Mapped[str] = mapped_column(HomeId, index=True)
    check_in: Mapped[date]
    check_out: Mapped[date]
    available: Mapped[bool | None]
    min_nights: Mapped[int | None]
