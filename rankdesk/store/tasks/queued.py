"""Queued runs, which any worker or command may take, and which exactly one of them completes.

A job's runs for one market and argument are serialized by a Postgres advisory lock, held by the connection
that does the work. A process that dies releases its lock, so a run that is marked as running while its lock
is free was abandoned, and is retried. A missing heartbeat could not prove that the process is dead.
"""

import logging
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models import TaskRunRow
from rankdesk.store.desk import Desk, translate_database_errors
from rankdesk.store.tasks.lifecycle import FAILED, IS_UNFINISHED, RUNNING, end_run, execute_run
from rankdesk.store.tasks.task import Task

MAX_ATTEMPTS = 3
INTERRUPTED = "The process that was running it stopped."

log = logging.getLogger(__name__)


def run_queued(desk: Desk, run_id: int, tasks: Sequence[Task], *, wait: bool = True) -> None:
    """Execute a queued run in this thread, unless it has ended or been deleted.

    If another run holds the lock, wait for it or, without `wait`, return and leave the run queued.
    """
    with translate_database_errors(), desk.engine.connect() as connection, Session(connection) as session:
        if (run := session.get(TaskRunRow, run_id)) is None:
            return
        lock = run_lock_key(run)
        if not (wait or session.scalar(select(func.pg_try_advisory_lock(lock)))):
            return
        try:
            if wait:
                session.execute(select(func.pg_advisory_lock(lock)))
            session.commit()
            if run := _start(session, run_id):
                state, outcome = execute_run(desk, session, tasks, run)
                description = (
                    f"{format_job_label(run.job, run.argument)} in market {run.market_id} for {run.day}"
                )
                log.info("The job %s %s. %s", description, state, outcome or "")
        finally:
            connection.invalidate()  # closed rather than pooled, which frees the lock whatever happened


def format_job_label(job: str, argument: str) -> str:
    """Return a job's name or title, followed by its argument if it has one."""
    return f"{job} {argument}" if argument else job


def run_lock_key(run: TaskRunRow) -> int:
    """Return the key of the advisory lock that a run holds while it works."""
    return (zlib.crc32(format_job_label(run.job, run.argument).encode()) >> 1) << 32 | run.market_id


def runs_marked_running(session: Session) -> Sequence[TaskRunRow]:
    """Return the queued runs whose state is `running`, including abandoned ones."""
    return session.scalars(select(TaskRunRow).filter_by(state=RUNNING, is_queued=True)).all()


def is_abandoned(session: Session, run: TaskRunRow) -> bool:
    """Check whether a queued run's process has died.

    If so, nobody can start the run until this transaction ends.
    """
    if run.state != RUNNING or not session.scalar(
        select(func.pg_try_advisory_xact_lock_shared(run_lock_key(run)))
    ):
        return False
    session.refresh(run)  # it may have finished just before the lock was tried
    return run.state == RUNNING


def _start(session: Session, run_id: int) -> TaskRunRow | None:
    """Mark a run as running, unless it has ended or has used up its attempts."""
    run = session.scalar(select(TaskRunRow).filter_by(id=run_id).where(IS_UNFINISHED).with_for_update())
    if run and run.attempts >= MAX_ATTEMPTS:
        end_run(session, run_id, FAILED, INTERRUPTED)
        run = None
    elif run:
        run.state, run.attempts, run.progress = RUNNING, run.attempts + 1, 0
        run.started_at, run.finished_at = datetime.now(UTC), None
    session.commit()
    return run and session.get(TaskRunRow, run_id)
