"""One home shared by containers: namespaces with their own process ids, shared memory, network and /tmp."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil
import psycopg
import pytest

from rankdesk.core.database import embedded
from rankdesk.core.database.embedded import USER, embedded_postgres
from rankdesk.core.database.postmaster import read_pid_file
from rankdesk.core.database.programs import PostgresLauncher
from rankdesk.core.errors import UnavailableError
from tests.api.callers import until

ROOT = Path(__file__).parents[2]
UNSHARE = ["unshare", "--pid", "--ipc", "--mount", "--net", "--fork", "--mount-proc", "--kill-child"]
# Swaps /tmp for an empty one, and puts back the folders that it is given.
OWN_TMP = """
mount -t tmpfs none /mnt
for folder in "$1" "$2"; do
    case "$folder" in /tmp/*) mount --mkdir --bind "$folder" "/mnt/${folder#/tmp/}";; esac
done
mount --rbind /mnt /tmp
shift 2
exec "$@"
"""
# Joins the home's server, and answers each line of SQL with its first value once it is committed.
CLIENT = """
import sys
from rankdesk.core.database.connection import connect
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
try:
    with connect(Settings(home=sys.argv[1])) as engine:
        for line in sys.stdin:
            with engine.begin() as connection:
                answer = connection.exec_driver_sql(line).scalar()
            print(answer, flush=True)
except RankdeskError as error:
    print(error)
"""
STARTED = "SELECT pg_postmaster_start_time()"


class Client(subprocess.Popen):
    def ask(self, statement):
        print(statement, file=self.stdin, flush=True)
        return self.stdout.readline().strip()

    def leave(self):
        self.stdin.close()
        assert self.wait(60) == 0


@pytest.fixture
def client(tmp_path):
    """A function that starts a client of a home, in a container of its own unless told otherwise."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("this account cannot make namespaces")
    started = []

    def start(home, *, contained=True):
        container = [*UNSHARE, "sh", "-ec", OWN_TMP, "sh", ROOT, tmp_path] if contained else []
        command = [*container, sys.executable, "-P", "-c", CLIENT, home]
        started.append(Client(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.stdin.close()


@pytest.fixture(scope="module")
def _template(tmp_path_factory):
    home = tmp_path_factory.mktemp("template")
    with embedded_postgres(home) as sockets:
        ask(sockets, "CREATE TABLE notes AS SELECT 1 AS number; SELECT 1")
    return home


@pytest.fixture
def home(_template, tmp_path):
    subprocess.run(["cp", "-a", _template, tmp_path / "h"], check=True)
    return tmp_path / "h"


def ask(sockets, statement):
    with psycopg.connect(host=str(sockets), user=USER, dbname="postgres") as connection:
        cursor = connection.execute(statement)
        return str(cursor.fetchone()[0]) if cursor.description else None


@contextmanager
def unlocked_server(home):
    """A server as the first release left it: with one socket, in /tmp, and no hold on server.lock."""
    run = Path(tempfile.mkdtemp(prefix=embedded.RUN_PREFIX, dir="/tmp"))
    (home / "server.lock").unlink()
    with (home / "postgres.log").open("a") as log, Path(os.devnull).open() as no_lock:
        programs = PostgresLauncher(run, no_lock)
        options = ["-k", str(programs.make_private_folder(run / "socket")), *embedded.OPTIONS]
        process = programs.start("postgres", home / "postgres", options, log)
    try:
        until(lambda: (server := read_pid_file(home / "postgres")) and server.status == "ready", 60)
        yield process, run / "socket"
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(60)
        shutil.rmtree(run, ignore_errors=True)


@pytest.mark.parametrize("name", ["h", "a,b", "long" * 30])
def test_a_container_joins_the_running_server(client, home, name):
    home = home.rename(home.with_name(name))
    with embedded_postgres(home) as sockets:
        other = client(home)
        assert other.ask(STARTED) == ask(sockets, STARTED)
        assert other.ask("INSERT INTO notes VALUES (2) RETURNING 2") == "2"
        other.leave()
        assert ask(sockets, "SELECT sum(number) FROM notes") == "3"
    with embedded_postgres(home) as sockets:
        assert ask(sockets, "SELECT sum(number) FROM notes") == "3"


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_others_carry_on_when_the_servers_container_ends(client, home, is_killed):
    first = client(home)
    started, others = first.ask(STARTED), [client(home), client(home)]
    for other in others:
        assert other.ask("INSERT INTO notes VALUES (2) RETURNING pg_postmaster_start_time()") == started
    inside = psutil.Process(first.pid).children(recursive=True)
    first.kill() if is_killed else first.leave()
    until(lambda: not any(process.is_running() for process in inside[1:]), 60)
    assert {other.ask("SELECT sum(number) FROM notes") for other in others} == {"5"}
    assert len({other.ask(STARTED) for other in others}) == 1


def test_the_last_one_out_stops_a_server_whose_process_it_cannot_see(client, home):
    with embedded_postgres(home) as sockets:
        other = client(home)
        assert other.ask(STARTED) == ask(sockets, STARTED)
    other.leave()
    assert not (home / "postgres" / "postmaster.pid").exists()
    with embedded_postgres(home):
        assert not sockets.parent.exists()
        assert "not properly shut down" not in (home / "postgres.log").read_text()


def test_a_server_is_signalled_by_its_id_in_this_namespace(client, home, monkeypatch):
    first, signalled, kill = client(home), [], os.kill
    first.ask(STARTED)
    processes = psutil.Process(first.pid).children(recursive=True)
    server = next(process for process in processes if process.name() == "postgres")

    def kill_only_the_server(pid, number):
        signalled.append(pid)
        if pid == server.pid:
            kill(pid, number)

    with monkeypatch.context() as patch, embedded_postgres(home):
        patch.setattr(os, "kill", kill_only_the_server)
        patch.setattr(embedded, "_try_lock", lambda _: True)  # as if it were the last
    assert signalled == [server.pid]
    assert not (home / "postgres" / "postmaster.pid").exists()


def test_nothing_starts_while_a_backend_of_a_killed_server_lives(client, home, monkeypatch):
    first = client(home, contained=False)
    backend = psutil.Process(int(first.ask("SELECT pg_backend_pid()")))
    backend.suspend()
    try:
        backend.parent().kill()
        monkeypatch.setattr(embedded, "TIMEOUT_SECONDS", 0.5)
        until(lambda: not embedded.is_listening(read_pid_file(home / "postgres").socket_folder))
        with pytest.raises(UnavailableError, match="cannot be reached from here"):
            embedded.restart_if_dead(home)
        other = client(home)
        print("SELECT count(*) FROM notes", file=other.stdin, flush=True)
        with pytest.raises(subprocess.TimeoutExpired):
            other.wait(3)
        assert (home / "postgres.log").read_text().count("starting PostgreSQL") == 1
        assert "interrupted" not in (home / "postgres.log").read_text()
    finally:
        backend.kill()
    assert other.stdout.readline() == "1\n"


def test_a_copy_of_a_running_home_leaves_the_original_alone(home):
    copy = home.with_name("copy")
    with embedded_postgres(home) as sockets:
        subprocess.run(["cp", "-a", home, copy], check=True)
        with embedded_postgres(copy) as other:
            ask(other, "DELETE FROM notes")
        assert ask(sockets, "SELECT count(*) FROM notes") == "1"


def test_an_earlier_releases_server_is_joined_or_refused(client, home):
    with unlocked_server(home) as (process, sockets):
        assert "cannot be reached from here" in client(home).ask(STARTED)
        with embedded_postgres(home) as joined:
            assert joined == sockets
            assert ask(joined, "SELECT count(*) FROM notes") == "1"
        assert process.wait(60) == 0


def test_an_earlier_releases_killed_server_is_replaced(client, home):
    with unlocked_server(home) as (process, _):
        process.kill()
        process.wait()
        assert client(home).ask("SELECT count(*) FROM notes") == "1"


def test_a_frozen_server_does_not_hold_up_the_last_one_out(home, monkeypatch):
    monkeypatch.setattr(embedded, "DYING_SECONDS", 0.2)
    with embedded_postgres(home):
        (server := psutil.Process(read_pid_file(home / "postgres").pid)).suspend()
    assert read_pid_file(home / "postgres").status == "ready"
    server.resume()
    until(lambda: not server.is_running(), 60)
