"""The table of imported daily views and revenue."""

from datetime import date

from sqlalchemy import BigInteger, func
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base
from models.homes import HomeId


class TrafficRow(Base):
    """A home's imported views and revenue on one day. The revenue is in its market's currency."""

    __tablename__ = "traffic"

    # No foreign key: it would double the time to store. Whatever removes a home removes these rows.
    home_id: Mapped[str] = mapped_column(HomeId, primary_key=True)
    day: Mapped[date] = mapped_column(primary_key=True, index=True)
    views: Mapped[int] = mapped_column(BigInteger)
    revenue: Mapped[float]
    received_on: Mapped[date] = mapped_column(server_default=func.current_date())  # when first imported
