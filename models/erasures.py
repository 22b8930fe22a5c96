"""The tombstones of erased members' data."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base


class ErasureRow(Base):
    """When a member, or one of their searches, events or bookings, was erased. `digest` hashes its id."""

    __tablename__ = "erasures"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    erased_at: Mapped[datetime]
