"""A Postgres that freezes, and one behind a real PgBouncer."""

import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.database.locks import count_waiting
from rankdesk.core.settings import Settings
from rankdesk.store.desk import wait_for_commit_lock
from rankdesk.store.startup import open_desk
from rankdesk.store.tasks.worker import count_workers
from tests.api.callers import Caller, until
from tests.services.test_crashes import server_of
from tests.services.test_operating import one_line, rankdesk
from tests.strategies.builders import home
from tests.support.servers import RANKDESK, free_port, running_api
from tests.support.stock import add_homes


@contextmanager
def frozen(folder):
    server = server_of(folder)
    server.suspend()
    processes = [server, *server.children()]
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def test_with_postgres_frozen_writes_in_flight_fail_and_servers_still_stop(tmp_path):
    settings = {"RANKDESK_HOME": str(tmp_path)}
    event = {"event_id": "e", "type": "click", "home_id": "a"}
    with open_desk(Settings(home=tmp_path)) as desk, running_api(tmp_path, **settings) as server:
        add_homes(desk, [home("a")])
        with (
            Caller(server, desk) as api,
            desk.unaudited_transaction() as holder,
            ThreadPoolExecutor() as pool,
        ):
            api.caught_up().timeout = 60
            wait_for_commit_lock(holder)
            driver_connection(holder).execute("LOCK events")
            command = subprocess.Popen(
                [*RANKDESK, "keys", "create", "site"],
                env=os.environ | settings,
                stderr=subprocess.PIPE,
                text=True,
            )
            worker = subprocess.Popen(
                [*RANKDESK, "worker"], env=os.environ | settings, stderr=subprocess.DEVNULL
            )
            until(lambda: count_workers(holder) == 1, 60)
            sent = pool.submit(api.post, "events", json={"events": [event]})
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
            until(
                lambda: (
                    count_waiting(holder) and driver_connection(holder).execute(waiting).fetchone()[0] >= 2
                )
            )
            with frozen(tmp_path):
                assert sent.result().status_code == 503
                assert api.search()["total"] == 1
                for process in (server.process, worker):
                    process.terminate()
                for process in (server.process, worker):
                    process.wait(90)
                assert command.communicate(timeout=60)[1].startswith("Error: The database is not available")
    assert "Traceback" not in server.log()


@contextmanager
def pgbouncer(url, mode, *settings):
    """The address of `url`'s database through a PgBouncer, which does not run as root."""
    server, port = conninfo_to_dict(url), free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        target = " ".join(f"{name}={value}" for name, value in server.items())
        lines = [
            "[databases]",
            f"pooled = {target}",
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {port}",
        ]
        lines += ["unix_socket_dir =", "auth_type = any", f"pool_mode = {mode}", *settings]
        (file := Path(folder, "pgbouncer.ini")).write_text("\n".join(lines))
        file.chmod(0o644)
        account = ["--user", "nobody"] if os.geteuid() == 0 else []
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "install Debian's pgbouncer"
        process, pooled = (
            subprocess.Popen([program, "--quiet", *account, file]),
            make_conninfo(host="127.0.0.1", port=port, dbname="pooled", user="any"),
        )

        def answers():
            assert process.poll() is None
            with suppress(psycopg.OperationalError), psycopg.connect(pooled):
                return True

        try:
            until(answers)
            yield pooled
        finally:
            process.terminate()
            process.wait()


@pytest.mark.parametrize("rotates", [0, 1])
@pytest.mark.parametrize("connections", [1, 2, 3])
def test_a_pooler_in_transaction_mode_is_refused_in_one_line(rotates, connections, new_database):
    with pgbouncer(new_database(), "transaction", f"server_round_robin = {rotates}") as url:
        clients = [psycopg.connect(url) for _ in range(connections)]
        for client in clients:
            client.execute("SELECT")  # each keeps a server connection of its own, until it commits
        for client in clients:
            client.commit()
            client.close()
        assert "transaction mode" in one_line(rankdesk("history", RANKDESK_DATABASE_URL=url))


def test_a_pooler_in_session_mode_runs_jobs_and_a_silent_peer_is_given_up(new_database, actor):
    with pgbouncer(new_database(), "session") as url, open_desk(Settings(database_url=url)) as desk:
        add_homes(desk, [home("a")])
        assert [run_job_here(desk, actor, "retention")[0].state for _ in range(2)] == ["succeeded"] * 2
        with (
            desk.read() as session,
            socket.socket(fileno=os.dup(driver_connection(session).fileno())) as line,
        ):
            assert line.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 20_000
