"""Streamlit's socket protocol: its handshake, its frames, and the allow-list of what a tab may send."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import DecodeError
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import Scope
from streamlit.proto.AuthRedirect_pb2 import AuthRedirect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from rankdesk.console.streamlit_internals.routes import MEDIA

SUBPROTOCOL = "streamlit"
PROTOCOLS = "sec-websocket-protocol"  # Streamlit sends its name, an XSRF token and the session to resume
RELOAD = ForwardMsg(auth_redirect=AuthRedirect()).SerializeToString()  # an empty URL reloads the page
FILE_FIELDS = ("url", "image", "icon_image", "favicon")
# Streamlit hides its developer tools from the menu, but would act on their messages from anyone.
ALLOWED_KINDS = {
    "rerun_script",
    "stop_script",
    "app_heartbeat",
    "file_urls_request",  # before an upload
    "deferred_file",  # a download that is made when its button is pressed
    "dataframe_chunk",  # more rows of a long table
}


def is_allowed(frame: bytes) -> bool:
    """Return whether a frame from the browser is of a kind on the allow-list. An unreadable one is not."""
    try:
        message = BackMsg.FromString(frame)
    except DecodeError:
        return False
    kind = message.WhichOneof("type")
    if kind == "backend_operation_request":  # an envelope for further kinds
        kind = message.backend_operation_request.WhichOneof("payload")
    return kind in ALLOWED_KINDS


def session_to_resume(scope: Scope) -> str:
    """Return the id of the session that a socket's handshake asks to resume, or "" for a new one."""
    return "".join(Headers(scope=scope).get(PROTOCOLS, "").split(",")[2:3]).strip()


def forbid_resuming(scope: Scope) -> None:
    """Take the session out of a socket's handshake, so that Streamlit starts a new one."""
    headers = MutableHeaders(scope=scope)
    headers[PROTOCOLS] = ",".join(headers[PROTOCOLS].split(",")[:2])


def session_started_by(frame: bytes) -> str:
    """Return the id of the session that a frame to the browser announces, or "" for any other frame."""
    return ForwardMsg.FromString(frame).new_session.initialize.session_id


def files_offered_by(frame: bytes) -> list[str]:
    """Return the paths of the downloads and images that a frame to the browser points at."""
    # Nearly every frame has none, and looking for the bytes is far cheaper than parsing.
    return list(_files_in(ForwardMsg.FromString(frame))) if MEDIA.encode() in frame else []


def _files_in(message: Any) -> Iterator[str]:
    """Yield the media paths in a message's URL fields. Text that a person typed must not unlock a file."""
    for field, value in message.ListFields():
        if field.message_type:
            parts = value if field.is_repeated else [value]
            for part in parts:
                yield from _files_in(part) if hasattr(part, "ListFields") else ()
        elif field.name in FILE_FIELDS and value.startswith(MEDIA):
            yield value
