"""The tables of owner support: shared report links, review requests and complaints."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId, Key
from models.homes import HomeId


class ReportLinkRow(Base):
    """A link to a home's report, made while `owner_id` owned it. Only a digest of its token is kept."""

    __tablename__ = "report_links"

    id: Mapped[Key]
    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), index=True)
    owner_id: Mapped[str | None]
    digest: Mapped[bytes] = mapped_column(unique=True)
    search: Mapped[dict[str, Any] | None]
    expires_at: Mapped[datetime]
    made_in: Mapped[ChangeId]
    revoked_in: Mapped[ChangeId | None]


class LookRequestRow(Base):
    """A request that the revenue managers review a home's rank.

    Its note and answer are the reasons of the changes `asked_in` and `closed_in`. `search` has the options of
    the search that it is about, and `search_rank` the home's rank there if shown.
    """

    __tablename__ = "look_requests"

    id: Mapped[Key]
    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), index=True)
    usual_rank: Mapped[int | None]
    search: Mapped[dict[str, Any] | None]
    search_rank: Mapped[int | None]
    asked_in: Mapped[ChangeId]
    closed_in: Mapped[ChangeId | None]


class ComplaintRow(Base):
    """An owner's complaint about a home's rank. Its text is the reason of the change `made_in`."""

    __tablename__ = "complaints"

    id: Mapped[Key]
    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), index=True)
    made_in: Mapped[ChangeId]
