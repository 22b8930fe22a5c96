"""SIGKILL in the middle of a write. A trigger holds the write there until the test lets go of a lock."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil
import psycopg
import pytest

from rankdesk.core.database import schema
from rankdesk.core.database.connection import connect
from rankdesk.core.settings import Settings
from rankdesk.store.startup import open_desk
from tests.api.callers import until
from tests.core.database.contents import OLD_BACKUP, contents
from tests.strategies.builders import home
from tests.support.servers import RANKDESK
from tests.support.stock import add_homes

HOMES = 300
# The command, the table at whose new rows it is held, and some tables' sizes once it is whole.
WRITES = {
    "import": (
        ["import", "homes", "homes.csv", "--market", "New"],
        "homes",
        {"homes": 2 * HOMES, "markets": 2},
    ),
    "bulk edit": (["import", "priorities", "priorities.csv"], "priorities", {"priorities": HOMES}),
    "publish": (["strategy", "publish", "distance"], "publications", {"publications": 2}),
    "migration": (["history"], "strategy_versions", {"publications": 1, "searches": 0}),
    "restore": (["restore", OLD_BACKUP, "--overwrite"], "changes", {"homes": 6, "accounts": 1}),
}
PAUSE = """
    CREATE OR REPLACE FUNCTION public.pause() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
    DROP TRIGGER IF EXISTS pause ON {table}; {trigger} EXECUTE FUNCTION public.pause()
"""
MIDWAY = "CREATE TRIGGER pause AFTER INSERT ON {table}"
AT_COMMIT = "CREATE CONSTRAINT TRIGGER pause AFTER INSERT ON {table} INITIALLY DEFERRED FOR EACH ROW"


@contextmanager
def held(engine, folder, arguments, table, trigger):
    """The command's process, and the id of its Postgres process, which has written and not committed."""
    with engine.connect() as connection:
        options = connection.connection.driver_connection.info.get_parameters()
    with psycopg.connect(**options, autocommit=True) as holder:
        holder.execute(PAUSE.format(table=table, trigger=trigger.format(table=table)))
        holder.execute("SELECT pg_advisory_lock(7)")
        settings = os.environ | {"RANKDESK_HOME": str(folder)}
        process = subprocess.Popen(
            [*RANKDESK, *arguments], cwd=folder, env=settings, stderr=subprocess.PIPE, text=True
        )

        def waiter():
            assert process.poll() is None, process.communicate()
            return holder.execute("SELECT pid FROM pg_locks WHERE objid = 7 AND NOT granted").fetchone()

        yield process, until(waiter, 60)[0]


def server_of(folder):
    return psutil.Process(int((folder / "postgres" / "postmaster.pid").read_text().split()[0]))


def kill_postgres(folder):
    server = server_of(folder)
    server.suspend()  # or it would start new ones
    for process in [*server.children(), server]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize("name", WRITES)
def test_a_killed_write_is_absent_or_whole(name, tmp_path):
    arguments, table, sizes = WRITES[name]
    (tmp_path / "homes.csv").write_text(
        "id,lat,lon\n" + "".join(f"n{n},36.1,-86.{n:03}\n" for n in range(HOMES))
    )
    (tmp_path / "priorities.csv").write_text(
        "id,priority,reason\n" + "".join(f"h{n},70,Why\n" for n in range(HOMES))
    )
    with connect(settings := Settings(home=tmp_path)) as engine:
        if name == "migration":
            with engine.begin() as connection:
                schema.upgrade(connection, "0001")
        else:
            with open_desk(settings) as desk:
                add_homes(desk, [home(f"h{n}") for n in range(HOMES)])
        before = contents(engine)

        with held(engine, tmp_path, arguments, table, MIDWAY) as (process, backend):
            process.kill()
            process.communicate()
        until(lambda: not psutil.pid_exists(backend))
        assert contents(engine) == before

        with held(engine, tmp_path, arguments, table, MIDWAY) as (process, _):
            kill_postgres(tmp_path)
            said = process.communicate()[1]
        assert process.returncode == 1
        assert said.startswith("Error: The database is not available") and said.count("\n") == 1
        assert contents(engine) == before

        # Had it been several transactions, only the first would be there after this.
        with held(engine, tmp_path, arguments, table, AT_COMMIT) as (process, backend):
            process.kill()
            process.communicate()
        until(lambda: not psutil.pid_exists(backend))
        after = contents(engine)
        assert {table: len(after[table]) for table in sizes} == sizes
        assert after["alembic_version"] == [f"({schema.migration_ids()[-1]})"]


def test_postgres_starts_again_once_a_busy_child_of_the_killed_one_has_ended(tmp_path):
    busy = "DO $$ BEGIN WHILE clock_timestamp() < now() + interval '3 s' LOOP END LOOP; END $$"
    with connect(Settings(home=tmp_path)) as engine, engine.connect() as one, ThreadPoolExecutor() as threads:
        threads.submit(one.exec_driver_sql, busy)
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as other:
            until(lambda: other.exec_driver_sql("SELECT 1 FROM pg_stat_activity WHERE query ~ '^DO'").all())
        (killed := server_of(tmp_path)).kill()
        until(lambda: not killed.is_running())
        engine.dispose()
        assert contents(engine) == {}
        one.invalidate()
