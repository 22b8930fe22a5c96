"""The HTTP routes for signing in, single sign-on, signing out and changing one's own password."""

import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from rankdesk.admin.accounts import passwords, sign_ins
from rankdesk.admin.accounts.identities import SIGN_ON_TIMEOUT, UNREACHABLE_MESSAGE, exchange_ticket
from rankdesk.admin.accounts.throttle import ThrottledError
from rankdesk.console.access import paths, single_sign_on
from rankdesk.console.access.origins import client_address
from rankdesk.console.access.screens import render_screen, set_cookie, unavailable_screen
from rankdesk.console.session import COOKIE, current_desk, look_up_visitor
from rankdesk.console.streamlit_internals.server import is_login_cookie
from rankdesk.core.errors import AccessError, RankdeskError, UnavailableError

MAX_FORM_BYTES = 64 * 1024
MAX_COOKIE_LENGTH = 3000

Fields = dict[str, str]


def _sign_in(request: Request, fields: Fields) -> Response:
    next_url = paths.safe_redirect_target(fields.get("next"))
    if request.method != "POST":
        if look_up_visitor(request.cookies.get(COOKIE)):
            return RedirectResponse(next_url, 303)
        return _clear_single_sign_on_cookies(
            request, _sign_in_form(next_url, signed_out="signed-out" in fields)
        )
    login = fields.get("login", "")
    try:
        token = sign_ins.sign_in(current_desk(), login, fields.get("password", ""), client_address(request))
    except ThrottledError as error:
        response = _sign_in_form(next_url, 429, error, login)
        response.headers["Retry-After"] = str(error.seconds)
        return response
    except AccessError as error:
        return _sign_in_form(next_url, 401, error, login)
    return _with_sign_in_cookie(request, RedirectResponse(next_url, 303), token)


def _sign_in_form(
    next_url: str,
    status: int = 200,
    error: Exception | None = None,
    login: str = "",
    *,
    signed_out: bool = False,
) -> Response:
    providers = {
        label: (
            f"{single_sign_on.START}?{urlencode({single_sign_on.PROVIDER_PARAMETER: name, 'next': next_url})}"
        )
        for name, label in single_sign_on.providers().items()
    }
    return render_screen(
        "sign_in", status, next=next_url, error=error, login=login, providers=providers, signed_out=signed_out
    )


def _sign_out(request: Request, _: Fields) -> Response:
    sign_ins.sign_out(current_desk(), request.cookies.get(COOKIE, ""))
    response = RedirectResponse(f"{paths.SIGN_IN}?signed-out=1", 303)
    response.delete_cookie(COOKIE)
    return response


def _change_password(request: Request, fields: Fields) -> Response:
    next_url, token = paths.safe_redirect_target(fields.get("next")), request.cookies.get(COOKIE, "")
    if (sign_in := sign_ins.find_sign_in(current_desk(), token)) is None:
        return RedirectResponse(paths.with_next(paths.SIGN_IN, paths.PASSWORD), 303)

    def form(status: int = 200, error: Exception | None = None) -> Response:
        return render_screen(
            "password",
            status,
            next=next_url,
            error=error,
            sign_in=sign_in,
            shortest=passwords.MIN_PASSWORD_LENGTH,
        )

    if request.method != "POST":
        return form()
    current, new, repeated = (fields.get(name, "") for name in ("present", "new", "again"))
    try:
        if new != repeated:
            raise RankdeskError("The two new passwords are not the same.")
        token = sign_ins.change_password(current_desk(), token, current, new, client_address(request))
    except RankdeskError as error:
        return form(429 if isinstance(error, ThrottledError) else 400, error)
    response = (
        RedirectResponse(next_url, 303)
        if sign_in.must_choose_password
        else render_screen("changed", next=next_url)
    )
    return _with_sign_in_cookie(request, response, token)


def _start_single_sign_on(request: Request, fields: Fields) -> Response:
    if (provider := fields.get(single_sign_on.PROVIDER_PARAMETER)) not in single_sign_on.providers():
        return PlainTextResponse("Single sign-on is not set up with that provider.", 404)
    response = RedirectResponse(f"/?{urlencode({single_sign_on.PROVIDER_PARAMETER: provider})}", 303)
    next_url = quote(paths.safe_redirect_target(fields.get("next")), safe="")
    cookies = {
        single_sign_on.KEY_COOKIE: secrets.token_urlsafe(),
        single_sign_on.NEXT_COOKIE: next_url if len(next_url) < MAX_COOKIE_LENGTH else "",
    }
    for name, value in cookies.items():
        set_cookie(request, response, name, value, SIGN_ON_TIMEOUT.total_seconds())
    return response


def _finish_single_sign_on(request: Request, fields: Fields) -> Response:
    next_url = single_sign_on.next_address(request.cookies)
    if single_sign_on.PROVIDER_UNREACHABLE in fields:
        return _clear_single_sign_on_cookies(
            request, _sign_in_form(next_url, 503, UnavailableError(UNREACHABLE_MESSAGE))
        )
    try:
        token = exchange_ticket(
            current_desk(), fields.get("ticket", ""), request.cookies.get(single_sign_on.KEY_COOKIE, "")
        )
    except AccessError as error:
        return _clear_single_sign_on_cookies(request, _sign_in_form(next_url, 401, error))
    return _with_sign_in_cookie(request, RedirectResponse(next_url, 303), token)


def _with_sign_in_cookie(request: Request, response: Response, token: str) -> Response:
    """Set the sign-in cookie on `response`, ending any sign-in that the browser had before."""
    desk = current_desk()
    if old_token := request.cookies.get(COOKIE):
        sign_ins.sign_out(desk, old_token)
    set_cookie(request, response, COOKIE, token, desk.settings.sign_in_length.total_seconds())
    return _clear_single_sign_on_cookies(request, response)


def _clear_single_sign_on_cookies(request: Request, response: Response) -> Response:
    """Delete the cookies of single sign-on. Streamlit's would last a month and outlive a sign-out."""
    for name in request.cookies:
        if name in (single_sign_on.KEY_COOKIE, single_sign_on.NEXT_COOKIE) or is_login_cookie(name):
            response.delete_cookie(name)
    return response


def _with_fields(handle: Callable[[Request, Fields], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Wrap a handler as an endpoint that passes it the posted form, or else the query parameters.

    The handler runs in the thread pool, so it may block.
    """

    async def endpoint(request: Request) -> Response:
        fields = dict(request.query_params)
        if request.method == "POST":
            body = b""
            async for chunk in request.stream():
                if len(body := body + chunk) > MAX_FORM_BYTES:
                    return PlainTextResponse("The form is too large.", 413)
            fields = dict(parse_qsl(body.decode("utf-8", "replace")))
        try:
            return await run_in_threadpool(handle, request, fields)
        except RankdeskError:
            return unavailable_screen()

    return endpoint


ROUTES = [
    Route(paths.SIGN_IN, _with_fields(_sign_in), methods=["GET", "POST"]),
    Route(paths.SIGN_OUT, _with_fields(_sign_out), methods=["POST"]),
    Route(paths.PASSWORD, _with_fields(_change_password), methods=["GET", "POST"]),
    Route(single_sign_on.START, _with_fields(_start_single_sign_on)),
    Route(single_sign_on.FINISH, _with_fields(_finish_single_sign_on)),
]
