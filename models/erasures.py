from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base


class ErasureRow(Base):
    """When a member was last erased, by the SHA-256 of their id, so that a restore can do it again."""

    __tablename__ = "erasures"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    erased_at: Mapped[datetime]
