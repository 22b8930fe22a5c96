"""The guard on Streamlit's socket, which ties each open tab to the sign-in and role it was opened with.

Callbacks, fragments and dialogs skip the top of the script, and keep the arguments that they were first
given. So the check is made on the socket, below all of them: a tab whose sign-in or role has changed is told
to reload, and is disconnected. A message that is not on the allow-list in `frames` is dropped.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rankdesk.console.session import look_up_visitor
from rankdesk.console.streamlit_internals import frames
from rankdesk.core.actors import Actor
from rankdesk.core.errors import RankdeskError

IDLE_CHECK_SECONDS = 2
MAX_RECORDS = 20_000
POLICY_VIOLATION = 1008


class TabRegistry:
    """Records of which sign-in began each Streamlit session, and who was offered each file.

    When there are too many, the one least recently recorded is dropped.
    """

    def __init__(self) -> None:
        self._records: dict[tuple[Any, ...], None] = {}

    def record_session(self, token: str | None, actor: Actor | None, session_id: str) -> None:
        self._record(token, actor, session_id)

    def owns_session(self, token: str | None, actor: Actor | None, session_id: str) -> bool:
        return (token, actor, session_id) in self._records

    def record_offer(self, actor: Actor | None, path: str) -> None:
        self._record(actor, path)

    def was_offered(self, actor: Actor, path: str) -> bool:
        return (actor, path) in self._records

    def _record(self, *record: Any) -> None:
        self._records.pop(record, None)
        self._records[record] = None
        if len(self._records) > MAX_RECORDS:
            del self._records[next(iter(self._records))]


@dataclass
class GuardedSocket:
    """An ASGI app around one tab's socket, which checks the sign-in before each message and while idle.

    `actor` is None during single sign-on.
    """

    app: ASGIApp
    tabs: TabRegistry
    token: str | None
    actor: Actor | None
    _knows_session: bool = False
    _is_disconnected: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        session_id = frames.session_to_resume(scope)
        if session_id and not self.tabs.owns_session(self.token, self.actor, session_id):
            frames.forbid_resuming(scope)

        async def checked_receive() -> Message:
            next_message = asyncio.ensure_future(receive())
            try:
                while True:
                    await asyncio.wait([next_message], timeout=IDLE_CHECK_SECONDS)
                    # Read before the check, so that a message that arrives after it cannot pass unchecked.
                    message = next_message.result() if next_message.done() else None
                    if message and message["type"] != "websocket.receive":
                        return message
                    if not await self._has_same_actor(if_unavailable=message is None):
                        self._is_disconnected = True
                        await _reload_and_close(send)
                        return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
                    if message and frames.is_allowed(message.get("bytes") or b""):
                        return message
                    if message:
                        next_message = asyncio.ensure_future(receive())
            finally:
                next_message.cancel()

        async def watched_send(message: Message) -> None:
            if not self._is_disconnected:
                self._record_from_frame(message.get("bytes") or b"")
                await send(message)

        await self.app(scope, checked_receive, watched_send)

    async def _has_same_actor(self, *, if_unavailable: bool) -> bool:
        """Return whether the token still belongs to this tab's actor, or `if_unavailable` if unknown."""
        try:
            visitor = await asyncio.to_thread(look_up_visitor, self.token)
        except RankdeskError:
            return if_unavailable
        return (visitor and visitor.actor) == self.actor

    def _record_from_frame(self, frame: bytes) -> None:
        """Record the session that a frame to the browser announces, and the files that it offers."""
        if not self._knows_session and (session_id := frames.session_started_by(frame)):
            self.tabs.record_session(self.token, self.actor, session_id)
            self._knows_session = True
        for path in frames.files_offered_by(frame):
            self.tabs.record_offer(self.actor, path)


async def reload_signed_out_tab(scope: Scope, receive: Receive, send: Send) -> None:
    """Tell a tab that reconnects with no sign-in to reload, or it would go on showing its old page."""
    await receive()
    await send({"type": "websocket.accept", "subprotocol": frames.SUBPROTOCOL})
    await _reload_and_close(send)


async def _reload_and_close(send: Send) -> None:
    with suppress(OSError, RuntimeError):  # the tab has already closed
        await send({"type": "websocket.send", "bytes": frames.RELOAD})
        await send({"type": "websocket.close", "code": POLICY_VIOLATION})
