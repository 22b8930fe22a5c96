"""The middleware that checks every console request: its origin, its sender and the sender's rights."""

import asyncio
from collections.abc import Sequence
from functools import partial

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from rankdesk.admin.accounts.account import FIRST_ADMIN_COMMAND
from rankdesk.console.access import paths, single_sign_on
from rankdesk.console.access.origins import copy_origin_to_host, is_cross_site, is_local, looks_local
from rankdesk.console.access.screens import unavailable_screen
from rankdesk.console.access.tabs import GuardedSocket, TabRegistry, reload_signed_out_tab
from rankdesk.console.session import COOKIE, Visitor, cached_visitor, current_desk, look_up_visitor
from rankdesk.console.streamlit_internals.frames import session_to_resume
from rankdesk.console.streamlit_internals.routes import (
    MEDIA,
    STREAM,
    UPLOAD,
    reaches_unlisted_route,
    uploading_session,
)
from rankdesk.core.actors import Right
from rankdesk.core.errors import AccessError, RankdeskError

LOCAL_ONLY = (
    "This console is open to its own machine only, with no proxy or tunnel, until it has an account. "
    f"Create the first admin with: {FIRST_ADMIN_COMMAND}"
)
CROSS_SITE = (
    "This request comes from another site. If this console is behind a proxy, "
    "pass on the Host header or set RANKDESK_PUBLIC_URL."
)


class Guard:
    """ASGI middleware that authenticates and authorizes each HTTP request and socket.

    Routes find the admitted person in `request.state.actor`.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self.app = app
        self.routes = routes
        self.required_access = partial(
            paths.required_access, routes=[getattr(route, "path", "") for route in routes]
        )
        self.tabs = TabRegistry()
        self.had_accounts = False  # as of the last check

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        try:
            handler = await self._choose_handler(request)
        except AccessError as error:
            handler = PlainTextResponse(str(error), 403)
        except RankdeskError:
            handler = unavailable_screen()
        if scope["type"] == "websocket" and isinstance(handler, Response):
            handler = WebSocketClose(1008)
        return await handler(scope, receive, partial(_send_with_security_headers, send, scope["path"]))

    async def _choose_handler(self, request: HTTPConnection) -> ASGIApp:
        """Return the ASGI app that answers a request: the console, a guarded socket or a call to sign in.

        Raises `AccessError` for a request that is forbidden.
        """
        path, is_socket = request.scope["path"], request.scope["type"] == "websocket"
        access = self.required_access(path)
        await self._require_local_without_accounts(request)
        if reaches_unlisted_route(request.scope, self.routes):
            raise AccessError("The console does not serve this address.")
        if access is paths.Open.GUARDS_ITSELF and not is_socket:
            return self.app
        if is_cross_site(request, current_desk().settings.public_origin):
            raise AccessError(CROSS_SITE)
        if is_socket:
            copy_origin_to_host(request.scope)
        if isinstance(access, paths.Open):
            return self.app

        token = request.cookies.get(COOKIE)
        visitor = await asyncio.to_thread(look_up_visitor, token)
        self.had_accounts = visitor is None or visitor.sign_in is not None
        if visitor is None and path in ("/", STREAM) and single_sign_on.is_under_way(request.cookies):
            return GuardedSocket(self.app, self.tabs, token, None) if is_socket else self.app
        if visitor is None or visitor.must_choose_password:
            return _sign_in_required(request, visitor)
        if visitor.sign_in is None and not await is_local(request):
            raise AccessError(LOCAL_ONLY)  # the first check may have used a stale `had_accounts`
        self._authorize(visitor, token, path, access)
        request.state.actor = visitor.actor
        return GuardedSocket(self.app, self.tabs, token, visitor.actor) if path == STREAM else self.app

    async def _require_local_without_accounts(self, request: HTTPConnection) -> None:
        """Refuse a request that is not local while there are no accounts.

        Once there are accounts, the costly look-up of the client's process is skipped.
        """
        if not (looks_local(request) if self.had_accounts else await is_local(request)):
            self.had_accounts = await asyncio.to_thread(_has_accounts)
            if not self.had_accounts:
                raise AccessError(LOCAL_ONLY)

    def _authorize(self, visitor: Visitor, token: str | None, path: str, right: Right) -> None:
        """Require the right, and that a download was offered to this person or an upload is to their tab."""
        visitor.actor.require(right)
        if path.startswith(MEDIA) and not self.tabs.was_offered(visitor.actor, path):
            raise AccessError("This file was not offered to you. Download it again from its page.")
        if path.startswith(UPLOAD) and not self.tabs.owns_session(
            token, visitor.actor, uploading_session(path)
        ):
            raise AccessError("This upload belongs to another tab. Reload the page.")


def _has_accounts() -> bool:
    """Check for accounts. A cached "no" is asked again, so that the first admin is let in at once."""
    return cached_visitor(None) is None or look_up_visitor(None) is None


def _sign_in_required(request: HTTPConnection, visitor: Visitor | None) -> ASGIApp:
    """Return the answer for someone who has yet to sign in or to choose a password.

    An open tab is told to reload, a page redirects to the form, and anything else gets 401.
    """
    if request.scope["type"] == "websocket" and session_to_resume(request.scope):
        return reload_signed_out_tab
    if request.scope.get("method") in ("GET", "HEAD") and paths.is_page(request.scope["path"]):
        form_path = paths.PASSWORD if visitor else paths.SIGN_IN
        return RedirectResponse(paths.with_next(form_path, paths.path_and_query(request.scope)), 303)
    return PlainTextResponse("Sign in first.", 401)


async def _send_with_security_headers(send: Send, path: str, message: Message) -> None:
    if message["type"] == "http.response.start":
        headers = MutableHeaders(scope=message)
        headers.setdefault("X-Frame-Options", "SAMEORIGIN")
        headers.setdefault("X-Content-Type-Options", "nosniff")
        if path.startswith(MEDIA):
            headers["Cache-Control"] = "no-store"
    await send(message)
