"""Optimistic concurrency for accounts.

Each change records which parts it touches, so that a write based on an older revision can be refused.
"""

from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.admin.accounts.account import normalize_login
from rankdesk.core.edits import change_since, conflict_error
from rankdesk.store.desk import Write


class AccountPart(StrEnum):
    """A part of an account that a change can touch. Adding or removing the account touches them all."""

    NAME = "name"
    ROLE = "role"  # with the owner ids
    STATUS = "status"
    PASSWORD = "password"


def record_changed_parts(
    write: Write, login: str, parts: Iterable[AccountPart], seen: int | None = None
) -> None:
    """Record that a write changes these parts. It is refused if any has changed since revision `seen`."""
    parts = list(parts)
    require_unchanged(write.session, login, parts, seen)
    write.change.details = {"account": normalize_login(login), "parts": parts}


def require_unchanged(session: Session, login: str, parts: Iterable[AccountPart], seen: int | None) -> None:
    """Raise a conflict that names the latest change, if any of these parts changed after revision `seen`."""
    if changes := [change for part in parts if (change := last_change_to(session, login, part, seen))]:
        raise conflict_error(max(changes, key=lambda change: change.id))


def last_change_to(session: Session, login: str, part: AccountPart, seen: int | None) -> ChangeRow | None:
    """Return the last change to one part of an account after revision `seen`, if any."""
    return change_since(session, seen, "account", {"account": normalize_login(login), "parts": [part]})
