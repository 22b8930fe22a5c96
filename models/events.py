"""The table of guests' events, such as clicks and bookings."""

from datetime import datetime

from sqlalchemy import BigInteger, CheckConstraint, Index, func, text
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base
from models.homes import HomeId
from models.searches import ExternalId


class EventRow(Base):
    """Something a guest did. Its search and its home need not be known, so there are no foreign keys.

    The market is the home's, else the search's, and `revenue` is in its currency. A cancellation has the
    `booking_id` of its booking.
    """

    __tablename__ = "events"
    __table_args__ = (
        CheckConstraint("source IN ('sent', 'import', 'simulated')", name="source"),
        Index(None, "market_id", "occurred_at"),
        Index(None, "search_id", postgresql_where=text("search_id IS NOT NULL")),
        Index(None, "visitor_id", postgresql_where=text("visitor_id IS NOT NULL")),
        Index(None, "member_id", "type", "occurred_at", postgresql_where=text("member_id IS NOT NULL")),
        Index(None, "booking_id", "type", unique=True, postgresql_where=text("booking_id IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(ExternalId, primary_key=True)
    occurred_at: Mapped[datetime]
    received_at: Mapped[datetime] = mapped_column(server_default=func.now())
    market_id: Mapped[int | None] = mapped_column(BigInteger)
    revenue: Mapped[float | None]
    type: Mapped[str]
    home_id: Mapped[str] = mapped_column(HomeId)
    search_id: Mapped[str | None] = mapped_column(ExternalId)
    visitor_id: Mapped[str | None] = mapped_column(ExternalId)
    member_id: Mapped[str | None] = mapped_column(ExternalId)
    booking_id: Mapped[str | None] = mapped_column(ExternalId)
    source: Mapped[str]
    sent_by: Mapped[str]
