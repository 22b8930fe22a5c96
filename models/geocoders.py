"""The geocoder rate limit that all processes share."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base


class GeocoderLimitRow(Base):
    """When any process may next call a geocoder. `digest` is the SHA-256 of its service and options."""

    __tablename__ = "geocoder_limits"

    digest: Mapped[bytes] = mapped_column(primary_key=True)
    next_call_at: Mapped[datetime]
