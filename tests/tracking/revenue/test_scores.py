import socket
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from pytest import approx

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.core.settings import Settings
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.inventory.health import check_health
from rankdesk.merchandising.history import list_changes
from rankdesk.store.desk import Desk
from rankdesk.tracking.revenue import refreshing
from rankdesk.tracking.revenue.scoring import rpv_scores
from rankdesk.tracking.revenue.status import status_of
from strategies.index.traffic import RPV_COLUMNS
from strategies.values import values_of
from tests.strategies.builders import home
from tests.support.jobs import carry_out, queue_due_runs
from tests.support.stock import add_homes, order_of
from tests.tracking.events.guests import rows, send
from tests.tracking.revenue.town import AS_OF, NEUTRAL, add_traffic, exported

CHICAGO = ZoneInfo("America/Chicago")
SEPTEMBER = [
    ("2025-10-01", "a", 5000, 1),  # the as-of day is not over
    ("2025-09-30", "a", 120, 900),
    ("2025-09-30", "b", 40, 0),
    ("2025-09-24", "a", 210, 1500.5),
    ("2025-09-23", "b", 300, 0),
    ("2025-09-01", "b", 500, 3000),
    ("2025-08-31", "c", 5000, 1),
]
# By hand: m is 80, 185 and 585, and g is 900 / 160, 2400.5 / 370 and 5400.5 / 1170.
EXPECTED = {
    "a": approx((1.2, 1.077670, 1.207716), abs=1e-6),
    "b": approx((0.666667, 0.822222, 0.866624), abs=1e-6),
    "c": NEUTRAL,
}
ALL_NEUTRAL = dict.fromkeys("abc", NEUTRAL)


@pytest.fixture
def town(desk):
    add_homes(desk, [home(name, 1 + number / 10) for number, name in enumerate("bca")])
    return desk


@pytest.fixture
def scored(town, tmp_path):
    add_traffic(town, tmp_path, SEPTEMBER)
    assert run(town).state == "succeeded"
    return town


def run(desk, as_of=AS_OF, **settings):
    if settings:
        desk = Desk(desk.engine, Settings(**settings))
    return run_job_here(desk, SYSTEM, "rpv", "Nashville", as_of)[0]


def in_catalog(desk, now=None):
    catalog = desk.snapshot().catalog
    columns = (values_of(catalog, name, "USD", now or datetime.now(UTC)) for name in RPV_COLUMNS)
    return dict(zip(catalog.homes["id"][:], zip(*columns, strict=True), strict=True))


def status(desk, now=None):
    snapshot = desk.snapshot()
    return status_of(desk, snapshot.catalog, snapshot.market("Nashville"), now or datetime.now(UTC))


def days_ago(days):
    return datetime.now(CHICAGO).date() - timedelta(days)


@pytest.mark.parametrize(
    ("views", "revenue", "scores"),
    [
        ([10, 30, 0, 0], [0, 80, 0, 40], [2 / 3, 1.2, 1, 2]),  # the last one counts towards neither m nor g
        ([10, 30, 0, 0], [0, 0, 0, 40], [1, 1, 1, 1]),
        ([0, 0], [0, 500], [1, 1]),
    ],
)
def test_known_scores(views, revenue, scores):
    assert rpv_scores(np.array(views, float), np.array(revenue, float)) == approx(scores)


def test_imported_traffic_reaches_the_export_the_order_and_explanations(town, tmp_path, command):
    assert in_catalog(town) == exported(town) == ALL_NEUTRAL
    for _ in range(2):
        notes = add_traffic(town, tmp_path, SEPTEMBER[1:]).notes
    assert "rankdesk jobs run rpv --as-of 2025-10-01" in notes[-1]
    assert "Scored 2 homes from imported" in command("jobs", "run", "rpv", "--as-of", AS_OF).out
    assert exported(town) == EXPECTED
    assert in_catalog(town) == EXPECTED
    assert order_of(town, strategy="revenue") == ["a", "c", "b"]
    for when in ([], ["--as-of", AS_OF]):
        search = ["--market", "Nashville", "--strategy", "revenue", *when, "--format", "json"]
        parts = {part["name"]: part["points"] for part in command("explain", "a", *search).json["parts"]}
        assert [parts[name] for name in RPV_COLUMNS] == approx([75 * 1.2, 45 * 1.07767, 30 * 1.207716])


