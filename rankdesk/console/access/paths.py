"""What it takes to reach each address."""

import re
from collections.abc import Iterable
from enum import Enum, auto
from urllib.parse import quote, urlencode

from starlette.types import Scope

from rankdesk.console.streamlit_internals import routes as streamlit_routes
from rankdesk.core.actors import Right

SIGN_IN, SIGN_OUT, PASSWORD = "/sign-in", "/sign-out", "/password"


class Open(Enum):
    """Reached with no sign-in."""

    TO_ANYONE = auto()
    GUARDS_ITSELF = auto()  # with a token of its own, so other sites may call it


# An entry that ends in "/" covers everything below it. A route with no entry is for admins alone.
NEEDS: dict[str, Right | Open] = {
    "/report/": Open.GUARDS_ITSELF,
    "/printable": Right.ENTER,  # it checks whose home it is
    "/result-map/": Right.ENTER,
    "/search": Right.ENTER,
    SIGN_IN: Open.TO_ANYONE,
    f"{SIGN_IN}/": Open.TO_ANYONE,
    SIGN_OUT: Open.TO_ANYONE,
    PASSWORD: Open.TO_ANYONE,  # it checks the sign-in itself, to let in a temporary password
    # Streamlit's own. The guard refuses to everyone those that are not on their allow-list.
    **dict.fromkeys((*streamlit_routes.PUBLIC, *streamlit_routes.ASSETS), Open.TO_ANYONE),
    streamlit_routes.STREAM: Right.ENTER,
    streamlit_routes.MEDIA: Right.ENTER,
    streamlit_routes.UPLOAD: Right.EDIT_DATA,
}
PAGE = re.compile(r"/([^/]+/?)?")
OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


def need_of(path: str, routes: Iterable[str]) -> Right | Open:
    """`routes` are the paths of our own routes. Pages check their rights in the script."""
    for listed, need in NEEDS.items():
        if path == listed or (listed.endswith("/") and path.startswith(listed)):
            return need
    if (is_page(path) or streamlit_routes.PROBE.fullmatch(path)) and _top(path) not in map(_top, routes):
        return Right.ENTER
    return Right.ADMINISTER


def is_page(path: str) -> bool:
    return bool(PAGE.fullmatch(path))


def address_of(scope: Scope) -> str:
    query = quote(scope["query_string"], safe="%&=+,:/")
    return quote(scope["path"]) + (f"?{query}" if query else "")


def own_address(address: object) -> str:
    """Where to go on to: the address if it is on this site, else the landing page."""
    return address if isinstance(address, str) and OWN_ADDRESS.fullmatch(address) else "/"


def with_next(path: str, address: str) -> str:
    return path if address == "/" else f"{path}?{urlencode({'next': address})}"


def _top(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
