"""Carrying out one run, exactly once.

A job's runs in a market take turns through a Postgres lock, held by the connection that does the work. The
lock goes with a process that dies, so a run that is marked as running while its lock is free was abandoned.
"""

import logging
import zlib
from datetime import UTC, datetime

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from models import JobRunRow, MarketRow
from rankdesk.admin.jobs.job import Work
from rankdesk.admin.jobs.registry import job_named
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.loading import market_of
from rankdesk.store.desk import Desk, database_errors

WAITING, RUNNING, SUCCEEDED, FAILED = "waiting", "running", "succeeded", "failed"
MOST_ATTEMPTS = 3
INTERRUPTED = "The process that was running it stopped."

log = logging.getLogger(__name__)


def lock_of(run: JobRunRow) -> int:
    return (zlib.crc32(run.job.encode()) >> 1) << 32 | run.market_id


def is_abandoned(session: Session, run: JobRunRow) -> bool:
    """If so, nobody starts the run until the session's transaction ends."""
    if run.state != RUNNING or not session.scalar(
        select(func.pg_try_advisory_xact_lock_shared(lock_of(run)))
    ):
        return False
    session.refresh(run)  # it may have finished just before the lock was tried
    return run.state == RUNNING


def carry_out(desk: Desk, run_id: int) -> None:
    """Do a run that is not finished, and record how it went. One that is finished or gone is left alone."""
    with database_errors(), desk.engine.connect() as connection, Session(connection) as session:
        try:
            if run := session.get(JobRunRow, run_id):
                session.execute(select(func.pg_advisory_lock(lock_of(run))))
                session.commit()
                if started := _start(session, run_id):
                    what = f"{started.job} in market {started.market_id} for {started.day}"
                    state, outcome = _attempt(desk, session, started)
                    _finish(session, run_id, state, outcome)
                    log.info("The job %s %s. %s", what, state, outcome)
        finally:
            connection.invalidate()  # closed rather than pooled, which frees the lock whatever happened


def _start(session: Session, run_id: int) -> JobRunRow | None:
    run = session.get(JobRunRow, run_id)
    if run is None or run.state not in (WAITING, RUNNING):
        return None
    if run.attempts >= MOST_ATTEMPTS:
        _finish(session, run_id, FAILED, INTERRUPTED)
        return None
    run.state, run.attempts = RUNNING, run.attempts + 1
    run.started_at, run.finished_at = datetime.now(UTC), None
    session.commit()
    return run


def _attempt(desk: Desk, session: Session, run: JobRunRow) -> tuple[str, str]:
    try:
        with database_errors():
            market = market_of(session.get_one(MarketRow, run.market_id))
            work = Work(desk, session, market, run.day, datetime.now(UTC), run.asked_by is None)
            outcome = job_named(run.job).work(work)
            session.flush()
            return SUCCEEDED, outcome
    except RankdeskError as error:
        session.rollback()
        return FAILED, str(error)
    except Exception as error:
        session.rollback()
        log.exception("A job failed")
        cause = str(error).partition("\n")[0].replace("\0", "")[:300]
        return FAILED, f"{type(error).__name__}: {cause} (the worker's log has the details)"


def _finish(session: Session, run_id: int, state: str, outcome: str) -> None:
    finished = {"state": state, "outcome": outcome, "finished_at": datetime.now(UTC)}
    session.execute(update(JobRunRow).filter_by(id=run_id).values(finished))
    session.commit()
