"""Checks on where a request comes from: this machine, a proxy or another site."""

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
MAX_CACHED = 1000

# Keyed by the identity of Uvicorn's address object, which lasts for one connection, since ports are soon
# reused. Each entry holds the object, so that its id cannot be reused either.
_is_local_cache: dict[int, tuple[Address, bool]] = {}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


async def is_local(request: HTTPConnection) -> bool:
    """Return whether a request comes from this machine itself, not through a proxy or from another site."""
    if not looks_local(request):
        return False
    client = request.scope["client"]
    if not (cached := _is_local_cache.get(id(client))):
        cached = client, not await asyncio.to_thread(is_relayed, client, request.scope["server"])
        if len(_is_local_cache) >= MAX_CACHED:
            _is_local_cache.clear()
        _is_local_cache[id(client)] = cached
    return cached[1]


def looks_local(request: HTTPConnection) -> bool:
    """Return whether a request's address and headers show no sign of a proxy or another site.

    HTTP/1.0 counts as a sign, because older nginx proxies with it. `is_local` also checks the sending
    process.
    """
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    return (
        is_loopback(name)
        and is_loopback(client_address(request))
        and (origin is None or _host_of(origin) == host.lower())
        and request.scope.get("http_version") != "1.0"
        and not any(map(PROXY_HEADER.fullmatch, request.headers))
    )


def is_cross_site(request: HTTPConnection, public_origin: str | None) -> bool:
    """Return whether another site's page sent the request (the CSRF check). Following a link is allowed."""
    headers = request.headers
    if (origin := headers.get("origin")) is not None:
        # A page cannot make a browser send X-Forwarded-Host to another site, so it is safe to go by.
        own_hosts = [
            headers.get(name, "").partition(",")[0].strip().lower() for name in ("host", "x-forwarded-host")
        ]
        return origin != public_origin and _host_of(origin) not in [host for host in own_hosts if host]
    is_link = request.scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not is_link


def copy_origin_to_host(scope: Scope) -> None:
    """Set a socket's Host header from its Origin, which the caller has already accepted.

    If the two differ, Streamlit looks up the machine's public address.
    """
    headers = MutableHeaders(scope=scope)
    if origin := headers.get("origin"):
        headers["host"] = urlsplit(origin).netloc


def client_address(request: HTTPConnection) -> str:
    """Return the client's IP address, or "". Uvicorn takes it from X-Forwarded-For of a trusted proxy."""
    return request.client.host if request.client else ""


def is_encrypted(request: HTTPConnection, public_origin: str | None) -> bool:
    """Return whether the browser's end of the connection uses HTTPS, even if a proxy terminates TLS."""
    own_origin = request.headers.get("origin") or public_origin or ""
    schemes = (
        request.scope["scheme"],
        request.headers.get("x-forwarded-proto"),
        own_origin.partition(":")[0],
    )
    return "https" in schemes


def _host_of(origin: str) -> str | None:
    try:
        return urlsplit(origin).netloc.lower()
    except ValueError:
        return None
