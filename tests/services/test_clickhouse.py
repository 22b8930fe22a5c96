"""The product's query, through clickhouse-connect, on a real ClickHouse engine: chDB."""

import random
import threading
from base64 import b64encode
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import clickhouse_connect
import pytest
from pytest import approx

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.core.settings import Settings
from rankdesk.store.desk import Desk
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.revenue.town import AS_OF, NEUTRAL, add_traffic, exported

TABLE = "google_analytics.ecommerce_purchases_item_id_report"
IDS = [str(10**18 + number) for number in range(40)]
CHANCE = random.Random(9)
TRAFFIC = [
    (AS_OF - timedelta(ago), home_id, CHANCE.randrange(60), CHANCE.choice([0, 0, 0, -20, 310.25, 1999.5]))
    for home_id in [*IDS[1:], "404"]
    for ago in range(-2, 35)
    if CHANCE.random() < 0.6
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    return f"chdb://{tmp_path_factory.mktemp('clickhouse')}"


@pytest.fixture(scope="module")
def _engine(url):
    with clickhouse_connect.get_client(dsn=url) as client:
        yield client


@pytest.fixture
def clickhouse(_engine):
    """With the traffic in `given`."""
    _engine.command("DROP DATABASE IF EXISTS google_analytics SYNC")
    _engine.command("CREATE DATABASE google_analytics")
    _engine.command("CREATE OR REPLACE TABLE given (d Date, i String, v Int64, r Float64) ENGINE = Memory")
    _engine.insert("given", TRAFFIC)
    return _engine


@pytest.fixture
def from_file(desk, tmp_path):
    """The scores that the same traffic gives when imported, after which it is forgotten."""
    add_homes(desk, [home(home_id) for home_id in IDS])
    add_traffic(desk, tmp_path, TRAFFIC)
    assert "imported traffic" in run(desk).outcome
    scores = exported(desk)
    assert len(set(scores.values())) == len(IDS)
    run(desk, rpv_source="events")
    assert set(exported(desk).values()) == {NEUTRAL}
    return {home_id: approx(own, rel=1e-12) for home_id, own in scores.items()}


@pytest.fixture
def over_http(clickhouse, url):
    """ClickHouse's HTTP interface in front of the engine, for `me` with the password `p/ss`."""
    from chdb.session import Session

    class Front(BaseHTTPRequestHandler):
        def do_POST(self):
            query = self.rfile.read(int(self.headers["Content-Length"])).decode()
            given = parse_qsl(urlsplit(self.path).query)
            values = {name.removeprefix("param_"): value for name, value in given if "param_" in name}
            server.queries.append(query)
            status, answer = 403, b"Code: 516. DB::Exception: me: Authentication failed"
            if self.headers["Authorization"] == f"Basic {b64encode(b'me:p/ss').decode()}":
                form = "Native" if query.endswith("FORMAT Native") else "TabSeparated"
                status, answer = 200, session.query(query, form, params=values).bytes()
            self.send_response(status)
            self.send_header("Content-Length", len(answer))
            self.end_headers()
            self.wfile.write(answer)

    with Session(url.removeprefix("chdb://")) as session, HTTPServer(("127.0.0.1", 0), Front) as server:
        server.queries, server.session = [], session
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def run(desk, **settings):
    return run_job_here(Desk(desk.engine, Settings(**settings)), SYSTEM, "rpv", day=AS_OF)[0]


def create(clickhouse, columns, engine="MergeTree ORDER BY ()"):
    clickhouse.command(f"CREATE TABLE {TABLE} ENGINE = {engine} AS SELECT {columns} FROM given")


@pytest.mark.parametrize(
    "columns",
    [
        "i itemId, v itemsViewed, r itemRevenue, d date",
        "i itemId, v itemsViewed, r itemRevenue, toString(toYYYYMMDD(d)) date",
        "toUInt64(i) itemId, toUInt8(v) itemsViewed, toDecimal64(r, 2) itemRevenue, toYYYYMMDD(d) date",
        "toLowCardinality(i) itemId, toString(v) itemsViewed, toString(r) itemRevenue, toString(d) date",
        "toNullable(i) itemId, nullIf(v, 0) itemsViewed, nullIf(r, 0) itemRevenue, toNullable(d) date",
        "i itemId, v itemsViewed, r itemRevenue, toDateTime64(d, 3, 'Asia/Tokyo') + INTERVAL 1 HOUR date",
    ],
)
def test_it_equals_the_file_whatever_the_types(desk, from_file, clickhouse, url, columns):
    create(clickhouse, columns)
    assert "39 homes from ClickHouse" in run(desk, clickhouse_url=url).outcome
    assert exported(desk) == from_file


def test_over_http_it_is_one_query_and_https_is_never_plain(desk, from_file, clickhouse, over_http):
    create(clickhouse, "i itemId, v itemsViewed, r itemRevenue, toString(toYYYYMMDD(d)) date")
    host = f"127.0.0.1:{over_http.server_port}"
    assert run(desk, clickhouse_url=f"https://me:p%2Fss@{host}").state == "failed"
    assert not over_http.queries
    refused = run(desk, clickhouse_url=f"http://me:hunter2@{host}").outcome
    assert "Authentication failed" in refused
    assert "hunter2" not in refused
    done = run(desk, clickhouse_url=f"http://me:p%2Fss@{host}")
    assert done.state == "succeeded", done.outcome
    assert exported(desk) == from_file
    assert sum("{table:Identifier}" in query for query in over_http.queries) == 1


def test_rows_synced_twice_or_without_an_id_do_not_count(desk, from_file, clickhouse, url):
    columns = "i itemId, v itemsViewed, r itemRevenue, toString(d) date"
    create(clickhouse, columns, "ReplacingMergeTree ORDER BY (date, itemId)")
    clickhouse.command(f"SYSTEM STOP MERGES {TABLE}")
    clickhouse.command(f"INSERT INTO {TABLE} SELECT {columns} FROM given")
    clickhouse.command(f"INSERT INTO {TABLE} VALUES ('(not set)', 900, 5, '20250930'), ('', 9, 9, 'total')")
    assert run(desk, clickhouse_url=url).state == "succeeded"
    assert exported(desk) == from_file


@pytest.mark.parametrize("engine", ["ReplacingMergeTree", "MergeTree"])
def test_a_user_who_may_change_no_setting_gets_the_same(desk, from_file, clickhouse, over_http, engine):
    columns = "i itemId, v itemsViewed, r itemRevenue, d date"
    create(clickhouse, columns, f"{engine} ORDER BY (date, itemId)")
    if "Replacing" in engine:
        clickhouse.command(f"SYSTEM STOP MERGES {TABLE}")
        clickhouse.command(f"INSERT INTO {TABLE} SELECT {columns} FROM given")
        clickhouse.command(f"INSERT INTO {TABLE} SELECT {columns} FROM given WHERE i = '{IDS[1]}'")
    over_http.session.query("SET readonly = 1")
    done = run(desk, clickhouse_url=f"http://me:p%2Fss@127.0.0.1:{over_http.server_port}")
    assert done.state == "succeeded", done.outcome
    assert exported(desk) == from_file


def test_any_name_can_be_set_and_stays_a_name(desk, from_file, clickhouse, url):
    clickhouse.command("CREATE DATABASE `our data`")
    columns = 'i `id") --`, v `{views}`, r `revenue in €`, d `day`'
    clickhouse.command(f"CREATE TABLE `our data`.`a.b; DROP` ENGINE = Memory AS SELECT {columns} FROM given")
    names = {"database": "our data", "table": "a.b; DROP", "id_column": 'id") --', "date_column": "day"}
    names |= {"views_column": "{views}", "revenue_column": "revenue in €", "url": url}
    done = run(desk, **{f"clickhouse_{name}": value for name, value in names.items()})
    assert done.state == "succeeded", done.outcome
    assert exported(desk) == from_file


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        (None, "ecommerce_purchases_item_id_report"),
        ("i itemId, v seen, r itemRevenue, d date", "itemsViewed"),
        ("i itemId, v itemsViewed, r itemRevenue, '09/30/2025' date", "“09/30/2025”, which is not a day"),
    ],
)
def test_a_table_that_cannot_be_read_fails_with_the_cause(desk, from_file, clickhouse, url, columns, cause):
    run(desk)
    if columns:
        create(clickhouse, columns)
    failed = run(desk, clickhouse_url=url)
    assert (failed.state, exported(desk)) == ("failed", from_file)
    assert cause in failed.outcome
