"""Real workers on a clock that the test moves, and jobs that run every few minutes."""

import threading
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from rankdesk.admin.jobs.registry import JOBS
from rankdesk.admin.jobs.runs import jobs_overview, queue_job
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.store.tasks import worker
from rankdesk.store.tasks.queued import run_queued
from rankdesk.store.tasks.scheduler import queue_due_runs
from rankdesk.store.tasks.task import Job
from strategies.base.geo import Point
from strategies.base.markets import Market
from tests.api.callers import until
from tests.strategies.builders import home
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

NOON = datetime(2026, 3, 2, 18, tzinfo=UTC)
FIVE_MINUTES = timedelta(minutes=5)


def feed_job(work, feeds=("north", "south")):
    return Job(
        "feed", work, "Polls each feed.", every=FIVE_MINUTES, arguments=lambda _session, _market: feeds
    )


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(worker, "RECONNECT_SECONDS", 0.02)


@pytest.fixture
def nashville(desk):
    add_homes(desk, [home("a")])


@contextmanager
def workers(desk, jobs, count=1):
    """Workers in threads, and their clock."""
    clock = SimpleNamespace(now=NOON)
    running = [worker.Worker(desk, jobs, lambda: clock.now) for _ in range(count)]
    threads = [threading.Thread(target=one.run) for one in running]
    for thread in threads:
        thread.start()
    try:
        yield clock
    finally:
        for one, thread in zip(running, threads, strict=True):
            one.stop()
            thread.join()


def succeeded(desk):
    """The number of successful runs of each feed, and of each job that has no argument."""
    runs = rows(desk, "SELECT job, argument FROM job_runs WHERE state = 'succeeded'")
    return Counter(argument or job for job, argument in runs)


@pytest.mark.parametrize("count", [1, 3])
def test_each_feed_is_polled_once_an_interval_while_a_training_goes_on(desk, nashville, count):
    polled, training, trained = [], threading.Event(), threading.Event()

    def train(_):
        training.set()
        trained.wait(60)

    jobs = [Job("train", train, "Takes long."), feed_job(lambda work: polled.append(work.argument))]
    with workers(desk, jobs, count) as clock:
        assert training.wait(20)
        # The last step skips eleven intervals, which are not made up.
        for polls, minutes in enumerate((0, 5, 11, 70), 1):
            clock.now = NOON + timedelta(minutes=minutes)
            until(lambda polls=polls: succeeded(desk) == {"north": polls, "south": polls})
        assert rows(desk, "SELECT state FROM job_runs WHERE job = 'train'") == [("running",)]
        until(lambda: jobs_overview(desk, SYSTEM).workers == count)
        trained.set()
    assert Counter(polled) == {"north": 4, "south": 4}
    assert succeeded(desk) == {"train": 1, "north": 4, "south": 4}
    until(lambda: jobs_overview(desk, SYSTEM).workers == 0)


def test_a_feed_that_hangs_holds_up_no_other_and_its_runs_do_not_pile_up(desk, nashville):
    answered = threading.Event()

    def poll(work):
        if work.argument == "north":
            answered.wait(60)

    with workers(desk, [feed_job(poll)]) as clock:
        for polls in (1, 2, 3):
            clock.now = NOON + (polls - 1) * FIVE_MINUTES
            until(lambda polls=polls: succeeded(desk) == {"south": polls})
        assert rows(desk, "SELECT state FROM job_runs WHERE argument = 'north'") == [("running",)]
        answered.set()


def test_daily_jobs_run_in_order_and_a_stopping_worker_starts_no_more(desk, nashville):
    done = []

    def second(_):
        done.append("second")
        stopping.stop()

    jobs = [
        Job("first", lambda _: done.append("first"), ""),
        Job("second", second, ""),
        Job("third", lambda _: done.append("third"), ""),
    ]
    (stopping := worker.Worker(desk, jobs)).run()
    assert done == ["first", "second"]
    assert rows(desk, "SELECT state FROM job_runs ORDER BY id") == [
        ("succeeded",),
        ("succeeded",),
        ("waiting",),
    ]


def test_a_worker_whose_connection_is_cut_carries_on(desk, nashville):
    holders = "FROM pg_locks WHERE mode = 'ShareLock' AND objid = " + str(worker.WORKER_LOCK & 0xFFFFFFFF)
    own = "database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    with workers(desk, [feed_job(lambda _: None, ["north"])]) as clock:
        until(lambda: succeeded(desk) == {"north": 1})
        assert rows(desk, f"SELECT pg_terminate_backend(pid) {holders} AND {own}") == [(True,)]
        clock.now += FIVE_MINUTES
        until(lambda: succeeded(desk) == {"north": 2} and jobs_overview(desk, SYSTEM).workers == 1)


@pytest.mark.slow
@pytest.mark.parametrize(("day", "hours"), [(date(2026, 3, 8), 23), (date(2026, 11, 1), 25)])
def test_intervals_stay_even_when_the_clocks_change(day, hours):
    market, job = Market(1, "M", Point(0, 0), "America/Chicago"), feed_job(None)
    moments = [datetime.combine(day, time(), ZoneInfo(market.time_zone)).astimezone(UTC)]
    while market.today(moments[-1]) == day:
        moments.append(job.next_due(Settings(), market, moments[-1]))
    assert {later - earlier for earlier, later in pairwise(moments)} == {FIVE_MINUTES}
    assert len({job.last_due(Settings(), market, moment) for moment in moments}) == 12 * hours + 1


def test_a_frequent_jobs_runs_are_kept_for_a_day_but_its_last_success_stays(desk, nashville):
    outcomes = iter(["First.", "Second.", None])

    def poll(_):
        if outcome := next(outcomes):
            return outcome
        raise RankdeskError("The source is away.")

    jobs, now = [feed_job(poll, ["north"])], datetime.now(UTC)
    for step in range(3):
        run_queued(desk, *queue_due_runs(desk, now + step * FIVE_MINUTES, jobs), jobs)
    queue_due_runs(desk, now + timedelta(hours=25), jobs)
    kept = rows(desk, "SELECT state, outcome FROM job_runs ORDER BY id")
    assert kept == [("succeeded", "Second."), ("waiting", None)]


@pytest.fixture
def registered():
    JOBS.append(job := feed_job(lambda work: f"Read {work.argument}."))
    yield job
    JOBS.remove(job)


def test_a_registered_job_is_run_and_listed_for_each_argument(desk, nashville, registered, command):
    ran = command("jobs", "run", "feed", "--format", "json").json
    assert [(run["argument"], run["outcome"]) for run in ran] == [
        ("north", "Read north."),
        ("south", "Read south."),
    ]
    [waiting] = queue_job(desk, SYSTEM, "feed", argument="south")
    listed = command("jobs", "list", "--format", "json").json
    states = {one["argument"]: one["last"]["state"] for one in listed if one["job"] == "feed"}
    assert states == {"north": "succeeded", "south": "waiting"}
    with pytest.raises(RankdeskError, match="The job feed east is not set up in any market"):
        queue_job(desk, SYSTEM, "feed", argument="east")

    [scheduled] = queue_due_runs(desk, NOON, [registered])
    run_queued(desk, scheduled, JOBS)
    found = jobs_overview(desk, SYSTEM)
    assert found.statuses[-2].last.id == scheduled
    assert [run.id for run in found.recent] == [waiting, ran[1]["id"], ran[0]["id"]]
