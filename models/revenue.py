"""The table of revenue-per-view scores."""

from datetime import date, datetime

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base


class RevenueScoresRow(Base):
    """A market's revenue per view, packed as `rankdesk.store.catalog.scores` describes.

    It is one row, so that replacing it holds up other writers for a moment only, and touches no home.
    """

    __tablename__ = "revenue_scores"
    __table_args__ = (CheckConstraint("source IN ('events', 'traffic', 'clickhouse')", name="source"),)

    market_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )
    revision: Mapped[int] = mapped_column(BigInteger)
    source: Mapped[str]
    as_of: Mapped[date]
    refreshed_at: Mapped[datetime]
    home_ids: Mapped[bytes] = mapped_column(deferred=True)
    figures: Mapped[bytes] = mapped_column(deferred=True)
