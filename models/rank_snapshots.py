"""The tables of homes' daily ranks."""

from datetime import date, datetime

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base
from models.homes import HomeId


class RankSnapshotRow(Base):
    """Where all of a market's homes ranked on one day, packed as `rank_reports.snapshots` describes."""

    __tablename__ = "rank_snapshots"

    market_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )
    day: Mapped[date] = mapped_column(primary_key=True)
    taken_at: Mapped[datetime]
    searches: Mapped[int]
    figures: Mapped[bytes]  # uncompressed, so that one home's figures can be read alone


class RankSlotRow(Base):
    """The index at which each of a market's snapshots stores a home's figures."""

    __tablename__ = "rank_slots"
    __table_args__ = (UniqueConstraint("market_id", "slot"),)

    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), primary_key=True)
    market_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )
    slot: Mapped[int]
