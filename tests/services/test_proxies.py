"""The console behind a real nginx, and behind relays that add nothing to a request."""

import shutil
import socket
import subprocess
import sys

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from rankdesk.console.session import COOKIE
from rankdesk.core.actors import Role
from tests.services.nginx import running_nginx, tls_proxy
from tests.strategies.builders import home
from tests.support.people import add_person, token_for
from tests.support.servers import free_port
from tests.support.stock import add_homes

FOREIGN = {"Host": "ranking.example.com"}
PATHS = ["/", "/printable?home=1", "/access", "/_stcore/health", "/_stcore/metrics", "/sign-in", "/report/x"]
BARE = {
    "HTTP/1.0": "proxy_http_version 1.0;",
    "HTTP/1.1": "proxy_http_version 1.1;",
    "kept alive": 'proxy_http_version 1.1; proxy_set_header Connection "";',
    "websockets": "proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; "
    "proxy_set_header Connection upgrade;",
}
# Prints a port, and then for each connection whether it is relayed. Root becomes the account it is given.
JUDGE = """
import os, socket, sys
import encodings.idna
from rankdesk.console.access.relays import is_relayed
if os.geteuid() == 0:
    os.setuid(int(sys.argv[1]))
with socket.create_server(("127.0.0.1", 0)) as server:
    print(server.getsockname()[1], flush=True)
    while True:
        connection, client = server.accept()
        with connection:
            print(is_relayed(client, server.getsockname()), flush=True)
"""
# One process both relays and judges, in a network of its own where this machine also has the address given.
UNKNOWN_RELAY = """
import socket, sys
from rankdesk.console.access.relays import is_relayed
with socket.create_server((sys.argv[1], 0)) as front, socket.create_server(("127.0.0.1", 0)) as console:
    with socket.create_connection(front.getsockname()), front.accept()[0]:
        with socket.create_connection(console.getsockname()) as onward:
            print(is_relayed(onward.getsockname(), console.getsockname()))
"""


def bare_nginx(folder, upstream, settings):
    port, onward = free_port(), f"proxy_pass http://127.0.0.1:{upstream};"
    return running_nginx(
        folder, port, f"server {{ listen 127.0.0.1:{port}; location / {{ {onward} {settings} }} }}"
    )


def open_socket(address, cookie="", **options):
    return connect(
        f"{address}/_stcore/stream",
        subprotocols=["streamlit"],
        additional_headers={"Cookie": cookie},
        proxy=None,
        **options,
    )


@pytest.mark.parametrize("name", BARE)
def test_with_no_accounts_a_bare_proxy_is_refused(console, desk, tmp_path, name):
    add_homes(desk, [home("1")])
    with bare_nginx(tmp_path, console.port, BARE[name]) as port, httpx.Client(trust_env=False) as client:
        assert client.get(f"{console.url}/printable?home=1").status_code == 200
        for path in PATHS:
            answer = client.get(f"http://127.0.0.1:{port}{path}", headers=FOREIGN)
            assert (answer.status_code, "own machine only" in answer.text) == (403, True), path
        with pytest.raises(InvalidStatus, match="403"), open_socket(f"ws://127.0.0.1:{port}"):
            pass
        with open_socket(f"ws://127.0.0.1:{console.port}") as own:
            assert own.ping().wait(20)

        add_person(desk, "ada", Role.ADMIN)
        signed_in = FOREIGN | {"Cookie": f"{COOKIE}={token_for(desk, 'ada')}"}
        assert client.get(f"http://127.0.0.1:{port}/printable?home=1", headers=signed_in).status_code == 200


@pytest.mark.parametrize("account", [1, 65534])
def test_an_nginx_whose_sockets_are_hidden_is_told_from_a_script(tmp_path, account):
    command = [sys.executable, "-c", JUDGE, str(account)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as judge:
        try:
            own_port = int(judge.stdout.readline())
            with (
                bare_nginx(tmp_path, own_port, BARE["HTTP/1.1"]) as port,
                socket.create_connection(("127.0.0.1", port)) as relayed,
            ):
                relayed.sendall(b"GET / HTTP/1.0\r\n\r\n")
                assert judge.stdout.readline() == "True\n"
            with socket.create_connection(("127.0.0.1", own_port)):
                assert judge.stdout.readline() == "False\n"
        finally:
            judge.kill()


@pytest.mark.parametrize(("address", "expected"), [("192.0.2.1", "True\n"), ("127.0.0.1", "False\n")])
def test_a_program_of_any_name_is_a_relay_if_it_serves_other_machines(address, expected):
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-ec"]
    network = 'ip link set lo up; ip address add 192.0.2.1/32 dev lo; exec "$@"'
    if not shutil.which("unshare") or subprocess.run([*isolated, network, "sh", "true"]).returncode:
        pytest.skip("this account cannot make a network of its own")
    command = [*isolated, network, "sh", sys.executable, "-c", UNKNOWN_RELAY, address]
    assert subprocess.check_output(command, text=True) == expected


def test_the_manuals_example_needs_an_account_and_logs_no_member(console, desk, tmp_path):
    port = free_port()
    site = f"https://127.0.0.1:{port}"
    with (
        tls_proxy(tmp_path, port, console.port) as trust,
        httpx.Client(base_url=site, verify=trust, trust_env=False) as client,
    ):
        assert {client.get(path).status_code for path in PATHS} == {403}
        add_person(desk, "ada", Role.ADMIN)
        cookie = f"{COOKIE}={token_for(desk, 'ada')}"
        assert client.get("/access", headers={"Cookie": cookie}).status_code == 200
        with open_socket(f"wss://127.0.0.1:{port}", cookie, ssl=trust, origin=site) as tab:
            assert tab.ping().wait(20)
        assert client.get("/api/v1/search?member=member-77").status_code == 502
    assert not [log.name for log in tmp_path.glob("*.log") if "member-77" in log.read_text()]
