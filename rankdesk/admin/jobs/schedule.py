"""Queueing what is due. Every worker does this every few seconds, and they take turns."""

from datetime import datetime, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from models import JobRunRow, MarketRow
from rankdesk.admin.jobs.queue import enqueue
from rankdesk.admin.jobs.registry import JOBS
from rankdesk.admin.jobs.running import FAILED, INTERRUPTED, MOST_ATTEMPTS, RUNNING, WAITING, is_abandoned
from rankdesk.store.catalog.loading import market_of
from rankdesk.store.desk import Desk, database_errors

SCHEDULE_LOCK = int.from_bytes(b"schedule")
RETRY_AFTER = timedelta(minutes=10)
KEPT = timedelta(90)


def queue_due_runs(desk: Desk, now: datetime) -> list[int]:
    """Queue each job's latest due run if it has not happened, and any that was abandoned; give their ids.

    That makes up a missed run. Days before it stay missed, since their data is gone.
    """
    with database_errors(), Session(desk.engine) as session, session.begin():
        session.execute(select(func.pg_advisory_xact_lock(SCHEDULE_LOCK)))
        runs = [*_abandoned(session), *_due(desk, session, now)]
        for run in runs:
            run.state = WAITING
            session.add(run)
            session.flush()
            enqueue(session, run.id)
        session.execute(delete(JobRunRow).where(JobRunRow.finished_at < now - KEPT))
        return [run.id for run in runs]


def _abandoned(session: Session) -> list[JobRunRow]:
    running = session.scalars(select(JobRunRow).filter_by(state=RUNNING)).all()
    runs = [run for run in running if is_abandoned(session, run)]
    for run in runs:
        run.outcome = INTERRUPTED
    return runs


def _due(desk: Desk, session: Session, now: datetime) -> list[JobRunRow]:
    recent = select(JobRunRow).where(JobRunRow.asked_by.is_(None), JobRunRow.day >= now.date() - timedelta(3))
    known = {(run.job, run.market_id, run.day): run for run in session.scalars(recent)}
    due = []
    for market in map(market_of, session.scalars(select(MarketRow))):
        for job in JOBS:
            day = job.last_due(desk.settings, market, now)
            run = known.get((job.name, market.id, day))
            if run is None:
                due.append(JobRunRow(job=job.name, market_id=market.id, day=day))
            elif run.state == FAILED and run.attempts < MOST_ATTEMPTS:
                due += [run] if run.finished_at and run.finished_at + RETRY_AFTER <= now else []
    return due