def test_scores_stay_with_their_homes_in_their_market(scored, tmp_path, command):
    add_homes(scored, [home("far")], "Memphis")
    in_catalog(scored)
    path = tmp_path / "homes.csv"
    path.write_text(command("export", "homes").out)
    report = import_homes(scored, SYSTEM, path)
    assert (report.counts["unchanged"], report.warnings) == (4, [])
    path.write_text("id,latitude,longitude,rpv_1d\na,36.1,-86.7,4\nnew,36.0,-86.7,4\n")
    import_homes(scored, SYSTEM, path, "Nashville")
    expected = EXPECTED | {"far": NEUTRAL, "new": NEUTRAL}
    assert (exported(scored), in_catalog(scored)) == (expected, expected)

    with scored.write(SYSTEM, "homes") as write:
        moving = "UPDATE homes SET revision = %s, market_id = (SELECT max(id) FROM markets) WHERE id = 'a'"
        write.session.connection().exec_driver_sql(moving, (write.revision,))
    expected["a"] = NEUTRAL
    assert exported(scored) == in_catalog(scored) == in_catalog(Desk(scored.engine, scored.settings))
    assert exported(scored) == expected


def test_events_go_by_the_markets_clock_without_repeats_or_cancelled_bookings(town):
    end = datetime(2025, 10, 1, tzinfo=CHICAGO)
    late, week = end - timedelta(seconds=1), end - timedelta(7)
    for _ in range(2):
        send(town, "1", "click", "a", occurred_at=late)
        send(town, "2", "click", "b", occurred_at=end - timedelta(1))
        send(town, "3", "click", "b", occurred_at=week)
        send(town, "4", "booking", "a", occurred_at=late, revenue=100)
    send(town, "reported again", "booking", "a", occurred_at=late, revenue=100, booking_id="4")
    send(town, "too late", "click", "a", occurred_at=end)
    send(town, "too early", "click", "a", occurred_at=end - timedelta(30, 1))
    send(town, "no click", "long_view", "a", occurred_at=late)
    send(town, "undone", "booking", "b", occurred_at=late, revenue=999)
    send(town, "undoing", "cancellation", "b", booking_id="undone")
    send(town, "of no home", "click", "nobody", occurred_at=late)
    send(town, "before its home", "click", "d", occurred_at=week - timedelta(seconds=1))
    send(town, "made up", "click", "c", occurred_at=late)
    rows(town, "UPDATE events SET source = 'simulated' WHERE id = 'made up'")
    send(town, "of no known worth", "booking", "c", occurred_at=late, revenue=1)
    rows(town, "UPDATE events SET source = 'import', revenue = NULL WHERE id = 'of no known worth'")
    add_homes(town, [home("d")])
    assert "3 homes from guests' clicks" in run(town).outcome
    assert exported(town) == {
        "a": approx((3 / 2, 4.5 / 2.5, 5 / 2)),
        "b": approx((1 / 2, 1.5 / 3.5, 1 / 3)),
        "c": NEUTRAL,
        "d": approx((1, 1, 1 / 2)),
    }


def test_an_import_of_recent_days_scores_at_once_unless_another_source_is_set(town, tmp_path):
    recent = [(days_ago(3), "a", 10, 40), (days_ago(3), "b", 10, -5)]
    by_events = Desk(town.engine, Settings(rpv_source="events"))
    assert "not from files" in add_traffic(by_events, tmp_path, recent).notes[-1]
    assert exported(town) == ALL_NEUTRAL
    assert "The last day has no views" in add_traffic(town, tmp_path, recent).notes[-1]
    assert in_catalog(town) == {"a": (1, 1.5, 1.5), "b": (1, 0.5, 0.5), "c": NEUTRAL}
    assert "Every home is neutral" in run(town, None, rpv_source="events").outcome
    assert in_catalog(town) == exported(town) == ALL_NEUTRAL


