"""The allow-list of Streamlit's own HTTP and socket routes. One that ends in "/" covers what is below it."""

import re
from collections.abc import Collection

from starlette.routing import BaseRoute, Match
from starlette.types import Scope

STREAM, MEDIA, UPLOAD = "/_stcore/stream", "/media/", "/_stcore/upload_file/"
OAUTH_CALLBACK = "/oauth2callback"
# What a browser needs before it has signed in.
PUBLIC = ("/_stcore/health", "/_stcore/host-config", "/auth/login", OAUTH_CALLBACK)
# No page needs these, so they are for admins.
DIAGNOSTIC = ("/_stcore/metrics", "/component/")
# The last route, which has no path. It serves the `ASSETS`, and the page's HTML at any other address.
FRONT_END = ""
ASSETS = ("/static/", "/favicon.png")
ALLOWED = {STREAM, MEDIA, UPLOAD, *PUBLIC, *DIAGNOSTIC, FRONT_END}

# From a deep link, Streamlit's script first tries these below the page's own address, and expects a 404.
PROBE = re.compile(r"/[\w-]+/_stcore/(health|host-config)")


def is_allowed(route: BaseRoute) -> bool:
    """Return whether one of Streamlit's routes is on the allow-list, by its path up to any parameter."""
    path = getattr(route, "path", None)
    return path is not None and path.partition("{")[0] in ALLOWED


def reaches_unlisted_route(scope: Scope, own_routes: Collection[BaseRoute]) -> bool:
    """Return whether a request would be answered by a route that is neither ours nor on the allow-list.

    It asks the server's router, because an address alone cannot tell a new route from a page.
    """
    route = next((route for route in scope["app"].routes if route.matches(scope)[0] is Match.FULL), None)
    return route is None or not (route in own_routes or is_allowed(route))


def uploading_session(path: str) -> str:
    """Return the id of the session that a path below `UPLOAD` adds a file to."""
    return path.removeprefix(UPLOAD).partition("/")[0]
