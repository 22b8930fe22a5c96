"""Signing in, signing out and changing one's own password."""

import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qsl, quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from rankdesk.admin.accounts import passwords, sign_ins
from rankdesk.admin.accounts.identities import TIME_TO_FINISH, UNREACHABLE, exchange_ticket
from rankdesk.admin.accounts.throttle import ThrottledError
from rankdesk.console.access import paths
from rankdesk.console.access import single_sign_on as sso
from rankdesk.console.access.origins import client_address
from rankdesk.console.access.screens import screen, set_cookie, unavailable
from rankdesk.console.session import COOKIE, current_desk, look_up
from rankdesk.console.streamlit_internals.server import is_login_cookie
from rankdesk.core.errors import AccessError, RankdeskError, UnavailableError

LARGEST_FORM = 64 * 1024
LONGEST_COOKIE = 3000

Fields = dict[str, str]


def _sign_in(request: Request, fields: Fields) -> Response:
    onward = paths.own_address(fields.get("next"))
    if request.method != "POST":
        if look_up(request.cookies.get(COOKIE)):
            return RedirectResponse(onward, 303)
        return _end_single_sign_on(request, _sign_in_form(onward, signed_out="signed-out" in fields))
    login = fields.get("login", "")
    try:
        token = sign_ins.sign_in(current_desk(), login, fields.get("password", ""), client_address(request))
    except ThrottledError as error:
        response = _sign_in_form(onward, 429, error, login)
        response.headers["Retry-After"] = str(error.seconds)
        return response
    except AccessError as error:
        return _sign_in_form(onward, 401, error, login)
    return _signed_in(request, RedirectResponse(onward, 303), token)


def _sign_in_form(
    onward: str,
    status: int = 200,
    error: Exception | None = None,
    login: str = "",
    *,
    signed_out: bool = False,
) -> Response:
    providers = {
        label: f"{sso.START}?{urlencode({sso.PROVIDER: name, 'next': onward})}"
        for name, label in sso.providers().items()
    }
    return screen(
        "sign_in", status, next=onward, error=error, login=login, providers=providers, signed_out=signed_out
    )


def _sign_out(request: Request, _: Fields) -> Response:
    sign_ins.sign_out(current_desk(), request.cookies.get(COOKIE, ""))
    response = RedirectResponse(f"{paths.SIGN_IN}?signed-out=1", 303)
    response.delete_cookie(COOKIE)
    return response


def _password(request: Request, fields: Fields) -> Response:
    onward, token = paths.own_address(fields.get("next")), request.cookies.get(COOKIE, "")
    if (signed_in := sign_ins.sign_in_of(current_desk(), token)) is None:
        return RedirectResponse(paths.with_next(paths.SIGN_IN, paths.PASSWORD), 303)

    def form(status: int = 200, error: Exception | None = None) -> Response:
        return screen(
            "password", status, next=onward, error=error, sign_in=signed_in, shortest=passwords.SHORTEST
        )

    if request.method != "POST":
        return form()
    present, new, again = (fields.get(name, "") for name in ("present", "new", "again"))
    try:
        if new != again:
            raise RankdeskError("The two new passwords are not the same.")
        token = sign_ins.change_password(current_desk(), token, present, new, client_address(request))
    except RankdeskError as error:
        return form(429 if isinstance(error, ThrottledError) else 400, error)
    done = RedirectResponse(onward, 303) if signed_in.must_choose_password else screen("changed", next=onward)
    return _signed_in(request, done, token)


def _start_single_sign_on(request: Request, fields: Fields) -> Response:
    if (provider := fields.get(sso.PROVIDER)) not in sso.providers():
        return PlainTextResponse("Single sign-on is not set up with that provider.", 404)
    response = RedirectResponse(f"/?{urlencode({sso.PROVIDER: provider})}", 303)
    onward = quote(paths.own_address(fields.get("next")), safe="")
    cookies = {
        sso.KEY_COOKIE: secrets.token_urlsafe(),
        sso.NEXT_COOKIE: onward if len(onward) < LONGEST_COOKIE else "",
    }
    for name, value in cookies.items():
        set_cookie(request, response, name, value, TIME_TO_FINISH.total_seconds())
    return response


def _finish_single_sign_on(request: Request, fields: Fields) -> Response:
    onward = sso.onward_address(request.cookies)
    if sso.NO_PROVIDER in fields:
        return _end_single_sign_on(request, _sign_in_form(onward, 503, UnavailableError(UNREACHABLE)))
    try:
        token = exchange_ticket(
            current_desk(), fields.get("ticket", ""), request.cookies.get(sso.KEY_COOKIE, "")
        )
    except AccessError as error:
        return _end_single_sign_on(request, _sign_in_form(onward, 401, error))
    return _signed_in(request, RedirectResponse(onward, 303), token)


def _signed_in(request: Request, response: Response, token: str) -> Response:
    desk = current_desk()
    if replaced := request.cookies.get(COOKIE):
        sign_ins.sign_out(desk, replaced)
    set_cookie(request, response, COOKIE, token, desk.settings.sign_in_length.total_seconds())
    return _end_single_sign_on(request, response)


def _end_single_sign_on(request: Request, response: Response) -> Response:
    """Streamlit's own cookie would last a month, and outlive a sign-out."""
    for name in request.cookies:
        if name in (sso.KEY_COOKIE, sso.NEXT_COOKIE) or is_login_cookie(name):
            response.delete_cookie(name)
    return response


def _with_fields(handle: Callable[[Request, Fields], Response]) -> Callable[[Request], Awaitable[Response]]:
    """Give a handler the posted form, or else the address's parameters, on a thread where it may wait."""

    async def endpoint(request: Request) -> Response:
        fields = dict(request.query_params)
        if request.method == "POST":
            body = b""
            async for chunk in request.stream():
                if len(body := body + chunk) > LARGEST_FORM:
                    return PlainTextResponse("The form is too large.", 413)
            fields = dict(parse_qsl(body.decode("utf-8", "replace")))
        try:
            return await run_in_threadpool(handle, request, fields)
        except RankdeskError:
            return unavailable()

    return endpoint


ROUTES = [
    Route(paths.SIGN_IN, _with_fields(_sign_in), methods=["GET", "POST"]),
    Route(paths.SIGN_OUT, _with_fields(_sign_out), methods=["POST"]),
    Route(paths.PASSWORD, _with_fields(_password), methods=["GET", "POST"]),
    Route(sso.START, _with_fields(_start_single_sign_on)),
    Route(sso.FINISH, _with_fields(_finish_single_sign_on)),
]
