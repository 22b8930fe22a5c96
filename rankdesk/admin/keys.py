"""API keys: made once, stored hashed, limited to scopes, and revocable."""

import hashlib
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Self

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import KeyRow, SecretRow
from rankdesk.core.actors import Actor, Right, Role
from rankdesk.core.edits import change_since, conflict_error
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.store.desk import Desk
from strategies.base.phrases import join_with_and
from strategies.index.text import fold, without_invisible

PREFIX = "rd_"
HINT_LENGTH = 8
MAX_KEY_NAME_LENGTH = 80
CURSOR_SECRET_PURPOSE = "cursors"


class Scope(StrEnum):
    """A part of the API that a key may call."""

    SEARCH = "search"
    EVENTS = "events"
    HOMES = "homes"
    AVAILABILITY = "availability"
    PRIORITIES = "priorities"
    MEMBERS = "members"
    METRICS = "metrics"


WEBSITE_SCOPES = (Scope.SEARCH, Scope.EVENTS)


@dataclass(frozen=True)
class Key:
    """An API key without its token. `hint` is the token's first characters, by which people recognise it."""

    id: int
    name: str
    hint: str
    scopes: tuple[Scope, ...]
    created_by: str
    created_at: datetime
    revoked_at: datetime | None

    @property
    def actor(self) -> Actor:
        """The actor that the history names. The scopes limit which of its role's writes the key can reach."""
        return Actor(f"{self.name} (key)", Role.REVENUE_MANAGER)


@dataclass(frozen=True)
class Keyring:
    """The active keys by digest, and the secret for pagination cursors, which is made with the first key."""

    keys: Mapping[bytes, Key] = field(default_factory=dict)
    secret: bytes = field(default=b"", repr=False)

    @classmethod
    def load(cls, session: Session) -> Self:
        keys = {row.digest: _key_from_row(row) for row in _active_rows(session)}
        return cls(
            keys, session.scalar(select(SecretRow.value).filter_by(purpose=CURSOR_SECRET_PURPOSE)) or b""
        )

    def find(self, token: str) -> Key | None:
        """Return the active key that has this token, if any."""
        return self.keys.get(_digest(token))


def create_key(desk: Desk, actor: Actor, name: str, scopes: Collection[Scope] = WEBSITE_SCOPES) -> str:
    """Create a key and return its token. Only a hash is stored, so the token cannot be shown again."""
    name = without_invisible(name)
    if not 0 < len(name) <= MAX_KEY_NAME_LENGTH:
        raise RankdeskError(
            f"A key's name has 1 to {MAX_KEY_NAME_LENGTH} characters; this one has {len(name):,}."
        )
    if not name.isprintable():
        raise RankdeskError("A key's name is one line of text.")
    scope_names = [scope.value for scope in Scope if scope in scopes]
    if not scope_names:
        raise RankdeskError(f"A key needs at least one scope: {', '.join(Scope)}.")
    token = PREFIX + secrets.token_hex(24)
    with desk.write(actor, "key", f"Created the key {name}, for {join_with_and(scope_names)}") as write:
        session = write.session
        if existing := _active_row_named(session, name):
            raise ConflictError(f"There is already a key called “{existing.name}”. Choose another name.")
        if session.get(SecretRow, CURSOR_SECRET_PURPOSE) is None:
            session.add(SecretRow(purpose=CURSOR_SECRET_PURPOSE, value=secrets.token_bytes()))
        hint = token[:HINT_LENGTH]
        session.add(
            KeyRow(name=name, digest=_digest(token), hint=hint, scopes=scope_names, created_by=actor.name)
        )
    return token


def revoke_key(desk: Desk, actor: Actor, name: str, *, seen: int | None = None) -> str:
    """Revoke a key for good, which frees its name, and return a confirmation message.

    It is refused if a key of this name was revoked after revision `seen`, as another may now have the name.
    """
    with desk.write(actor, "key") as write:
        details = {"revoked": fold(name)}
        if earlier := change_since(write.session, seen, "key", details):
            raise conflict_error(earlier)
        write.change.details = details
        row = _active_row_named(write.session, name)
        if row is None:
            raise RankdeskError(f"No working key is called “{name}”.")
        row.revoked_at = func.now()
        write.change.summary = f"Revoked the key {row.name}"
    return f"{write.change.summary}."


def list_keys(desk: Desk, actor: Actor) -> list[Key]:
    """Return the active keys and then the revoked ones, each group newest first."""
    actor.require(Right.ADMINISTER)
    order = KeyRow.revoked_at.is_not(None), KeyRow.id.desc()
    with desk.read() as session:
        return [_key_from_row(row) for row in session.scalars(select(KeyRow).order_by(*order))]


def _active_rows(session: Session) -> list[KeyRow]:
    return list(session.scalars(select(KeyRow).where(KeyRow.revoked_at.is_(None))))


def _active_row_named(session: Session, name: str) -> KeyRow | None:
    return next((row for row in _active_rows(session) if fold(row.name) == fold(name)), None)


def _key_from_row(row: KeyRow) -> Key:
    scopes = tuple(map(Scope, row.scopes))
    return Key(row.id, row.name, row.hint, scopes, row.created_by, row.created_at, row.revoked_at)


def _digest(token: str) -> bytes:
    """Hash a token with SHA-256. A token has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode()).digest()
