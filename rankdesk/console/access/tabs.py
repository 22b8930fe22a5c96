"""Keeping each open tab to the sign-in and the role that it was opened with.

Callbacks, fragments and dialogs skip the top of the script, and hold on to what they were first given. So the
check is made on the socket, below all of them: a tab whose person has changed is told to reload, and is
cut off. A message that is not on the allow-list of `frames` is dropped.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rankdesk.console.session import look_up
from rankdesk.console.streamlit_internals import frames
from rankdesk.core.actors import Actor
from rankdesk.core.errors import RankdeskError

IDLE_CHECK_SECONDS = 2
MOST_REMEMBERED = 20_000
POLICY_VIOLATION = 1008


class Tabs:
    """Which sign-in began each Streamlit session, and who was offered each file."""

    def __init__(self) -> None:
        self._facts: dict[tuple[Any, ...], None] = {}

    def note_session(self, token: str | None, actor: Actor | None, session_id: str) -> None:
        self._note(token, actor, session_id)

    def holds(self, token: str | None, actor: Actor | None, session_id: str) -> bool:
        return (token, actor, session_id) in self._facts

    def note_offer(self, actor: Actor | None, path: str) -> None:
        self._note(actor, path)

    def was_offered(self, actor: Actor, path: str) -> bool:
        return (actor, path) in self._facts

    def _note(self, *fact: Any) -> None:
        self._facts.pop(fact, None)
        self._facts[fact] = None
        if len(self._facts) > MOST_REMEMBERED:
            del self._facts[next(iter(self._facts))]


@dataclass
class Tab:
    """Streamlit's socket for one tab. It has no `actor` on the way through single sign-on."""

    app: ASGIApp
    tabs: Tabs
    token: str | None
    actor: Actor | None
    _knows_session: bool = False
    _is_cut_off: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        session_id = frames.session_to_resume(scope)
        if session_id and not self.tabs.holds(self.token, self.actor, session_id):
            frames.forbid_resuming(scope)

        async def checked_receive() -> Message:
            arriving = asyncio.ensure_future(receive())
            try:
                while True:
                    await asyncio.wait([arriving], timeout=IDLE_CHECK_SECONDS)
                    # Taken before the check, so that nothing passes that arrived after it.
                    message = arriving.result() if arriving.done() else None
                    if message and message["type"] != "websocket.receive":
                        return message
                    if not await self._is_unchanged(if_unknown=message is None):
                        self._is_cut_off = True
                        await _reload(send)
                        return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
                    if message and frames.is_allowed(message.get("bytes") or b""):
                        return message
                    if message:
                        arriving = asyncio.ensure_future(receive())
            finally:
                arriving.cancel()

        async def watched_send(message: Message) -> None:
            if not self._is_cut_off:
                self._read(message.get("bytes") or b"")
                await send(message)

        await self.app(scope, checked_receive, watched_send)

    async def _is_unchanged(self, *, if_unknown: bool) -> bool:
        try:
            visitor = await asyncio.to_thread(look_up, self.token)
        except RankdeskError:
            return if_unknown
        return (visitor and visitor.actor) == self.actor

    def _read(self, frame: bytes) -> None:
        if not self._knows_session and (session_id := frames.session_started_by(frame)):
            self.tabs.note_session(self.token, self.actor, session_id)
            self._knows_session = True
        for path in frames.files_offered_by(frame):
            self.tabs.note_offer(self.actor, path)


async def send_away(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer a tab that comes back with no sign-in, which would otherwise go on showing its old page."""
    await receive()
    await send({"type": "websocket.accept", "subprotocol": frames.SUBPROTOCOL})
    await _reload(send)


async def _reload(send: Send) -> None:
    with suppress(OSError, RuntimeError):  # the tab has gone by itself
        await send({"type": "websocket.send", "bytes": frames.RELOAD})
        await send({"type": "websocket.close", "code": POLICY_VIOLATION})
