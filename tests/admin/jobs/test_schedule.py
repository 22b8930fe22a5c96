import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import func, select, update

from models import MarketRow, TaskRunRow
from rankdesk.admin.jobs import registry
from rankdesk.admin.jobs.runs import jobs_overview, queue_job
from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.core.settings import Settings, load_settings
from rankdesk.store.tasks.queued import INTERRUPTED, run_lock_key
from rankdesk.store.tasks.task import Job
from strategies.base.geo import Point
from strategies.base.markets import Market
from tests.analysis.rank_reports.street import EXECUTIVE, OWNER, SUPPORT
from tests.strategies.builders import home
from tests.support.jobs import carry_out, queue_due_runs
from tests.support.stock import add_homes

NOON = datetime(2026, 3, 2, 18, tzinfo=UTC)


@pytest.fixture
def job(desk):
    """A function that makes some work the only job, in one market."""
    add_homes(desk, [home("a")])
    real = list(registry.JOBS)

    def install(work):
        registry.JOBS[:] = [Job("trial", work, "A trial.")]

    yield install
    registry.JOBS[:] = real


def last_run(desk):
    return jobs_overview(desk, SYSTEM).statuses[0].last


@pytest.mark.parametrize(
    ("zone", "day", "at", "on_the_clock"),
    [
        ("America/Chicago", date(2026, 3, 8), time(3), "03:00 CDT"),
        ("America/Chicago", date(2026, 11, 1), time(3), "03:00 CST"),
        ("Europe/Helsinki", date(2026, 3, 29), time(3), "04:00 EEST"),  # 03:00 is skipped
        ("Europe/Helsinki", date(2026, 10, 25), time(3), "03:00 EEST"),  # 03:00 comes twice
        ("Asia/Kolkata", date(2026, 6, 1), time(23, 30), "23:30 IST"),
    ],
)
def test_a_day_falls_due_once_on_the_markets_clock(zone, day, at, on_the_clock):
    market, settings = Market(1, "M", Point(0, 0), zone), Settings(jobs_at=at)
    midnight = datetime.combine(day, time(), ZoneInfo(zone)).astimezone(UTC)
    moments = [midnight + timedelta(minutes=30 * step) for step in range(50)]
    days = [registry.JOBS[0].last_due(settings, market, moment).day for moment in moments]
    assert days == sorted(days)
    assert f"{moments[days.index(day)].astimezone(ZoneInfo(zone)):%H:%M %Z}" == on_the_clock


def test_the_time_of_day_takes_no_zone(monkeypatch):
    monkeypatch.setenv("RANKDESK_JOBS_AT", "03:00+02:00")
    with pytest.raises(RankdeskError, match="each market uses its own"):
        load_settings()


def test_each_market_is_queued_at_its_own_time_and_a_missed_run_is_made_up(desk):
    add_homes(desk, [home("a")])
    add_homes(desk, [home("b")], "Madrid", (40.42, -3.70))

    def queued(now):
        ids = queue_due_runs(desk, now)
        with desk.read() as session:
            query = select(MarketRow.name, TaskRunRow.day).join(MarketRow).where(TaskRunRow.id.in_(ids))
            return {name: day.day for name, day in session.execute(query)}

    assert queued(NOON) == {"Nashville": 2, "Madrid": 2}
    assert queued(datetime(2026, 3, 3, 1, 59, tzinfo=UTC)) == {}
    assert queued(datetime(2026, 3, 3, 2, 0, tzinfo=UTC)) == {"Madrid": 3}
    assert queued(datetime(2026, 3, 3, 9, 0, tzinfo=UTC)) == {"Nashville": 3}
    assert queued(NOON + timedelta(10)) == {"Nashville": 12, "Madrid": 12}


def test_workers_that_race_queue_a_run_once_and_do_it_once(desk, job):
    done, together = [], threading.Barrier(4)

    def work(given):
        done.append(given.day)
        given.session.execute(select(func.pg_sleep(0.1)))
        return "Done."

    def at_once(call, *arguments):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda _: (together.wait(), call(desk, *arguments))[1], range(4)))

    job(work)
    [run_id] = [one for ids in at_once(queue_due_runs, NOON) for one in ids]
    at_once(carry_out, run_id)
    assert done == [date(2026, 3, 2)]
    assert (last_run(desk).state, last_run(desk).attempts) == ("succeeded", 1)


def test_a_failure_keeps_nothing_says_why_and_is_tried_three_times(desk, job):
    def work(given):
        given.session.execute(update(MarketRow).values(name="Half done"))
        raise RankdeskError("The source is away.")

    job(work)
    [run_id] = queue_due_runs(desk, NOON)
    for again in ([run_id], [run_id], []):
        carry_out(desk, run_id)
        assert (last_run(desk).state, last_run(desk).outcome) == ("failed", "The source is away.")
        with desk.unaudited_transaction() as session:
            assert session.scalar(select(MarketRow.name)) == "Nashville"
            session.execute(update(TaskRunRow).values(finished_at=NOON))
        assert queue_due_runs(desk, NOON + timedelta(minutes=9)) == []
        assert queue_due_runs(desk, NOON + timedelta(minutes=10)) == again


def test_a_run_whose_process_stopped_is_taken_up_again_but_a_living_one_is_not(desk, job):
    meanwhile = []

    def work(_):
        meanwhile.append((last_run(desk).state, queue_due_runs(desk, NOON)))
        raise KeyboardInterrupt

    job(work)
    [run_id] = queue_due_runs(desk, NOON)
    with pytest.raises(KeyboardInterrupt):
        carry_out(desk, run_id)
    assert meanwhile == [("running", [])]
    with desk.unaudited_transaction() as session:  # waits until Postgres has seen the connection close
        session.execute(select(func.pg_advisory_xact_lock(run_lock_key(session.get(TaskRunRow, run_id)))))
    assert (last_run(desk).state, last_run(desk).outcome) == ("failed", INTERRUPTED)
    assert queue_due_runs(desk, NOON) == [run_id]
    job(lambda _: "Done.")
    carry_out(desk, run_id)
    assert (last_run(desk).state, last_run(desk).attempts) == ("succeeded", 2)


def test_run_now_is_not_doubled_and_is_not_for_every_role(desk):
    add_homes(desk, [home("a")])
    assert queue_job(desk, SYSTEM, "snapshots") == queue_job(desk, SYSTEM, "snapshots", "Nashville")
    for actor in (SUPPORT, EXECUTIVE, OWNER):
        with pytest.raises(AccessError):
            queue_job(desk, actor, "snapshots")
    with pytest.raises(AccessError):
        jobs_overview(desk, OWNER)
