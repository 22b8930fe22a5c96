"""Asking for a run, and seeing how runs went."""

from dataclasses import dataclass
from datetime import UTC, date, datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import JobRunRow
from rankdesk.admin.jobs.job import Job
from rankdesk.admin.jobs.queue import enqueue, living_workers
from rankdesk.admin.jobs.registry import JOBS, job_named
from rankdesk.admin.jobs.running import FAILED, INTERRUPTED, WAITING, carry_out, is_abandoned
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.store.desk import Desk, database_errors
from strategies.base.markets import Market

RECENT = 30


@dataclass(frozen=True)
class Run:
    """A waiting run with an `outcome` is being tried again after that."""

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


@dataclass(frozen=True)
class Status:
    job: Job
    market: Market
    last: Run | None
    next_at: datetime


@dataclass(frozen=True)
class Board:
    """Each job in each market, the latest runs from the newest, and the number of living workers."""

    statuses: list[Status]
    recent: list[Run]
    workers: int


def queue_now(
    desk: Desk, actor: Actor, name: str, market: str | None = None, *, seen: int | None = None
) -> list[int]:
    """Have a worker run a job for today, in one market or in all. A run that is waiting is not doubled.

    `seen` is the id of the last run that the person saw, or 0. A later run for today is not doubled either.
    """
    return _ask(desk, actor, name, market, None, seen)


def run_here(
    desk: Desk, actor: Actor, name: str, market: str | None = None, day: date | None = None
) -> list[Run]:
    """Run a job in one market or in all, and wait for it.

    It is queued too, so that none is left waiting if this process dies. Whoever gets to it first does it.
    """
    ids = _ask(desk, actor, name, market, day)
    for run_id in ids:
        carry_out(desk, run_id)
    markets = desk.snapshot().catalog.markets
    with desk.read() as session:
        rows = session.scalars(select(JobRunRow).where(JobRunRow.id.in_(ids)).order_by(JobRunRow.id))
        return [_run(session, row, markets[row.market_id]) for row in rows.all()]


def board(desk: Desk, actor: Actor) -> Board:
    actor.require(Right.SEE_INSIDE)
    snapshot, now, row = desk.snapshot(), datetime.now(UTC), JobRunRow
    markets = snapshot.catalog.markets
    known = select(row).where(row.market_id.in_(markets)).order_by(row.id.desc())
    newest = select(func.max(row.id)).group_by(row.job, row.market_id)
    # Not `desk.read`: telling an abandoned run from one that has just finished takes a fresh look.
    with database_errors(), Session(desk.engine) as session:
        last, recent = (
            [_run(session, one, markets[one.market_id]) for one in session.scalars(query).all()]
            for query in (known.where(row.id.in_(newest)), known.limit(RECENT))
        )
        workers = living_workers(session)
    lasts = {(run.job, run.market.id): run for run in last}
    statuses = [
        Status(job, market, lasts.get((job.name, market.id)), job.next_due(desk.settings, market, now))
        for job in JOBS
        for market in snapshot.markets
    ]
    return Board(statuses, recent, workers)


def _ask(
    desk: Desk, actor: Actor, name: str, market_name: str | None, day: date | None, seen: int | None = None
) -> list[int]:
    actor.require_write("job")
    job, snapshot = job_named(name), desk.snapshot()
    markets = [snapshot.market(market_name)] if market_name else snapshot.markets
    if not markets:
        raise RankdeskError("There is no market to run it in. Import some homes first.")
    if day and not FIRST_DAY <= day <= LAST_DAY:
        raise RankdeskError(f"The day must be from {FIRST_DAY} to {LAST_DAY}, not {day}.")
    ids, is_new, suffices = [], False, JobRunRow.state == WAITING
    if seen is not None:
        suffices |= JobRunRow.id > seen
    where = markets[0].name if len(markets) == 1 else "every market"
    with desk.write(actor, "job", f"Ran the job {job.name} in {where}") as write:
        for market in markets:
            which = {"job": job.name, "market_id": market.id, "day": day or market.today(datetime.now(UTC))}
            run = write.session.scalar(select(JobRunRow).filter_by(**which).where(suffices).limit(1))
            if run is None:
                is_new = True
                run = JobRunRow(asked_by=actor.name, **which)
                write.session.add(run)
                write.session.flush()
                enqueue(write.session, run.id)
            ids.append(run.id)
        if seen is not None and not is_new:
            write.discard()
    return ids


def _run(session: Session, row: JobRunRow, market: Market) -> Run:
    state, outcome = (FAILED, INTERRUPTED) if is_abandoned(session, row) else (row.state, row.outcome)
    seconds = (
        (row.finished_at - row.started_at).total_seconds() if row.finished_at and row.started_at else None
    )
    return Run(
        row.id, row.job, market, row.day, row.asked_by, state, row.attempts, row.started_at, seconds, outcome
    )
