"""Runs of every kind and state from the released schema 0015, in a database and in a backup."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import MetaData, text
from sqlalchemy.orm import Session

from rankdesk.admin.backups.restoring import restore
from rankdesk.admin.backups.tables import dump_tables
from rankdesk.admin.jobs.runs import jobs_overview
from rankdesk.analysis.forecast.plans import Plan
from rankdesk.analysis.forecast.runs import cancel_forecast, list_forecasts
from rankdesk.analysis.learning.runs import list_runs
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database import schema
from rankdesk.core.database.connection import connect
from rankdesk.core.progress import ignore_progress
from rankdesk.core.settings import Settings
from rankdesk.store.startup import open_desk
from rankdesk.store.tasks.queued import run_queued
from rankdesk.store.tasks.scheduler import queue_due_runs
from rankdesk.store.tasks.task import Job
from tests.analysis.forecast.stored_runs import outcome, result_of
from tests.analysis.learning.stored_runs import REPLAY, report_on
from tests.tracking.events.guests import rows

NOON = datetime(2026, 3, 2, 18, tzinfo=UTC)
OUTCOME = outcome("onion", [100, 110, 120])
RESULT, REPORT = result_of([OUTCOME]), report_on("reviews")
PLAN = Plan(kind="forecast", contenders=(OUTCOME.contender,), months=1, runs=3)
MARKET_AND_JOBS = """
    INSERT INTO changes (actor, action, summary) VALUES ('someone', 'import', 'Homes');
    INSERT INTO markets (name, latitude, longitude, time_zone, currency, distance_unit,
        cluster_radius, cluster_last_zoom)
        VALUES ('Nashville', 36, -86, 'America/Chicago', 'USD', 'mi', 50, 16);
    INSERT INTO job_runs (job, market_id, day, state, attempts, outcome) VALUES
        ('rpv', 1, '2026-03-02', 'succeeded', 1, 'Scored.'),
        ('snapshots', 1, '2026-03-02', 'running', 1, NULL),
        ('retention', 1, '2026-03-02', 'waiting', 0, NULL);
    INSERT INTO procrastinate_jobs (queue_name, task_name, args) VALUES ('default', 'run', '{"run_id": 3}');
"""
# The last one's process was heard a moment ago, and the one before it long ago.
RUNS = """
    INSERT INTO {table}
        (market_id, plan, asked_by, state, progress, started_at, heard_at, result, failure{column})
    SELECT 1, CAST(:plan AS jsonb), asked_by, state, progress, :start, coalesce(heard_at, :end),
        CASE state WHEN 'finished' THEN CAST(:result AS jsonb) END, failure{value}
    FROM (VALUES
        ('ada', 'finished', 1, NULL, NULL), ('bo', 'cancelled', 0.25, NULL, 'cy cancelled it.'),
        ('cy', 'failed', 0, NULL, 'No homes.'), ('di', 'running', 0.5, NULL, NULL),
        ('eve', 'running', 0.75, now(), NULL)
    ) AS old (asked_by, state, progress, heard_at, failure)
"""
STATUSES = [
    (5, "eve", 0.75, None),
    (4, "di", 0.5, "Its process stopped before it was done."),
    (3, "cy", 0, "No homes."),
    (2, "bo", 0.25, "cy cancelled it."),
    (1, "ada", 1, None),
]
LEFT_OF_THE_QUEUE = """
    SELECT relname FROM pg_class WHERE relname ~ 'procrastinate'
    UNION SELECT proname FROM pg_proc WHERE proname ~ 'procrastinate'
    UNION SELECT typname FROM pg_type WHERE typname ~ 'procrastinate'
"""


def fill_old_database(connection):
    schema.upgrade(connection, "0015")
    connection.exec_driver_sql(MARKET_AND_JOBS)
    for table, column, value, plan, result in (
        ("forecasts", ", revision", ", 1", PLAN, RESULT),
        ("learning_runs", "", "", REPLAY, REPORT),
    ):
        values = {"plan": plan.model_dump_json(), "result": result.model_dump_json()}
        times = {"start": NOON, "end": NOON + timedelta(seconds=40)}
        connection.execute(text(RUNS.format(table=table, column=column, value=value)), values | times)


@pytest.fixture(params=["database", "backup"])
def upgraded(request, new_database, tmp_path, monkeypatch):
    settings, path = Settings(database_url=new_database()), tmp_path / "backup.zip"
    with connect(settings) as engine, engine.begin() as connection:
        fill_old_database(connection)
        (old := MetaData()).reflect(
            connection, only=lambda name, _: not name.startswith(("alembic", "procr"))
        )
        with monkeypatch.context() as patch, path.open("wb") as file:
            patch.setattr(schema, "migration_ids", lambda: ["0015"])
            dump_tables(Session(connection), old.sorted_tables, file, ignore_progress)
    with open_desk(
        settings if request.param == "database" else Settings(database_url=new_database())
    ) as desk:
        if request.param == "backup":
            restore(desk, SYSTEM, path)
        yield desk


def test_runs_keep_their_numbers_and_results_and_unfinished_jobs_are_done_once(upgraded):
    desk = upgraded
    forecasts, trainings = list_forecasts(desk, SYSTEM), list_runs(desk, SYSTEM, desk.snapshot().markets[0])
    for found in (forecasts, trainings):
        assert [(one.id, one.asked_by, one.progress, one.failure) for one in found] == STATUSES
        assert (found[-1].started_at, found[-1].seconds) == (NOON, 40)
    assert [one.state for one in forecasts] == ["running", "failed", "failed", "cancelled", "finished"]
    assert (forecasts[-1].plan, forecasts[-1].result) == (PLAN, RESULT)
    assert (trainings[-1].plan, trainings[-1].report) == (REPLAY, REPORT)
    cancel_forecast(desk, SYSTEM, 5)
    assert list_runs(desk, SYSTEM, desk.snapshot().markets[0])[0].is_running

    jobs = [Job(name, lambda _: "Done.", "") for name in ("rpv", "snapshots", "retention")]
    assert queue_due_runs(desk, NOON, jobs) == [2]
    for (run_id,) in rows(desk, "SELECT id FROM job_runs WHERE state = 'waiting'"):
        run_queued(desk, run_id, jobs)
    assert [(run.id, run.state, run.attempts, run.outcome) for run in jobs_overview(desk, SYSTEM).recent] == [
        (3, "succeeded", 1, "Done."),
        (2, "succeeded", 2, "Done."),
        (1, "succeeded", 1, "Scored."),
    ]
    assert len(queue_due_runs(desk, NOON + timedelta(1), jobs)) == 3
    assert rows(desk, LEFT_OF_THE_QUEUE) == []
