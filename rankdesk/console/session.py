"""The console's context: the open database (`Desk`) of this process, and the current page's user."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import streamlit as st

from rankdesk.admin.accounts.account import has_accounts
from rankdesk.admin.accounts.sign_ins import SignIn, find_sign_in
from rankdesk.core.actors import Actor, local_actor
from rankdesk.core.errors import AccessError
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk

COOKIE = "rankdesk_sign_in"
CACHE_SECONDS = 1.0
MAX_CACHED = 1000


@dataclass(frozen=True)
class Visitor:
    """A person who is admitted to the console. `sign_in` is None while there are no accounts."""

    actor: Actor
    sign_in: SignIn | None = None

    @property
    def must_choose_password(self) -> bool:
        return self.sign_in is not None and self.sign_in.must_choose_password


_open_desks: list[Desk] = []
_visitor_cache: dict[str | None, tuple[float, Visitor | None]] = {}


@contextmanager
def serving_desk() -> Iterator[Desk]:
    """Open the process's one desk, or join it if it is open."""
    if _open_desks:
        yield _open_desks[0]
        return
    with open_desk() as desk:
        _open_desks.append(desk)
        try:
            yield desk
        finally:
            _open_desks.clear()
            _visitor_cache.clear()


def current_desk() -> Desk:
    return _open_desks[0]


def site_origin() -> str:
    """Return the origin (scheme and host) at which others reach this server."""
    address = urlsplit(st.context.url or "")
    return current_desk().settings.public_origin or f"{address.scheme}://{address.netloc}"


def look_up_visitor(token: str | None) -> Visitor | None:
    """Look up in the database who holds a cookie's token, and cache the answer.

    Returns None if they must sign in. While there are no accounts, everyone is the local actor.
    """
    desk, now = current_desk(), time.monotonic()
    visitor: Visitor | None
    if sign_in := find_sign_in(desk, token) if token else None:
        visitor = Visitor(sign_in.account.actor, sign_in)
    else:
        visitor = None if has_accounts(desk) else Visitor(local_actor())
    if len(_visitor_cache) >= MAX_CACHED:
        _visitor_cache.clear()
    _visitor_cache[token] = (now, visitor)
    return visitor


def cached_visitor(token: str | None) -> Visitor | None:
    """Return what `look_up_visitor` would, accepting a cached answer up to `CACHE_SECONDS` old."""
    cached = _visitor_cache.get(token)
    return cached[1] if cached and time.monotonic() - cached[0] < CACHE_SECONDS else look_up_visitor(token)


def current_visitor() -> Visitor | None:
    """Return the person using this page, or None if they are not signed in.

    This is nearly always cached, because the guard has just looked them up for the click that began this run.
    """
    return cached_visitor(st.context.cookies.get(COOKIE))


def current_actor() -> Actor:
    """Return the actor using this page. Raises `AccessError` until they have fully signed in."""
    visitor = current_visitor()
    if visitor is None or visitor.must_choose_password:
        raise AccessError("You are not signed in. Reload the page to sign in.")
    return visitor.actor
