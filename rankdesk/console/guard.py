"""Refusing requests that do not come from this machine's own pages."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def refusal(scope: Scope) -> str | None:
    """Why a request is refused, if it is."""
    headers = Headers(scope=scope)
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        is_local = is_loopback(urlsplit(f"//{host}").hostname) and is_loopback(scope["client"][0])
        is_own = origin is None or urlsplit(origin).netloc.lower() == host.lower()
    except ValueError:
        return "The Host or Origin header is not an address."
    return None if is_local and is_own else "This console is open to its own machine only."


class Guard:
    """Runs before Streamlit, which looks up the machine's public address on meeting a strange Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] != "lifespan" and (reason := refusal(scope)):
            answer = PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose(1008)
        await answer(scope, receive, send)
