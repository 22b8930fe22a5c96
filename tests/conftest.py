"""Real parts for every test: a Postgres, the command, a running console and a Chromium."""

import gc
import json
import os
import re
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import psycopg
import pytest
from playwright.sync_api import expect
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import text

from models import Base
from rankdesk.admin.demo.markets import add_demo
from rankdesk.cli import run
from rankdesk.core.actors import SYSTEM, Actor, Role
from rankdesk.core.database.embedded import USER, embedded_postgres
from rankdesk.core.database.statistics import analyze_grown_tables
from rankdesk.core.settings import Settings
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from tests.support.chromium import chromium
from tests.support.servers import running_console

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
TABLES = [table.name for table in Base.metadata.sorted_tables]


def pytest_configure(config):
    """A run that picks no tests, by path, name or marker, leaves out the slow ones."""
    is_picked = config.args_source == config.ArgsSource.ARGS or config.option.keyword
    if not is_picked and not config.option.markexpr:
        config.option.markexpr = "not slow"


def pytest_collection_finish():
    gc.freeze()  # spares each collection the walk over every imported library


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test sees the settings or the data of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if re.match("RANKDESK_(?!TEST_)", name)]:
            patch.delenv(name)
        patch.setenv("RANKDESK_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("RANKDESK_JOBS", "false")  # a worker would write behind a test's back
        yield


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The server in RANKDESK_TEST_DATABASE_URL, else an embedded one."""
    if url := os.environ.get("RANKDESK_TEST_DATABASE_URL"):
        yield url
        return
    with embedded_postgres(tmp_path_factory.mktemp("postgres")) as sockets:
        url = make_conninfo(host=str(sockets), user=USER, dbname="postgres")
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("ALTER SYSTEM SET fsync = off")
            connection.execute("ALTER SYSTEM SET full_page_writes = off")
            connection.execute("SELECT pg_reload_conf()")
        yield url


@pytest.fixture(scope="session")
def new_database(postgres):
    """A function that makes a database with no tables, or a copy of one, and gives its address."""
    names = []

    def create(original=None):
        names.append(f"rankdesk_test_{uuid4().hex}")
        template = f"TEMPLATE {conninfo_to_dict(original)['dbname']}" if original else ""
        connection.execute(f"CREATE DATABASE {names[-1]} {template}")
        return make_conninfo(postgres, dbname=names[-1])

    with psycopg.connect(postgres, autocommit=True) as connection:
        yield create
        for name in names:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def keep_copy(desk, schema):
    with desk.engine.begin() as connection:
        copies = "".join(f"; CREATE TABLE {schema}.{name} AS TABLE {name}" for name in TABLES)
        connection.exec_driver_sql(f"CREATE SCHEMA {schema}{copies}")


def restore_copy(desk, schema):
    steps = ["LOCK changes"]  # first, as a running server's catch-up does, or they deadlock
    steps += [f"DELETE FROM {name}" for name in reversed(TABLES)]
    steps += [f"INSERT INTO {name} OVERRIDING SYSTEM VALUE TABLE {schema}.{name}" for name in TABLES]
    # A later change, which has running servers forget what they hold.
    steps += ["INSERT INTO changes (actor, action, summary, removes_homes) VALUES ('', 'setup', '', true)"]
    with desk.unaudited_transaction() as session:
        session.connection().exec_driver_sql("; ".join(steps))
        analyze_grown_tables(session)


@pytest.fixture(scope="session")
def _shared_desk(new_database):
    with open_desk(Settings(database_url=new_database())) as desk:
        keep_copy(desk, "fresh")
        yield desk


@pytest.fixture
def desk(_shared_desk):
    """A desk with nothing but the built-in strategies. `command` and `console` use the same database."""
    restore_copy(_shared_desk, "fresh")
    return Desk(_shared_desk.engine, _shared_desk.settings)


@pytest.fixture
def demo(desk):
    """The demo market on `desk`. It takes seconds to generate, so later tests get a copy."""
    with desk.read() as session:
        is_kept = session.scalar(text("SELECT to_regnamespace('demo') IS NOT NULL"))
    if is_kept:
        restore_copy(desk, "demo")
    else:
        add_demo(desk, SYSTEM)
        keep_copy(desk, "demo")


@pytest.fixture
def actor():
    return Actor("tester", Role.ADMIN)


@pytest.fixture(scope="session")
def real_file():
    """A function that gives a file of real input, such as "markets/asheville-2025-09.csv.gz", or skips."""

    def find(name):
        if not (REAL_DATA / name).exists():
            pytest.skip(f"the real input {name} is not beside the checkout")
        return REAL_DATA / name

    return find


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(desk, capsys, monkeypatch):
    """A function that runs `rankdesk` with some arguments, in this process."""
    monkeypatch.setenv("RANKDESK_DATABASE_URL", desk.settings.database_url.get_secret_value())

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as leaving:
            run([str(argument) for argument in arguments])
        return Result(leaving.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def _shared_console(_shared_desk, tmp_path_factory):
    url = _shared_desk.settings.database_url.get_secret_value()
    with running_console(tmp_path_factory.mktemp("console"), RANKDESK_DATABASE_URL=url) as server:
        yield server


@pytest.fixture
def console(desk, _shared_console):
    """A running console, at `console.url`, on `desk`'s database. A traceback in its log fails the test."""
    with _shared_console.without_tracebacks():
        yield _shared_console


@pytest.fixture(scope="session")
def _window():
    expect.set_options(timeout=20_000)
    # A tab is closed before optimising its scripts would pay.
    with chromium("--js-flags=--no-turbofan --no-maglev", reduced_motion="reduce") as window:
        yield window


@pytest.fixture
def page(_window, request):
    """A laptop-sized tab with no cookies. An uncaught script error fails the test.

    Its maps have their list and markers, but deck.gl only for tests marked `webgl`: with no graphics card,
    that takes seconds a map.
    """
    _window.clear_cookies()
    page = _window.new_page()
    if not request.node.get_closest_marker("webgl"):
        network = _window.new_cdp_session(page)
        network.send("Network.enable")
        network.send("Network.setBlockedURLs", {"urls": ["*/deck.js"]})
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    for tab in _window.pages[1:]:
        tab.close()
    assert not errors
