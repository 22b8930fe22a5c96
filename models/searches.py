"""The search log. It has no foreign keys, so that writing it never waits for a writer of the catalog."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import REAL, BigInteger, CheckConstraint, Date, Double, Index, Text, false, func, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base

ExternalId = Text(collation="C")


class SearchRow(Base):
    """One search, however many of its pages were seen. An import leaves null what its file does not say."""

    __tablename__ = "searches"
    __table_args__ = (
        CheckConstraint(
            "source IN ('search', 'rerank', 'recommendation', 'import', 'simulated')", name="source"
        ),
        Index(None, "market_id", "searched_at"),
        Index(None, "visitor_id", postgresql_where=text("visitor_id IS NOT NULL")),
        Index(None, "member_id", postgresql_where=text("member_id IS NOT NULL")),
        Index(None, "experiment", postgresql_where=text("experiment IS NOT NULL")),
    )

    id: Mapped[str] = mapped_column(ExternalId, primary_key=True)
    searched_at: Mapped[datetime]
    received_at: Mapped[datetime] = mapped_column(server_default=func.now())
    market_id: Mapped[int] = mapped_column(BigInteger)
    source: Mapped[str]
    visitor_id: Mapped[str | None] = mapped_column(ExternalId)
    member_id: Mapped[str | None] = mapped_column(ExternalId)
    experiment: Mapped[str | None]
    arm: Mapped[str | None]
    randomized: Mapped[bool] = mapped_column(server_default=false())
    personal: Mapped[bool] = mapped_column(server_default=false())  # ranked with the member's history
    version_id: Mapped[int | None] = mapped_column(BigInteger)
    strategy: Mapped[str | None]  # NAME@VERSION, which remains if the version is deleted
    revision: Mapped[int | None] = mapped_column(BigInteger)  # of the catalog that answered
    latitude: Mapped[float | None]  # of the centre, whether it was given or worked out
    longitude: Mapped[float | None]
    total: Mapped[int | None]
    latency_ms: Mapped[float | None] = mapped_column(REAL)
    options: Mapped[dict[str, Any] | None]  # as `rankdesk.search.searches.SearchRequest` names them


class SearchPageRow(Base):
    """Homes shown together, in consecutive positions from `first_position`. The top position is 1.

    `prices` and `check_ins` go with `home_ids`, and are null where they were not logged. A price is the
    stay's total if the search has a priced stay, and else the home's own. Only flexible dates have check-ins.
    """

    __tablename__ = "search_pages"

    search_id: Mapped[str] = mapped_column(ExternalId, primary_key=True)
    first_position: Mapped[int] = mapped_column(primary_key=True)
    shown_at: Mapped[datetime]
    latency_ms: Mapped[float | None] = mapped_column(REAL)
    home_ids: Mapped[list[str]] = mapped_column(ARRAY(Text))
    prices: Mapped[list[float | None] | None] = mapped_column(ARRAY(Double))
    check_ins: Mapped[list[date] | None] = mapped_column(ARRAY(Date))
