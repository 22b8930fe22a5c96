"""Requesting runs of the scheduled jobs, and reading their status, for the Jobs page and the commands."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import TaskRunRow
from rankdesk.admin.jobs.registry import JOBS
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.store.desk import Desk, translate_database_errors
from rankdesk.store.tasks.lifecycle import FAILED, SUCCEEDED, WAITING
from rankdesk.store.tasks.queued import INTERRUPTED, format_job_label, is_abandoned, run_queued
from rankdesk.store.tasks.scheduler import SERIES_COLUMNS
from rankdesk.store.tasks.task import Job, find_task
from rankdesk.store.tasks.worker import count_workers
from strategies.base.markets import Market

MAX_RECENT_RUNS = 30


@dataclass(frozen=True)
class JobRun:
    """A job's run, as the fronts show it. A waiting run with an `outcome` is a retry after that failure."""

    id: int
    job: str
    market: Market
    day: date
    asked_by: str | None
    state: str
    attempts: int
    started_at: datetime | None
    seconds: float | None
    outcome: str | None
    argument: str
    progress: float


@dataclass(frozen=True)
class JobStatus:
    """The last and the next run of a job for one market and argument."""

    job: Job
    market: Market
    argument: str
    last: JobRun | None
    next_at: datetime


@dataclass(frozen=True)
class JobsOverview:
    """An overview of each job's status in each market, the latest runs (newest first) and the live workers.

    `recent` leaves out the scheduled successes of frequent jobs, which would crowd out all the others.
    """

    statuses: list[JobStatus]
    recent: list[JobRun]
    workers: int


def queue_job(
    desk: Desk,
    actor: Actor,
    name: str,
    market: str | None = None,
    *,
    argument: str | None = None,
    seen: int | None = None,
) -> list[int]:
    """Queue a job for today, in one market or all, and for one argument or all. Return the runs' ids.

    A run that is already waiting is reused. So is one for today with an id above `seen`, which is the id of
    the last run that the person saw, or 0.
    """
    return _queue(desk, actor, name, market, argument, None, seen)


def run_job_here(
    desk: Desk,
    actor: Actor,
    name: str,
    market: str | None = None,
    day: date | None = None,
    *,
    argument: str | None = None,
) -> list[JobRun]:
    """Run a job in this process, in one market or in all, and for one argument or for all.

    The runs are queued too, so that none is lost if this process dies. Whoever gets to one first does it.
    """
    ids = _queue(desk, actor, name, market, argument, day)
    for run_id in ids:
        run_queued(desk, run_id, JOBS)
    markets = desk.snapshot().catalog.markets
    with desk.read() as session:
        rows = session.scalars(select(TaskRunRow).where(TaskRunRow.id.in_(ids)).order_by(TaskRunRow.id))
        return [_run_from_row(session, row, markets[row.market_id]) for row in rows.all()]


def jobs_overview(desk: Desk, actor: Actor) -> JobsOverview:
    """Read the status and recent runs of all jobs."""
    actor.require(Right.SEE_INSIDE)
    snapshot, now, run = desk.snapshot(), datetime.now(UTC), TaskRunRow
    markets = snapshot.catalog.markets
    queued_runs = select(run).where(run.is_queued, run.market_id.in_(markets)).order_by(run.id.desc())
    is_last = run.id.in_(select(func.max(run.id)).group_by(*SERIES_COLUMNS))
    is_frequent = run.job.in_([job.name for job in JOBS if job.every])
    is_routine = is_frequent & run.asked_by.is_(None) & (run.state == SUCCEEDED)
    # Not `desk.read`: its snapshot could not tell an abandoned run from one that has just finished.
    with translate_database_errors(), Session(desk.engine) as session:
        last, recent = (
            [_run_from_row(session, row, markets[row.market_id]) for row in session.scalars(query).all()]
            for query in (queued_runs.where(is_last), queued_runs.where(~is_routine).limit(MAX_RECENT_RUNS))
        )
        last_by_series = {(latest.job, latest.market.id, latest.argument): latest for latest in last}
        statuses = [
            JobStatus(
                job,
                market,
                argument,
                last_by_series.get((job.name, market.id, argument)),
                job.next_due(desk.settings, market, now),
            )
            for job in JOBS
            for market in snapshot.markets
            for argument in job.arguments(session, market)
        ]
        return JobsOverview(statuses, recent, count_workers(session))


def _queue(
    desk: Desk,
    actor: Actor,
    name: str,
    market_name: str | None,
    only_argument: str | None,
    day: date | None,
    seen: int | None = None,
) -> list[int]:
    actor.require_write("job")
    job, snapshot = find_task(JOBS, name), desk.snapshot()
    markets = [snapshot.market(market_name)] if market_name else snapshot.markets
    if not markets:
        raise RankdeskError("There is no market to run it in. Import some homes first.")
    if day and not FIRST_DAY <= day <= LAST_DAY:
        raise RankdeskError(f"The day must be from {FIRST_DAY} to {LAST_DAY}, not {day}.")
    ids, is_new, is_reusable = [], False, TaskRunRow.state == WAITING
    if seen is not None:
        is_reusable |= TaskRunRow.id > seen
    job_label = format_job_label(job.name, only_argument or "")
    market_label = markets[0].name if len(markets) == 1 else "every market"
    with desk.write(actor, "job", f"Ran the job {job_label} in {market_label}") as write:
        wanted = [
            {"market_id": market.id, "argument": argument, "day": day or market.today(datetime.now(UTC))}
            for market in markets
            for argument in job.arguments(write.session, market)
            if only_argument in (None, argument)
        ]
        if not wanted:
            raise RankdeskError(f"The job {job_label} is not set up in {market_name or 'any market'}.")
        for columns in wanted:
            existing = select(TaskRunRow).filter_by(job=job.name, **columns).where(is_reusable).limit(1)
            if (run := write.session.scalar(existing)) is None:
                is_new = True
                write.session.add(run := TaskRunRow(job=job.name, asked_by=actor.name, **columns))
                write.session.flush()
            ids.append(run.id)
        if seen is not None and not is_new:
            write.discard()
    return ids


def _run_from_row(session: Session, row: TaskRunRow, market: Market) -> JobRun:
    state, outcome = (FAILED, INTERRUPTED) if is_abandoned(session, row) else (row.state, row.outcome)
    seconds = (
        (row.finished_at - row.started_at).total_seconds() if row.finished_at and row.started_at else None
    )
    return JobRun(
        id=row.id,
        job=row.job,
        market=market,
        day=row.day,
        asked_by=row.asked_by,
        state=state,
        attempts=row.attempts,
        started_at=row.started_at,
        seconds=seconds,
        outcome=outcome,
        argument=row.argument,
        progress=row.progress,
    )
