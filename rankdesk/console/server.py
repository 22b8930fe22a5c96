"""The console's web server: its routes, middleware, start-up and shutdown."""

import os
import sys
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from threading import Timer
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route

from rankdesk.admin.accounts.account import FIRST_ADMIN_COMMAND, has_accounts
from rankdesk.admin.demo.forecasts import add_demo_forecasts
from rankdesk.admin.demo.markets import add_demo_on_first_start
from rankdesk.admin.jobs.process import child_worker
from rankdesk.api.app import Api
from rankdesk.console.access import paths
from rankdesk.console.access import routes as access_routes
from rankdesk.console.access.guard import Guard
from rankdesk.console.access.origins import is_loopback
from rankdesk.console.access.single_sign_on import auth_secrets, providers
from rankdesk.console.navigation import show_console
from rankdesk.console.rank_reports import report
from rankdesk.console.session import serving_desk
from rankdesk.console.streamlit_internals.server import protect_downloads, use_oauth_client
from rankdesk.console.widgets.feedback import show_uncaught_error
from rankdesk.console.widgets.result_map import ROUTES
from rankdesk.core.errors import RankdeskError
from rankdesk.core.logs import start_logging
from rankdesk.core.ports import free_port, server_url
from rankdesk.core.settings import load_settings
from rankdesk.store.desk import Desk

CONFIG = Path(__file__).parents[2] / ".streamlit" / "config.toml"
DEFAULT_PORTS = range(8501, 8601)


def app_options() -> dict[str, Any]:
    """Return the keyword arguments of `st.App`: routes, middleware, secrets, lifespan and error handler."""
    # Each route needs a line in `access.paths.NEEDS`.
    routes = [*access_routes.ROUTES, *report.ROUTES, *ROUTES, Route("/search", _redirect_to_landing)]
    api = Api()
    return {
        "routes": routes,
        "middleware": [Middleware(api.in_front_of), Middleware(Guard, routes=routes)],
        "secrets": auth_secrets(load_settings()),
        "lifespan": partial(_lifespan, api),
        "on_script_error": show_uncaught_error,
    }


async def _redirect_to_landing(request: Request) -> RedirectResponse:
    """Redirect /search to "/", the only address that Streamlit gives the landing page."""
    return RedirectResponse(paths.path_and_query({**request.scope, "path": "/"}), 303)


@asynccontextmanager
async def _lifespan(api: Api, _: Any) -> AsyncIterator[None]:
    start_logging()
    protect_downloads()
    if providers():
        from rankdesk.console.access.userinfo import UserInfoClient

        use_oauth_client(UserInfoClient)
    with serving_desk() as desk:
        _check_address(desk, st.get_option("server.address") or "localhost")
        add_demo_on_first_start(desk)
        add_demo_forecasts(desk)
        with api.serving(desk), child_worker(desk):
            yield


def run_server(host: str, port: int | None, *, open_browser: bool) -> None:
    """Serve the console until it is stopped. With no `port`, take the first free one of `DEFAULT_PORTS`."""
    # What the lifespan will do is done here first, so that a failure is reported in one line.
    with serving_desk() as desk:
        _check_address(desk, host)
        port = free_port(host, [port] if port else DEFAULT_PORTS)
        add_demo_on_first_start(desk)
        address = server_url(host, port)
        config = _flatten_config(tomllib.loads(CONFIG.read_text("utf-8")))
        config |= {"server.address": host, "server.port": port, "logger.hideWelcomeMessage": True}
        print(f"Rankdesk is at {address} (Ctrl-C stops it)", file=sys.stderr)
        if not is_loopback(host) and not (desk.settings.public_origin or "").startswith("https:"):
            print("Passwords cross the network unencrypted unless a TLS proxy is in front.", file=sys.stderr)
        if open_browser and _has_desktop():
            Timer(0.5, webbrowser.open, [address]).start()
        st.App(show_console, **app_options()).run(config=config)


def _check_address(desk: Desk, host: str) -> None:
    """Refuse to listen beyond loopback while there are no accounts."""
    if not is_loopback(host) and not has_accounts(desk):
        raise RankdeskError(
            f"With no accounts, the console is open to this machine only and will not listen on {host}. "
            f"Create the first admin with: {FIRST_ADMIN_COMMAND}"
        )


def _has_desktop() -> bool:
    has_screen = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_screen and sys.stderr.isatty()


def _flatten_config(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Flatten nested TOML tables to Streamlit's dotted option names, such as "server.port"."""
    options: dict[str, Any] = {}
    for name, value in table.items():
        options |= (
            _flatten_config(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        )
    return options
