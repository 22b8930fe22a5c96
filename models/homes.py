from datetime import date
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Text, false, true
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Revision

HomeId = Text(collation="C")


class HomeRow(Base):
    """A home. Null means unknown; `area` holds an area's code."""

    __tablename__ = "homes"

    id: Mapped[str] = mapped_column(HomeId, primary_key=True)
    market_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), index=True
    )
    revision: Mapped[Revision]
    name: Mapped[str | None]
    area: Mapped[str | None]
    latitude: Mapped[float]
    longitude: Mapped[float]
    capacity: Mapped[int | None]
    bedrooms: Mapped[int | None]
    price: Mapped[float | None]
    rating: Mapped[float | None]
    reviews: Mapped[int | None]
    five_star_reviews: Mapped[int | None]
    home_type: Mapped[str | None]
    tags: Mapped[list[str] | None] = mapped_column(ARRAY(Text))
    owner_id: Mapped[str | None]
    building: Mapped[str | None]
    address: Mapped[str | None]
    min_nights: Mapped[int | None]
    listed_on: Mapped[date | None]
    confirmed_on: Mapped[date | None]
    active: Mapped[bool] = mapped_column(server_default=true())
    gender: Mapped[str | None]
    photo_count: Mapped[int | None]
    photo_url: Mapped[str | None]
    reply_hours: Mapped[float | None]
    revenue: Mapped[float | None]
    bookings: Mapped[int | None]
    favorites: Mapped[int | None]
    external_rating: Mapped[float | None]
    attributes: Mapped[dict[str, Any] | None]
    # The change that added it. Null stands for a file that can no longer be undone, or for the demo.
    added_in: Mapped[int | None] = mapped_column(BigInteger)
    # Inactive only because a whole file lacked it, so that the next one to list it brings it back.
    is_delisted: Mapped[bool] = mapped_column(server_default=false())
