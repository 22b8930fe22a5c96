"""Where a request comes from."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import Scope

PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_local(request: HTTPConnection) -> bool:
    """Whether it is this machine's own: not passed on by a proxy here, nor sent by another site's page."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname
    except ValueError:
        return False
    return (
        is_loopback(name)
        and is_loopback(client_address(request))
        and (origin is None or _site(origin) == host.lower())
        and not any(header in request.headers for header in PROXY_HEADERS)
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
