"""The tables of console accounts, their sessions and failed sign-ins."""

from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Text, false, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.base import Base, Key


class AccountRow(Base):
    """A person who may sign in. With no `password_hash`, they can do so only through single sign-on.

    `identity` is the provider's id for them (OIDC issuer and subject), stored at their first single sign-on.
    """

    __tablename__ = "accounts"

    id: Mapped[Key]
    login: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[str]
    owner_ids: Mapped[list[str]] = mapped_column(ARRAY(Text), server_default="{}")
    password_hash: Mapped[str | None]
    password_is_temporary: Mapped[bool] = mapped_column(server_default=false())
    identity: Mapped[str | None]
    is_disabled: Mapped[bool] = mapped_column(server_default=false())
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    signed_in_at: Mapped[datetime | None]


class SignInRow(Base):
    """One browser's session. Only the browser has the token; `digest` is its SHA-256."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    account_id: Mapped[int] = mapped_column(
        BigInteger, ForeignKey("accounts.id", ondelete="CASCADE"), index=True
    )
    method: Mapped[str]
    expires_at: Mapped[datetime]


class PasswordGuessRow(Base):
    """A failed password attempt, for rate limiting.

    The login is stored as a digest, because people type passwords there by mistake.
    """

    __tablename__ = "password_guesses"

    id: Mapped[Key]
    login_digest: Mapped[str] = mapped_column(index=True)
    network: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime] = mapped_column(server_default=func.clock_timestamp(), index=True)
