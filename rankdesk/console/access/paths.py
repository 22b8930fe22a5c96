"""The right that each URL path requires, and helpers for the redirect that follows signing in."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from urllib.parse import quote, urlencode

from starlette.types import Scope

from rankdesk.console.streamlit_internals import routes as streamlit_routes
from rankdesk.core.actors import Right

SIGN_IN, SIGN_OUT, PASSWORD = "/sign-in", "/sign-out", "/password"


class Open(Enum):
    """The kinds of path that need no sign-in."""

    TO_ANYONE = auto()
    GUARDS_ITSELF = auto()  # the route checks a token of its own, so other sites may call it


# An entry that ends in "/" covers everything below it. A route with no entry is for admins alone.
NEEDS: dict[str, Right | Open] = {
    "/report/": Open.GUARDS_ITSELF,
    "/printable": Right.ENTER,  # the route checks whose home it is
    "/result-map/": Right.ENTER,
    "/search": Right.ENTER,
    SIGN_IN: Open.TO_ANYONE,
    f"{SIGN_IN}/": Open.TO_ANYONE,
    SIGN_OUT: Open.TO_ANYONE,
    PASSWORD: Open.TO_ANYONE,  # the route checks the sign-in itself, to admit a temporary password
    # Streamlit's routes. The guard refuses everyone a route that is not on the allow-list.
    **dict.fromkeys((*streamlit_routes.PUBLIC, *streamlit_routes.ASSETS), Open.TO_ANYONE),
    streamlit_routes.STREAM: Right.ENTER,
    streamlit_routes.MEDIA: Right.ENTER,
    streamlit_routes.UPLOAD: Right.EDIT_DATA,
}
PAGE = re.compile(r"/([^/]+/?)?")
SAME_SITE_PATH = re.compile(r"/(?![/\\])[!-~]*")


def required_access(path: str, routes: Iterable[str]) -> Right | Open:
    """Return the right that a path requires, or how it is open. An unknown path is for admins.

    `routes` are the paths of our own routes. A page only needs `Right.ENTER` here, because the script checks
    its right.
    """
    for listed, access in NEEDS.items():
        if path == listed or (listed.endswith("/") and path.startswith(listed)):
            return access
    if (is_page(path) or streamlit_routes.PROBE.fullmatch(path)) and _first_segment(path) not in map(
        _first_segment, routes
    ):
        return Right.ENTER
    return Right.ADMINISTER


def is_page(path: str) -> bool:
    """Return whether a path could be a Streamlit page's: "/" or a single segment."""
    return bool(PAGE.fullmatch(path))


def path_and_query(scope: Scope) -> str:
    """Return a request's path and query string, percent-encoded."""
    query = quote(scope["query_string"], safe="%&=+,:/")
    return quote(scope["path"]) + (f"?{query}" if query else "")


def safe_redirect_target(address: object) -> str:
    """Return `address` if it is a path on this site, else "/". This prevents an open redirect."""
    return address if isinstance(address, str) and SAME_SITE_PATH.fullmatch(address) else "/"


def with_next(path: str, address: str) -> str:
    """Return `path` with a `next` parameter that leads on to `address`, unless that is the landing page."""
    return path if address == "/" else f"{path}?{urlencode({'next': address})}"


def _first_segment(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
