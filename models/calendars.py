"""The tables of homes' availability: calendars, queued changes, reservations and undo records."""

from datetime import date
from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key, Revision
from models.homes import HomeId


class CalendarRow(Base):
    """One home's nights, packed as `strategies.index.calendar.PackedCalendar` describes."""

    __tablename__ = "calendars"

    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), primary_key=True)
    revision: Mapped[Revision]
    first_night: Mapped[date | None]  # null for a home that has only prices or stay rules
    last_night: Mapped[date | None]
    blocked: Mapped[bytes]
    min_nights: Mapped[bytes]
    max_nights: Mapped[bytes] = mapped_column(server_default="")
    closed_to_arrival: Mapped[bytes] = mapped_column(server_default="")
    closed_to_departure: Mapped[bytes] = mapped_column(server_default="")
    price: Mapped[bytes] = mapped_column(server_default="")


class QueuedNightsRow(Base):
    """A change to a home's nights made through the API, stored for a day or for as long as it is pending.

    `rankdesk.inventory.calendars` has the rules. It has no foreign key, so that it waits for no writer of
    homes.
    """

    __tablename__ = "queued_nights"
    __table_args__ = (Index(None, "home_id", postgresql_where=text("is_pending")),)

    id: Mapped[Key]
    revision: Mapped[Revision]
    home_id: Mapped[str] = mapped_column(HomeId)
    check_in: Mapped[date]
    check_out: Mapped[date]
    available: Mapped[bool | None]
    min_nights: Mapped[int | None]
    max_nights: Mapped[int | None]
    closed_to_arrival: Mapped[bool | None]
    closed_to_departure: Mapped[bool | None]
    price: Mapped[bytes | None]
    keep_prices_from: Mapped[date | None]
    needs_calendar: Mapped[bool]
    is_pending: Mapped[bool]  # not yet in the home's stored calendar


class ReservationRow(Base):
    """A stored `Reservation`, which blocks some of a home's nights. It names no guest."""

    __tablename__ = "reservations"
    __table_args__ = (Index(None, "external_id", postgresql_where=text("external_id IS NOT NULL")),)

    id: Mapped[Key]
    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), index=True)
    external_id: Mapped[str | None]
    check_in: Mapped[date]
    check_out: Mapped[date]
    is_held: Mapped[bool]
    is_from_api: Mapped[bool]


class CalendarChangeRow(Base):
    """An import's undo record for one home's calendar, stored until it is undone or too old to undo.

    `rankdesk.ingest.kinds.calendar.undo_records` packs `difference`. It is null if nothing changed.
    There is no foreign key, because checking one for each row would slow imports.
    """

    __tablename__ = "calendar_changes"

    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    home_id: Mapped[str] = mapped_column(HomeId, primary_key=True)
    difference: Mapped[list[Any] | None] = mapped_column(JSON(none_as_null=True))
