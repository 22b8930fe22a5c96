"""The tables for detecting reposts: homes that are duplicate listings of one another."""

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, ChangeId, Revision
from models.homes import HomeId


class PhotosRow(Base):
    """A home's photos as perceptual hashes, and the result of matching them.

    `street` is a key for its market and normalised street, and `repost_group` is shared by the copies of one
    home. `shared` counts a copy's photos that match the oldest copy's. `revision` is when `repost_group` last
    changed.
    """

    __tablename__ = "photos"

    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), primary_key=True)
    hashes: Mapped[list[int]] = mapped_column(ARRAY(BigInteger))
    street: Mapped[int | None] = mapped_column(BigInteger, index=True)
    repost_group: Mapped[int | None] = mapped_column(BigInteger)
    shared: Mapped[int | None]
    revision: Mapped[Revision]


class OverruleRow(Base):
    """A staff decision that two homes are not copies, whatever their photos show."""

    __tablename__ = "repost_overrules"

    home_id: Mapped[str] = mapped_column(HomeId, ForeignKey("homes.id", ondelete="CASCADE"), primary_key=True)
    other_id: Mapped[str] = mapped_column(
        HomeId, ForeignKey("homes.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    change_id: Mapped[ChangeId]
