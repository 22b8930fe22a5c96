"""The tables of strategies, their versions and their publications."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId, Key


class StrategyRow(Base):
    __tablename__ = "strategies"

    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    description: Mapped[str]
    is_built_in: Mapped[bool] = mapped_column(server_default=false())


class VersionRow(Base):
    """One version of a strategy's settings. Rows are never rewritten."""

    __tablename__ = "strategy_versions"
    __table_args__ = (UniqueConstraint("strategy_id", "number"),)

    id: Mapped[Key]
    strategy_id: Mapped[int] = mapped_column(BigInteger, ForeignKey("strategies.id", ondelete="CASCADE"))
    number: Mapped[int]
    settings: Mapped[dict[str, Any]]
    change_id: Mapped[ChangeId]


class PublicationRow(Base):
    """A version going live in a market, or as the default if there is no market.

    A market's publication with no version hands the market back to the default. One that was rolled back
    or cancelled is withdrawn: it stays as history, and the one before it is in force again.
    """

    __tablename__ = "publications"

    id: Mapped[Key]
    market_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("markets.id", ondelete="CASCADE"))
    version_id: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("strategy_versions.id"))
    live_from: Mapped[datetime]
    change_id: Mapped[ChangeId]
    withdrawn_in: Mapped[int | None] = mapped_column(BigInteger, ForeignKey("changes.id"), index=True)
