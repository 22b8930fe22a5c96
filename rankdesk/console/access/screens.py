"""The plain HTML screens, such as the sign-in form, served outside Streamlit so that they can set cookies."""

from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from rankdesk.console.access import paths
from rankdesk.console.access.origins import is_encrypted
from rankdesk.console.session import current_desk

FOLDER = Path(__file__).parent
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
}


@cache
def templates() -> Environment:
    """Return the screens' Jinja environment, with the logo and icon inlined as data URLs."""
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"), autoescape=True, undefined=StrictUndefined
    )
    environment.globals["paths"] = paths
    for name in ("logo", "icon"):
        environment.globals[name] = "data:image/svg+xml," + quote(
            (FOLDER.parent / f"{name}.svg").read_text("utf-8")
        )
    return environment


def render_screen(name: str, status: int = 200, **values: Any) -> Response:
    """Render the template `name`.html as a response that is never cached and runs no script."""
    return HTMLResponse(templates().get_template(f"{name}.html").render(values), status, HEADERS)


def unavailable_screen() -> Response:
    """Return the 503 screen, which reloads itself.

    It gives no details, because without the database staff cannot be told from strangers.
    """
    response = render_screen("unavailable", 503)
    response.headers.update({"Retry-After": "5", "Refresh": "5"})
    return response


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: float) -> None:
    """Set an HttpOnly, SameSite=Lax cookie, which is also Secure if the browser uses HTTPS."""
    secure = is_encrypted(request, current_desk().settings.public_origin)
    response.set_cookie(name, value, max_age=round(seconds), httponly=True, samesite="lax", secure=secure)
