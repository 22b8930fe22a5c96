"""Where a request comes from."""

import asyncio
import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import Scope

from rankdesk.console.access.relays import Address, is_relayed

PROXY_HEADER = re.compile(
    r"via|(x-)?forwarded.*|.*-(real|client|connecting)-ip|x-(original|envoy)-.*|cdn-loop"
)
MOST_CACHED = 1000

# By the identity of Uvicorn's address object, which lasts for one connection: a port is soon used again.
_verdicts: dict[int, tuple[Address, bool]] = {}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


async def is_local(request: HTTPConnection) -> bool:
    """Check that a request is this machine's own: not passed on by a proxy, nor sent by another site."""
    if not looks_local(request):
        return False
    client = request.scope["client"]
    if not (cached := _verdicts.get(id(client))):
        cached = client, not await asyncio.to_thread(is_relayed, client, request.scope["server"])
        if len(_verdicts) >= MOST_CACHED:
            _verdicts.clear()
        _verdicts[id(client)] = cached
    return cached[1]


def looks_local(request: HTTPConnection) -> bool:
    """Check that nothing in a request itself shows a proxy or another site. Older nginx speaks HTTP/1.0."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    return (
        is_loopback(name)
        and is_loopback(client_address(request))
        and (origin is None or _site(origin) == host.lower())
        and request.scope.get("http_version") != "1.0"
        and not any(map(PROXY_HEADER.fullmatch, request.headers))
    )


def is_from_elsewhere(request: HTTPConnection, public_origin: str | None) -> bool:
    """Whether another site's page sent it. Following a link from another site is allowed."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        # A page cannot make a browser send X-Forwarded-Host to another site, so it is safe to go by.
        own = [
            headers.get(name, "").partition(",")[0].strip().lower() for name in ("host", "x-forwarded-host")
        ]
        return origin != public_origin and _site(origin) not in [one for one in own if one]
    is_link = request.scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_link


def show_origin_as_host(scope: Scope) -> None:
    """For a socket whose Origin is ours. If the two differ, Streamlit looks up its public address."""
    headers = MutableHeaders(scope=scope)
    if origin := headers.get("origin"):
        headers["host"] = urlsplit(origin).netloc


def client_address(request: HTTPConnection) -> str:
    """Uvicorn has put the address in X-Forwarded-For here, if a proxy that it trusts sent one."""
    return request.client.host if request.client else ""


def is_encrypted(request: HTTPConnection, public_origin: str | None) -> bool:
    """Whether the browser's end of the connection is."""
    own_origin = request.headers.get("origin") or public_origin or ""
    schemes = (
        request.scope["scheme"],
        request.headers.get("x-forwarded-proto"),
        own_origin.partition(":")[0],
    )
    return "https" in schemes


def _site(origin: str) -> str | None:
    try:
        return urlsplit(origin).netloc.lower()
    except ValueError:
        return None
