"""What holds for every run, whether it is queued or attached."""

from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select, update

from models import MarketRow, TaskRunRow
from rankdesk.admin.backups.restoring import restore
from rankdesk.admin.backups.saving import back_up
from rankdesk.admin.jobs.runs import jobs_overview
from rankdesk.store.tasks.attached import add_attached_run, run_attached, run_in_child, run_status
from rankdesk.store.tasks.lifecycle import cancel
from rankdesk.store.tasks.queued import run_queued
from rankdesk.store.tasks.scheduler import queue_due_runs
from rankdesk.store.tasks.task import Job, Task
from tests.api.callers import until
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

NOON = datetime(2026, 3, 2, 18, tzinfo=UTC)
RUNS = "SELECT state, progress, outcome FROM job_runs"


@pytest.fixture(autouse=True)
def _nashville(desk):
    add_homes(desk, [home("a")])


def add_attached(desk):
    with desk.unaudited_transaction() as session:
        return add_attached_run(session, Task("trial", None), desk.snapshot().markets[0], "ada").id


def queued(desk, work):
    jobs = [Job("trial", work, "A trial.")]
    run_queued(desk, *queue_due_runs(desk, NOON, jobs), jobs)


def attached(desk, work):
    run_attached(desk, add_attached(desk), [Task("trial", work)])


def rename_market(work):
    work.session.execute(update(MarketRow).values(name="Renamed"))


@pytest.mark.parametrize("run", [queued, attached])
def test_progress_shows_at_once_and_writes_only_with_the_success(desk, run):
    meanwhile = []

    def work(given):
        rename_market(given)
        given.progress(0.25)
        meanwhile.extend(rows(desk, RUNS) + rows(desk, "SELECT name FROM markets"))
        return "Done."

    run(desk, work)
    assert meanwhile == [("running", 0.25, None), ("Nashville",)]
    assert rows(desk, RUNS) + rows(desk, "SELECT name FROM markets") == [
        ("succeeded", 1, "Done."),
        ("Renamed",),
    ]


@pytest.mark.parametrize("reports", [True, False], ids=["at its next report", "at its end"])
@pytest.mark.parametrize("run", [queued, attached])
def test_a_cancelled_run_stops_and_keeps_nothing(desk, run, reports):
    went_on = []

    def work(given):
        rename_market(given)
        with desk.unaudited_transaction() as session:
            cancel(session, given.run_id, "bo")
        if reports:
            given.progress(0.5)
        went_on.append(True)

    run(desk, work)
    assert bool(went_on) != reports
    assert rows(desk, RUNS) == [("cancelled", 0, "bo cancelled it.")]
    assert rows(desk, "SELECT name FROM markets") == [("Nashville",)]


def test_an_attempt_that_lost_its_connection_does_not_fail_the_next_one(desk):
    def work(given):
        backend = given.session.scalar(select(func.pg_backend_pid()))
        rows(desk, f"SELECT pg_terminate_backend({backend})")
        until(lambda: queue_due_runs(desk, NOON, []))
        rename_market(given)

    queued(desk, work)
    [(run_id, state)] = rows(desk, "SELECT id, state FROM job_runs")
    assert state == "waiting"
    run_queued(desk, run_id, [Task("trial", lambda _: "Done.")])
    assert rows(desk, "SELECT state, attempts FROM job_runs") == [("succeeded", 2)]


def test_ctrl_c_cancels_an_attached_run(desk):
    def work(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        attached(desk, work)
    assert rows(desk, RUNS) == [("cancelled", 0, "It was interrupted.")]


def test_an_attached_run_is_no_business_of_the_workers_the_jobs_page_or_a_restore(desk, actor, tmp_path):
    back_up(desk, actor, path := tmp_path / "backup.zip")
    attached(desk, lambda _: None)
    add_attached(desk)
    assert queue_due_runs(desk, datetime.now(UTC) + timedelta(100), []) == []
    assert rows(desk, "SELECT state FROM job_runs ORDER BY id") == [("succeeded",), ("running",)]
    assert jobs_overview(desk, actor).recent == []
    restore(desk, actor, path, overwrite=True)
    assert rows(desk, RUNS) == []


@pytest.mark.slow
def test_a_child_looks_its_task_up_in_the_registry(desk):
    def failure():
        with desk.read() as session:
            return run_status(session.get(TaskRunRow, run_id)).failure

    run_in_child(desk, run_id := add_attached(desk))
    assert until(failure, 90).startswith("There is no job “trial”. There are: forecast, learning")
