"""The tables of markets and their named areas."""

from sqlalchemy import BigInteger, ForeignKey, Text, false
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key, Revision


class MarketRow(Base):
    __tablename__ = "markets"

    id: Mapped[Key]
    name: Mapped[str] = mapped_column(unique=True)
    former_names: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    latitude: Mapped[float]
    longitude: Mapped[float]
    time_zone: Mapped[str]
    currency: Mapped[str]
    distance_unit: Mapped[str]
    is_demo: Mapped[bool] = mapped_column(server_default=false())
    cluster_radius: Mapped[int]
    cluster_last_zoom: Mapped[int]
    page_size: Mapped[int] = mapped_column(server_default="50")
    lets_by: Mapped[str] = mapped_column(server_default="night")
    # Null until someone decides, which counts as false. An import may turn only null into true.
    needs_calendar: Mapped[bool | None]
    service_fee: Mapped[float] = mapped_column(server_default="0")  # in percent


class AreaRow(Base):
    """A named part of a market. `code` is what files call it, and `name` what people see."""

    __tablename__ = "areas"

    market_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("markets.id", ondelete="CASCADE"), primary_key=True
    )
    code: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    former_names: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    outline: Mapped[bytes | None]  # WKB, in longitude and latitude
    revision: Mapped[Revision]
