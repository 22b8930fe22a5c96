"""Keeping each open tab to the sign-in and the role that it was opened with.

Callbacks, fragments and dialogs skip the top of the script, and hold on to what they were first given. So the
check is made on the socket, below all of them: a tab whose person has changed is told to reload, and is
cut off.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.AuthRedirect_pb2 import AuthRedirect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from rankdesk.console.access.paths import MEDIA
from rankdesk.console.session import look_up
from rankdesk.core.actors import Actor
from rankdesk.core.errors import RankdeskError

IDLE_CHECK_SECONDS = 2
MOST_REMEMBERED = 20_000
PROTOCOLS = "sec-websocket-protocol"  # Streamlit sends its name, an XSRF token and the session to resume
FILE_FIELDS = ("url", "image", "icon_image", "favicon")
RELOAD = ForwardMsg(auth_redirect=AuthRedirect()).SerializeToString()  # an empty address is the present one
POLICY_VIOLATION = 1008
# Streamlit hides these from its menu, but would act on them for anyone who sent one.
DEVELOPER_TOOLS = {
    "clear_cache",
    "set_run_on_save",
    "load_git_info",
    "install_skills",
    "dismiss_skills_nudge",
}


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
        session_id = reconnecting_to(scope)
        if session_id and not self.tabs.holds(self.token, self.actor, session_id):
            headers = MutableHeaders(scope=scope)
            headers[PROTOCOLS] = ",".join(headers[PROTOCOLS].split(",")[:2])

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
                    if message and not _is_for_developers(message.get("bytes") or b""):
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
        if self._knows_session and MEDIA.encode() not in frame:
            return
        message = ForwardMsg.FromString(frame)
        if session_id := message.new_session.initialize.session_id:
            self.tabs.note_session(self.token, self.actor, session_id)
            self._knows_session = True
        for path in _files_in(message):
            self.tabs.note_offer(self.actor, path)


def reconnecting_to(scope: Scope) -> str:
    """The session that a socket asks to resume, if any."""
    return "".join(Headers(scope=scope).get(PROTOCOLS, "").split(",")[2:3]).strip()


def _is_for_developers(frame: bytes) -> bool:
    try:
        message = BackMsg.FromString(frame)
    except DecodeError:
        return False  # Streamlit answers it
    fields = [*message.ListFields(), *message.backend_operation_request.ListFields()]
    return any(field.name in DEVELOPER_TOOLS for field, _ in fields)


async def send_away(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer a tab that comes back with no sign-in, which would otherwise go on showing its old page."""
    await receive()
    await send({"type": "websocket.accept", "subprotocol": "streamlit"})
    await _reload(send)


async def _reload(send: Send) -> None:
    with suppress(OSError, RuntimeError):  # the tab has gone by itself
        await send({"type": "websocket.send", "bytes": RELOAD})
        await send({"type": "websocket.close", "code": POLICY_VIOLATION})


def _files_in(message: Any) -> Iterator[str]:
    """Only from fields that hold an address: text that a person typed must not earn them a file."""
    for field, value in message.ListFields():
        if field.message_type:
            parts = value if field.is_repeated else [value]
            for part in parts:
                yield from _files_in(part) if hasattr(part, "ListFields") else ()
        elif field.name in FILE_FIELDS and value.startswith(MEDIA):
            yield value
