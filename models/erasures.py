from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base


class ErasureRow(Base):
    """A tombstone: when a member, or a search, event or booking of one, was erased, by a hash of its id."""

    __tablename__ = "erasures"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    erased_at: Mapped[datetime]