def test_a_refresh_does_not_undo_an_import_that_came_while_it_read(town, tmp_path, monkeypatch):
    add_traffic(town, tmp_path, [(days_ago(3), "a", 10, 40), (days_ago(3), "b", 10, 0)])
    acquire = refreshing.acquire_commit_lock

    def after_an_import(*arguments):
        add_traffic(town, tmp_path, [(days_ago(3), "b", 10, 120)])
        acquire(*arguments)

    monkeypatch.setattr(refreshing, "acquire_commit_lock", after_an_import)
    assert run(town, None).state == "succeeded"
    assert exported(town)["a"] == (1, 0.75, 0.75)


def test_a_failure_keeps_the_scores_for_two_days_and_says_so(scored):
    assert not status(scored).is_warning
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        failed = run(scored, clickhouse_url=f"http://me:hunter2@127.0.0.1:{closed.getsockname()[1]}")
    assert failed.state == "failed"
    assert "ClickHouse could not be read" in failed.outcome
    assert "hunter2" not in failed.outcome
    soon, later = (datetime.now(UTC) + timedelta(hours=hours) for hours in (47.9, 48.1))
    assert (in_catalog(scored, soon), in_catalog(scored, later)) == (EXPECTED, ALL_NEUTRAL)
    assert "failed; Data > Jobs says why. The last good scores count until" in status(scored, soon).text
    assert "Every home is neutral from" in status(scored, later).text
    snapshot = scored.snapshot()
    for now, homes in ((soon, 0), (later, 2)):
        findings = check_health(snapshot, SYSTEM, snapshot.markets[0], now).findings
        assert {one.check: one.homes for one in findings}["rpv_lapsed"] == homes
    assert exported(scored) == EXPECTED
    rows(scored, "UPDATE revenue_scores SET refreshed_at = refreshed_at - interval '48 hours'")
    assert exported(scored) == ALL_NEUTRAL
    run(scored)
    assert not status(scored).is_warning
    assert "lapses after two days" in status(scored, later).text


@pytest.mark.parametrize("url", ["https://me:hun/ter2@127.0.0.1", "https://me:12#ter2@127.0.0.1", "ter2"])
def test_a_wrong_address_is_refused_without_being_shown(town, url):
    outcome = run(town, clickhouse_url=url).outcome
    assert "RANKDESK_CLICKHOUSE_URL should look like" in outcome
    assert "ter2" not in outcome


def test_the_schedule_keeps_what_was_asked_for_until_the_next_night_and_stays_out_of_history(scored):
    def nightly(now):
        carry_out(scored, queue_due_runs(scored, now)[0])

    history = list_changes(scored, SYSTEM)
    nightly(datetime.now(UTC))
    assert in_catalog(scored) == EXPECTED
    nightly(datetime.now(UTC) + timedelta(hours=25))
    assert in_catalog(scored) == ALL_NEUTRAL
    assert list_changes(scored, SYSTEM) == history
    assert rows(scored, "SELECT * FROM home_changes") == []


def test_retention_spares_the_last_thirty_days_of_traffic(town, tmp_path, command):
    add_traffic(
        town, tmp_path, [(date(2020, 1, day), "a", 1, 1) for day in (1, 2)] + [("2020-02-01", "b", 1, 1)]
    )
    assert "traffic" not in command("jobs", "run", "retention", "--format", "json").json[0]["outcome"]
    rows(town, "UPDATE traffic SET received_on = current_date - 402")  # the day of their first import
    assert "1 row of traffic" in command("jobs", "run", "retention", "--format", "json").json[0]["outcome"]
    add_traffic(town, tmp_path, [(days_ago(days), "a", 1, 1) for days in (399, 1)])
    command("jobs", "run", "retention")
    assert rows(town, "SELECT day FROM traffic ORDER BY day") == [(days_ago(399),), (days_ago(1),)]
