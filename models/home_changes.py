"""The tables of homes' history, for reading past values and undoing imports."""

from typing import Any

from sqlalchemy import BigInteger, Text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base
from models.homes import HomeId


class HomeChangeRow(Base):
    """The values that one revision of a home replaced. Only the trigger on `homes` writes these rows.

    `before` has the old value of each column that changed. They held from the revision `since` until
    `revision`, and `changes` dates both. A home that was never updated has no row.
    """

    __tablename__ = "home_changes"

    home_id: Mapped[str] = mapped_column(HomeId, primary_key=True)
    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    since: Mapped[int] = mapped_column(BigInteger)
    before: Mapped[dict[str, Any]]


class ListedHomesRow(Base):
    """The existing homes and the columns that an import listed, stored until it is undone or too old to undo.

    Undoing an earlier import leaves alone the values that a later one repeated. A large import has several
    parts.
    """

    __tablename__ = "listed_homes"

    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    part: Mapped[int] = mapped_column(primary_key=True)
    fields: Mapped[list[str]] = mapped_column(ARRAY(Text))
    home_ids: Mapped[list[str]] = mapped_column(ARRAY(Text))
