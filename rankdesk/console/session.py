"""The desk that this process serves, and the person using the present page."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import streamlit as st

from rankdesk.admin.accounts.account import has_accounts
from rankdesk.admin.accounts.sign_ins import SignIn, sign_in_of
from rankdesk.core.actors import Actor, local_actor
from rankdesk.core.errors import AccessError
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk

COOKIE = "rankdesk_sign_in"
TRUSTED_SECONDS = 1.0
MOST_REMEMBERED = 1000


@dataclass(frozen=True)
class Visitor:
    """Someone who is let in. While there are no accounts, that takes no `sign_in`."""

    actor: Actor
    sign_in: SignIn | None = None

    @property
    def must_choose_password(self) -> bool:
        return self.sign_in is not None and self.sign_in.must_choose_password


_open: list[Desk] = []
_recent: dict[str | None, tuple[float, Visitor | None]] = {}


@contextmanager
def serving_desk() -> Iterator[Desk]:
    """Open the process's one desk, or join it if it is open."""
    if _open:
        yield _open[0]
        return
    with open_desk() as desk:
        _open.append(desk)
        try:
            yield desk
        finally:
            _open.clear()
            _recent.clear()


def current_desk() -> Desk:
    return _open[0]


def own_site() -> str:
    """The address at which others reach this server, with no path."""
    address = urlsplit(st.context.url or "")
    return current_desk().settings.public_origin or f"{address.scheme}://{address.netloc}"


def look_up(token: str | None) -> Visitor | None:
    """Who holds a cookie's token at this moment, if anyone."""
    desk, now = current_desk(), time.monotonic()
    visitor: Visitor | None
    if sign_in := sign_in_of(desk, token) if token else None:
        visitor = Visitor(sign_in.account.actor, sign_in)
    else:
        visitor = None if has_accounts(desk) else Visitor(local_actor())
    if len(_recent) >= MOST_REMEMBERED:
        _recent.clear()
    _recent[token] = (now, visitor)
    return visitor


def recall(token: str | None) -> Visitor | None:
    """As `look_up`, but content with an answer from the last second."""
    known = _recent.get(token)
    return known[1] if known and time.monotonic() - known[0] < TRUSTED_SECONDS else look_up(token)


def current_visitor() -> Visitor | None:
    """Nearly always free, because the guard has just looked them up for the click that began this run."""
    return recall(st.context.cookies.get(COOKIE))


def current_actor() -> Actor:
    visitor = current_visitor()
    if visitor is None or visitor.must_choose_password:
        raise AccessError("You are not signed in. Reload the page to sign in.")
    return visitor.actor
