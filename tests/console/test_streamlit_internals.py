"""Only `streamlit_internals` knows Streamlit's insides, and what it does not list is refused."""

import ast
import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import AsyncMock, MagicMock

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route, WebSocketRoute
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.web.server.starlette.starlette_app import create_streamlit_routes

from rankdesk.console.access import guard, tabs
from rankdesk.console.session import Visitor
from rankdesk.console.streamlit_internals import frames, routes
from rankdesk.core.actors import SYSTEM

ROOT = Path(__file__).parents[2]
INTERNALS = ROOT / "rankdesk/console/streamlit_internals"
PUBLIC_MODULES = ("streamlit", "streamlit.typing", "streamlit.components.v2")
# The CSS variables "--st-..." are left out: they are the documented theme of a component.
INTERNAL_NAME = re.compile(
    r"data-testid|data-test-|data-baseweb|data-stale|(?<![\w-])st-(key|emotion)|\bst[A-Z][a-z]"
    r"|_stcore|/oauth2callback|/auth/log|[\"']/media/|_streamlit_|\$\$ID"
    r"|\bst\.(_|runtime|proto|web|elements|delta_generator)"
)


def internals_in(text, suffix):
    """What a source file, script, stylesheet or template names of Streamlit's internals."""
    found = [match[0] for match in INTERNAL_NAME.finditer(text)]
    modules = []
    for node in ast.walk(ast.parse(text)) if suffix == ".py" else ():
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module == "streamlit":
            modules += [f"streamlit.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append(node.module or "")
    private = ("streamlit.", "google.protobuf")
    return found + [name for name in modules if name.startswith(private) and name not in PUBLIC_MODULES]


@pytest.mark.slow
def test_no_other_file_names_an_internal():
    files = [
        path
        for path in [ROOT / "app.py", *ROOT.glob("rankdesk/**/*"), *ROOT.glob("pages/*")]
        if path.suffix in (".py", ".js", ".css", ".html") and INTERNALS not in path.parents
    ]
    found = {str(path): internals_in(path.read_text("utf-8"), path.suffix) for path in files}
    assert len(files) > 300
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("from streamlit.runtime.scriptrunner import StopException", ".py"),
        ("from streamlit import runtime", ".py"),
        ("import streamlit.proto.BackMsg_pb2", ".py"),
        ("st._main.write()", ".py"),
        ("HEALTH = '/_stcore/health'", ".py"),
        (".st-key-answer h3 {}", ".css"),
        (".stApp {}", ".css"),
        ("document.querySelector('[data-testid=x]')", ".js"),
    ],
)
def test_each_sort_of_internal_is_noticed(text, suffix):
    assert internals_in(text, suffix)


def test_every_message_and_route_of_this_streamlit_has_been_decided():
    """A new one fails here. Add it below, or to its allow-list if a page needs it."""
    envelope = BackMsg.DESCRIPTOR.fields_by_name["backend_operation_request"]
    fields = [*BackMsg.DESCRIPTOR.fields, *envelope.message_type.oneofs_by_name["payload"].fields]
    assert {field.name for field in fields} ^ frames.ALLOWED_KINDS == {
        envelope.name,
        *("clear_cache", "set_run_on_save", "load_git_info", "install_skills", "dismiss_skills_nudge"),
        *("debug_disconnect_websocket", "debug_shutdown_runtime"),
    }
    refused = {route.path for route in create_streamlit_routes(MagicMock()) if not routes.is_allowed(route)}
    assert refused == {
        *("/_stcore/agent/interact", "/_stcore/agent/mcp", "/_stcore/agent/openapi.json"),
        *("/_stcore/bidi-components/{path:path}", "/auth/logout"),
    }


@pytest.fixture
def ask(monkeypatch):
    """A function that sends an admin's request through the guard, to a later Streamlit with more routes."""

    async def echo(socket):
        await socket.accept()
        while (message := await socket.receive())["type"] == "websocket.receive":
            await socket.send_text(repr(message.get("bytes")))

    for module in (guard, tabs):
        monkeypatch.setattr(module, "look_up_visitor", lambda token: Visitor(SYSTEM))
    monkeypatch.setattr(guard, "is_local", lambda request: asyncio.sleep(0, True))
    monkeypatch.setattr(guard, "current_desk", MagicMock())
    answer = PlainTextResponse("answered")
    own = [Route("/ours", answer)]
    new = [Route(path, answer) for path in ("/new", "/_stcore/new", "/static/new")]
    sockets = [WebSocketRoute(path, echo) for path in (routes.STREAM, "/new-socket")]
    served = [*own, *new, Mount("/mounted", answer), *sockets, Mount("/", answer)]
    app = Starlette(routes=served, middleware=[Middleware(guard.Guard, routes=own)])

    def ask(kind, path, *messages):
        scope = {"type": kind, "method": "GET", "path": path, "headers": [], "query_string": b""}
        send = AsyncMock()
        with ThreadPoolExecutor() as pool:  # Playwright may have a loop running on this thread
            pool.submit(asyncio.run, app(scope, AsyncMock(side_effect=messages), send)).result()
        return [call.args[0] for call in send.call_args_list]

    return ask


def test_a_route_that_streamlit_adds_is_refused_even_to_an_admin(ask):
    for path in ("/ours", "/history", "/static/index.js"):
        assert ask("http", path)[0]["status"] == 200, path
    for path in ("/new", "/_stcore/new", "/static/new", "/mounted/thing"):
        assert ask("http", path)[0]["status"] == 403, path
    assert [message["type"] for message in ask("websocket", "/new-socket")] == ["websocket.close"]


def test_a_message_of_an_unknown_kind_never_reaches_streamlit(ask):
    unknown = b"\xf8\x06\x01"  # field 111, set to true
    operation = BackMsg()
    operation.backend_operation_request.MergeFromString(unknown)
    refused = [BackMsg.FromString(unknown), operation, BackMsg(debug_shutdown_runtime=True), BackMsg()]
    allowed = BackMsg(stop_script=True).SerializeToString()
    sent = [*(message.SerializeToString() for message in refused), b"\xff", None, allowed]
    _, *echoes = ask(
        "websocket",
        routes.STREAM,
        {"type": "websocket.connect"},
        *({"type": "websocket.receive", "bytes": frame} for frame in sent),
        {"type": "websocket.disconnect"},
    )
    assert [echo["text"] for echo in echoes] == [repr(allowed)]
