"""The tables of API keys and signing secrets."""

from datetime import datetime

from sqlalchemy import Text, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key


class KeyRow(Base):
    """An API key. Only its holder has the key itself: `digest` is its SHA-256, and `hint` how it begins."""

    __tablename__ = "api_keys"

    id: Mapped[Key]
    name: Mapped[str]
    digest: Mapped[bytes] = mapped_column(unique=True)
    hint: Mapped[str]
    scopes: Mapped[list[str]] = mapped_column(ARRAY(Text))
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    revoked_at: Mapped[datetime | None]


class SecretRow(Base):
    """A signing key that all processes share."""

    __tablename__ = "secrets"

    purpose: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[bytes]
