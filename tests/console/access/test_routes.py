"""Every role against every route, and what is refused for where it comes from."""

import socket

import httpx
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from websockets.exceptions import ConnectionClosed, InvalidStatus

from rankdesk.admin.accounts.managing import change_account
from rankdesk.analysis.rank_reports.links import make_link
from rankdesk.console.access.paths import required_access
from rankdesk.console.server import app_options
from rankdesk.console.session import COOKIE
from rankdesk.console.widgets.result_map import assets
from rankdesk.core.actors import SYSTEM, Right, Role
from rankdesk.merchandising.history import list_changes
from tests.console.access.roles import ADMINS, EVERYONE, STAFF
from tests.console.access.tab import open_tab
from tests.console.access.town import OTHER, OWN
from tests.support.people import PASSWORD, add_person, token_for

STRANGERS_TOO = EVERYONE | {None}
FIRST_ADMIN = "rankdesk accounts create YOUR_EMAIL --role admin"

# For each route: a request, who gets through, and what they get. The rest are refused or led away.
ROUTES = {
    "/sign-in": [("GET", "/sign-in", {None}, 200)],
    "/sign-in/start": [("GET", "/sign-in/start?sign_in_with=default", STRANGERS_TOO, 303)],
    "/sign-in/finish": [("GET", "/sign-in/finish?ticket=made-up", set(), None)],
    "/sign-out": [("POST", "/sign-out", STRANGERS_TOO, 303)],
    "/password": [("GET", "/password", EVERYONE, 200)],
    "/search": [("GET", "/search?guests=2", EVERYONE, 303)],
    "/printable": [
        ("GET", f"/printable?home={OWN}", EVERYONE, 200),
        ("GET", f"/printable?home={OTHER}", STAFF, 200),
    ],
    "/report/{token}": [
        ("GET", "/report/{link}", STRANGERS_TOO, 200),
        ("GET", "/report/x", STRANGERS_TOO, 404),
    ],
    "/result-map/scripts/{edition}/{name}": [
        ("GET", f"/result-map/scripts/{assets.scripts_hash()}/main.js", EVERYONE, 200)
    ],
    "/result-map/results/{token}/areas": [("GET", "/result-map/results/x/areas", EVERYONE, 404)],
    "/result-map/results/{token}/rows": [("GET", "/result-map/results/x/rows?ranks=1", EVERYONE, 404)],
}
STREAMLITS = [
    ("GET", "/", EVERYONE, 200),
    ("GET", "/_stcore/health", STRANGERS_TOO, 200),
    ("GET", "/_stcore/metrics", ADMINS, 200),
    ("GET", "/component/none/none.js", ADMINS, 404),
    ("GET", "/_stcore/agent/openapi.json", set(), None),
    ("POST", "/_stcore/agent/interact", set(), None),
    ("GET", "/auth/logout", set(), None),
    ("GET", "/media/never-offered.csv", set(), None),
    ("PUT", "/_stcore/upload_file/another-tab/file", set(), None),
]


def test_every_route_has_an_expectation_and_an_unlisted_one_is_for_admins():
    assert {route.path for route in app_options()["routes"]} == ROUTES.keys()
    assert required_access("/new", ["/new"]) is required_access("/new/thing", []) is Right.ADMINISTER


@pytest.mark.parametrize("role", [*Role, None])
def test_a_role_reaches_its_own_routes(site, role):
    link = make_link(site.desk, SYSTEM, OWN)
    for method, path, roles, status in [*(one for own in ROUTES.values() for one in own), *STREAMLITS]:
        cookie = {"Cookie": f"{COOKIE}={token_for(site.desk, role.value)}"} if role else {}
        answer = site.ask(None, method, path.format(link=link), cookie)
        if role in roles:
            assert answer.status_code == status, path
        else:
            onward = answer.headers.get("Location", "")
            assert answer.status_code in (401, 403) or onward == "/" or onward.startswith("/sign-in"), path


