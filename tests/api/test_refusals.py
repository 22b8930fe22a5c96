import http.client

import httpx
import pytest
from sqlalchemy import text

from rankdesk.admin.keys import Scope, create_key
from rankdesk.api.routes import ROUTES
from rankdesk.console.session import COOKIE
from rankdesk.core.actors import Role
from tests.api.callers import Caller, fault, until
from tests.api.fuzzing import schemathesis
from tests.support.people import add_person, token_for

NEEDS = {
    "search": ("GET", "search"),
    "rerank": ("POST", "search"),
    "suggest": ("GET", "search"),
    "recommendations": ("GET", "search"),
    "erase": ("POST", "members"),
    "events": ("POST", "events"),
    "homes": ("POST", "homes"),
    "availability": ("POST", "availability"),
    "priorities": ("POST", "priorities"),
}
NIGHTS = {"home_id": "h0", "check_in": "2090-01-01", "check_out": "2090-01-02", "available": False}
EVENT = {"event_id": "e", "type": "click", "home_id": "h0"}


def test_a_key_reaches_its_own_scopes_alone(api, desk, server, actor):
    assert {route.handle.__name__ for route in ROUTES} == NEEDS.keys()
    for scope in Scope:
        with Caller(server, desk, create_key(desk, actor, scope, [scope])) as caller:
            caller.caught_up()
            statuses = {
                path: caller.request(method, f"{path}?x=1").status_code for path, (method, _) in NEEDS.items()
            }
        assert statuses == {path: 422 if needs == scope else 403 for path, (_, needs) in NEEDS.items()}


def test_a_sign_in_is_no_key_and_a_key_needs_no_sign_in(api, desk, console):
    with Caller(console, desk, api.token) as through_a_proxy:
        through_a_proxy.headers.update({"Host": "ranking.invalid", "X-Forwarded-For": "192.0.2.1"})
        assert through_a_proxy.caught_up().search()["total"] == 30
    for role in (Role.OWNER, Role.ADMIN):
        add_person(desk, role.value, role)
    cookies = [{"Cookie": f"{COOKIE}={token_for(desk, login)}"} for login in ("owner", "admin")]
    wrong = [{"Authorization": value} for value in ("Bearer", f"Bearer {api.token}0", f"Basic {api.token}")]
    with httpx.Client(base_url=f"{console.url}/api/v1", trust_env=False) as browser:
        for headers in ({}, *cookies, *wrong):
            for path, (method, _) in NEEDS.items():
                answer = browser.request(method, f"{path}?market=Nashville", headers=headers)
                assert fault(answer) == (401, "Authorization")
            assert browser.get("health", headers=headers).json() == {"status": "ok", "database": "ok"}


def test_the_commands_show_a_key_once_and_revoke_it_everywhere(api, desk, server, command):
    token = command("keys", "create", "Web site").out.removesuffix("\n")
    assert "already a key" in command("keys", "create", "web SITE").err
    listed = command("keys", "list", "--format", "json").json[0]
    assert (listed["name"], listed["scopes"]) == ("Web site", ["search", "events"])
    with desk.read() as session:
        stored = session.execute(text("SELECT api_keys::text, changes::text FROM api_keys, changes")).all()
    assert token[8:] not in repr(stored) + command("keys", "list").out
    with Caller(server, desk, token) as caller:
        assert caller.caught_up().ask().status_code == 200
        assert command("keys", "revoke", "web site").code == 0
        until(lambda: caller.ask().status_code == 401)
    assert api.ask().status_code == 200
    assert "No working key" in command("keys", "revoke", "web site").err


def test_bad_input_is_refused_by_the_name_of_its_field(api, desk):
    for field, search in [
        ("lon", {"lat": 36}),
        ("lat", {"lat": "nan", "lon": 0}),
        ("market", {"market": "Atlantis"}),
        ("market", {"market": None}),
        ("place", {"place": "Atlantis"}),
        ("polygon", {"polygon": "0,0;1,1;0,1;1,0"}),
        ("check_out", {"check_in": "2090-01-02", "check_out": "2090-01-02"}),
        ("page_size", {"page_size": 501}),
        ("guests", {"guests": [2, 3]}),
        ("keyword", {"keyword": "a\0"}),
        ("as_of", {"as_of": "2090-01-01"}),
        ("radius", {"radius": 3}),
    ]:
        assert fault(api.ask(**search)) == (422, field)
    revision = desk.snapshot().revision
    for field, path, sent in [
        ("home_ids", "rerank", {"market": "Nashville", "home_ids": ["h0"] * 2001}),
        ("tags", "rerank", {"market": "Nashville", "home_ids": [], "tags": ["a\0"]}),
        ("events", "events", {"events": [EVENT] * 1001}),
        ("events.1.revenue", "events", {"events": [EVENT, EVENT | {"type": "booking"}]}),
        ("homes.1.price", "homes", {"homes": [{"id": "h0", "price": 1}, {"id": "h1", "price": True}]}),
        ("homes.0.latitude", "homes", {"homes": [{"id": "h0", "latitude": None}]}),
        ("nights.1.home_id", "availability", {"nights": [NIGHTS, NIGHTS | {"home_id": "nobody"}]}),
        ("nights.0.check_out", "availability", {"nights": [NIGHTS | {"check_out": "2090-01-01"}]}),
        ("reason", "priorities", {"priorities": []}),
        ("body", "homes", []),
    ]:
        assert fault(api.post(path, json=sent)) == (422, field)
    assert fault(api.post("homes", content=b"\xff{")) == (422, "body")
    assert desk.snapshot().revision == revision


def test_what_is_too_large_is_refused_unread(api, server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    headers = {"Authorization": api.headers["Authorization"], "Content-Length": "2000001"}
    connection.request("POST", "/api/v1/homes", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()
    assert fault(api.post("homes", content=iter([b" " * 700_000] * 3))) == (413, "body")
    assert fault(api.ask(keyword="a" * 32_000)) == (414, "query")


@pytest.mark.slow
def test_schemathesis_finds_no_failure_and_no_answer_unlike_its_description(api, server):
    run = schemathesis(
        server, api.token, ["h0", "h1"], "--phases=examples,fuzzing", "--max-examples=6", "--seed=1"
    )
    assert run.returncode == 0, run.stdout
