"""The `Account` value, and looking accounts up."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from models import AccountRow
from rankdesk.core.actors import Actor, Right, Role
from rankdesk.store.desk import Desk
from strategies.index.text import without_invisible

FIRST_ADMIN_COMMAND = "rankdesk accounts create YOUR_EMAIL --role admin"


@dataclass(frozen=True)
class Account:
    """An account as the rest of the program sees it, which is without its password hash."""

    login: str
    name: str
    role: Role
    owner_ids: tuple[str, ...]
    has_password: bool
    password_is_temporary: bool
    is_disabled: bool
    signed_in_at: datetime | None

    @property
    def actor(self) -> Actor:
        return Actor(self.login, self.role, frozenset(self.owner_ids))

    @property
    def status(self) -> str:
        if self.is_disabled:
            return "Disabled"
        if not self.has_password:
            return "Single sign-on only"
        return "Temporary password" if self.password_is_temporary else "Enabled"


def account_from_row(row: AccountRow) -> Account:
    return Account(
        login=row.login,
        name=row.name,
        role=Role(row.role),
        owner_ids=tuple(row.owner_ids),
        has_password=row.password_hash is not None,
        password_is_temporary=row.password_is_temporary,
        is_disabled=row.is_disabled,
        signed_in_at=row.signed_in_at,
    )


def normalize_login(login: str) -> str:
    """Return a login as it is stored: trimmed, in lower case and NFC, and without invisible characters."""
    visible = login if login.isprintable() else without_invisible(login)
    return unicodedata.normalize("NFC", visible).strip().lower()


def lock_account_row(session: Session, login: str) -> AccountRow | None:
    """Return a login's account row, if any, locked until the transaction ends."""
    login = normalize_login(login)
    if not login.isprintable():
        return None
    return session.scalar(select(AccountRow).where(AccountRow.login == login).with_for_update())


def any_account_exists(session: Session) -> bool:
    return bool(session.scalar(select(exists(AccountRow))))


def has_accounts(desk: Desk) -> bool:
    with desk.read() as session:
        return any_account_exists(session)


def list_accounts(desk: Desk, actor: Actor) -> list[Account]:
    actor.require(Right.ADMINISTER)
    with desk.read() as session:
        return [
            account_from_row(row) for row in session.scalars(select(AccountRow).order_by(AccountRow.login))
        ]