def test_the_form_sets_a_guarded_cookie_and_leads_only_to_this_site(site):
    for login in ("form", "guessed"):
        add_person(site.desk, login, Role.SUPPORT)

    def post(onward="/", login="form", password=PASSWORD, **headers):
        fields = {"login": login, "password": password, "next": onward}
        return site.ask(None, "POST", "/sign-in", headers, data=fields)

    answer = post("/history?find=a%20b", **{"X-Forwarded-Proto": "https"})
    assert answer.headers["Location"] == "/history?find=a%20b"
    assert {"HttpOnly", "SameSite=lax", "Secure"} <= set(answer.headers["Set-Cookie"].split("; "))
    for onward in ("//other.invalid", "https://other.invalid", "/\\other.invalid", "/\t/other.invalid"):
        assert site.ask(Role.OWNER, "GET", "/sign-in", params={"next": onward}).headers["Location"] == "/"
    assert post(Origin="https://other.invalid").status_code == 403
    assert [post(login="guessed", password="wrong").status_code for _ in range(6)] == [401] * 5 + [429]
    assert 0 < int(post(login="guessed").headers["Retry-After"]) <= 900
    with (
        pytest.raises(InvalidStatus, match="403"),
        open_tab(site.server, site.tokens[Role.ADMIN], Origin="https://other.invalid"),
    ):
        pass


def test_a_click_in_a_tab_that_was_open_before_a_demotion_does_nothing(site):
    add_person(site.desk, "demoted", Role.REVENUE_MANAGER)
    with open_tab(site.server, token_for(site.desk, "demoted")) as tab:
        button = tab.open("history?kind=Priorities").buttons["Undo this change"]
        change_account(site.desk, SYSTEM, "demoted", role=Role.EXECUTIVE)
        with pytest.raises(ConnectionClosed):
            tab.open("history?kind=Priorities", button)
    assert list_changes(site.desk, SYSTEM, limit=1)[0].action == "account"


def test_streamlits_developer_tools_get_no_answer(site):
    with site.tab(Role.OWNER) as tab:
        tab.socket.send(BackMsg(set_run_on_save=True).SerializeToString())
        assert not any(one.session_status_changed.run_on_save for one in tab.open("history").messages)


def test_with_no_accounts_only_this_machine_gets_in(console, desk):
    foreign = [
        {"Host": f"other.invalid:{console.port}"},
        {"Host": "127.0.0.1.other.invalid"},
        {"Origin": "https://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Forwarded-Server": "other.invalid"},
        {"CF-Connecting-IP": "192.0.2.1"},
    ]
    with httpx.Client(base_url=console.url, trust_env=False) as client:
        assert client.get("/access").status_code == 200
        assert client.get("/access", headers={"Host": f"localhost:{console.port}"}).status_code == 200
        for headers in foreign:
            for path in ("/", "/access", "/_stcore/health", "/sign-in", "/report/x"):
                answer = client.get(path, headers=headers)
                assert (answer.status_code, FIRST_ADMIN in answer.text) == (403, True), (headers, path)
        with pytest.raises(InvalidStatus, match="403"), open_tab(console, Origin="https://other.invalid"):
            pass

        add_person(desk, "ada", Role.ADMIN)
        assert client.get("/access").status_code == 303
        assert client.get("/sign-in", headers=foreign[0]).status_code == 200


def test_another_address_is_bound_only_once_there_is_an_admin(command, desk):
    # The port is held, so that nothing listens beyond this machine whichever way it goes.
    with socket.create_server(("127.0.0.1", 0)) as holder:
        serve = ("serve", "--host", "0.0.0.0", "--port", holder.getsockname()[1])
        refused = command(*serve)
        assert (refused.code, FIRST_ADMIN in refused.err) == (1, True)
        add_person(desk, "ada", Role.ADMIN)
        assert "Address already in use" in command(*serve).err
