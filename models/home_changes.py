from typing import Any

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base
from models.homes import HomeId


class HomeChangeRow(Base):
    """What one revision of a home replaced. Only the trigger on `homes` writes these rows.

    `before` has the old value of each column that changed. They held from the revision `since` until
    `revision`, and `changes` dates both. A home that was never updated has no row.
    """

    __tablename__ = "home_changes"

    home_id: Mapped[str] = mapped_column(HomeId, primary_key=True)
    revision: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    since: Mapped[int] = mapped_column(BigInteger)
    before: Mapped[dict[str, Any]]
