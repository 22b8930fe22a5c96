"""What an operator meets, in real processes."""

import os
import resource
import subprocess
from contextlib import ExitStack
from functools import partial

import httpx
import psutil
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from rankdesk.core.database.embedded import USER, embedded_postgres
from rankdesk.core.settings import Settings
from rankdesk.store.startup import open_desk
from tests.api.callers import Caller, until
from tests.api.scraping import figure
from tests.core.database.contents import OLD_BACKUP, contents
from tests.strategies.builders import home
from tests.support.servers import RANKDESK, free_port, running_api
from tests.support.stock import add_homes


def rankdesk(*arguments, largest_file=resource.RLIM_INFINITY, output=subprocess.PIPE, **settings):
    return subprocess.run(
        [*RANKDESK, *map(str, arguments)],
        env=os.environ | {"PATH": "", "PYTHONDONTWRITEBYTECODE": "1"} | settings,  # which a limit would cut
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE, (largest_file, largest_file)),
        stdout=output,
        stderr=subprocess.PIPE,
        text=True,
        timeout=120,
    )


def one_line(result):
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


@pytest.mark.parametrize("command", ["serve", "api", "history"])
def test_a_database_that_is_away_or_newer_gets_one_line(command, new_database):
    away = one_line(
        rankdesk(command, RANKDESK_DATABASE_URL=f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db")
    )
    assert "Connection refused" in away and "hunter2" not in away
    with psycopg.connect(newer := new_database()) as connection:
        connection.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    assert "newer release" in one_line(rankdesk(command, RANKDESK_DATABASE_URL=newer))


def test_no_room_to_write_gets_one_line_and_leaves_no_half_of_anything(desk, tmp_path):
    add_homes(desk, [home(f"h{n}") for n in range(50)])
    cramped = partial(
        rankdesk, largest_file=1000, RANKDESK_DATABASE_URL=desk.settings.database_url.get_secret_value()
    )
    assert "File too large" in one_line(cramped("backup", tmp_path / "backup.zip"))
    assert not list(tmp_path.iterdir())
    with (tmp_path / "homes.csv").open("w") as file:
        assert "File too large" in one_line(cramped("export", "homes", output=file))
    assert "did not start" in one_line(rankdesk("history", largest_file=1000, RANKDESK_HOME=str(tmp_path)))
    assert not (tmp_path / "postgres").exists()


def test_a_plain_user_moves_everything_between_servers_with_no_other_program(tmp_path, new_database):
    with embedded_postgres(tmp_path / "home") as sockets:
        with psycopg.connect(host=str(sockets), user=USER, dbname="postgres", autocommit=True) as admin:
            admin.execute("CREATE USER plain")
            admin.execute("CREATE DATABASE own OWNER plain")
            admin.execute("CREATE USER guest")
            admin.execute("GRANT ALL ON SCHEMA public TO guest")
        here, there = make_conninfo(host=str(sockets), user="plain", dbname="own"), new_database()
        guest = make_conninfo(here, user="guest", dbname="postgres")
        assert "granted CREATE" in one_line(rankdesk("restore", OLD_BACKUP, RANKDESK_DATABASE_URL=guest))
        file = tmp_path / "backup.zip"
        for url, *arguments in [
            (here, "restore", OLD_BACKUP),
            (here, "backup", file),
            (there, "restore", file),
            (guest, "restore", file),
        ]:
            result = rankdesk(*arguments, RANKDESK_DATABASE_URL=url)
            assert result.returncode == 0, result.stderr
        held = []
        for url in (here, there, guest):
            with open_desk(Settings(database_url=make_conninfo(url, options="-c TimeZone=UTC"))) as desk:
                held.append(contents(desk.engine, {"changes": "action <> 'restore'"}))
    assert held[0] == held[1] == held[2]
    assert len(held[0]["homes"]) == 6


def test_any_worker_gives_the_metrics_of_all_even_after_one_has_died(desk, tmp_path):
    add_homes(desk, [home("a")])
    url = desk.settings.database_url.get_secret_value()
    with running_api(tmp_path, 2, RANKDESK_DATABASE_URL=url) as server, ExitStack() as stack:
        token = stack.enter_context(Caller(server, desk)).token

        def caller():
            return stack.enter_context(Caller(server, desk, token)).caught_up()

        until(lambda: server.log().count("Serving 1 home") == 2, 60)
        workers = [
            one for one in psutil.Process(server.process.pid).children() if f"[{one.pid}]" in server.log()
        ]
        for resting in workers:  # so that the other one answers
            resting.suspend()
            try:
                caller().search()
            finally:
                resting.resume()
        assert figure(caller(), "api_workers") == 2
        until(lambda: figure(caller(), "search_log_pages_total", outcome="written") == 2)
        workers[0].kill()
        until(lambda: server.log().count("Serving 1 home") == 3, 120)  # one killed in a health check takes 60
        until(lambda: figure(caller(), "api_workers") == 2)
        assert figure(caller(), "api_request_seconds_count", route="search", status="200") == 2


def test_a_worker_that_dies_in_an_outage_stops_no_other_and_is_replaced_after_it(
    postgres, new_database, tmp_path
):
    url = new_database()
    allow = f"ALTER DATABASE {conninfo_to_dict(url)['dbname']} ALLOW_CONNECTIONS "
    with (
        running_api(tmp_path, 2, RANKDESK_DATABASE_URL=url) as server,
        psycopg.connect(postgres, autocommit=True) as admin,
    ):
        until(lambda: server.log().count("Serving 0 homes") == 2, 60)
        admin.execute(allow + "false")
        children = psutil.Process(server.process.pid).children()
        next(one for one in children if f"[{one.pid}]" in server.log()).kill()
        until(lambda: "not available" in server.log(), 120)
        assert httpx.get(f"{server.url}/api/v1/health", trust_env=False).status_code == 200
        admin.execute(allow + "true")
        until(lambda: server.log().count("Serving 0 homes") == 3 or server.process.poll() is not None, 120)
        assert server.process.poll() is None, server.log()
