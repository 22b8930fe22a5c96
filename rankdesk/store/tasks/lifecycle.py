"""The lifecycle that all runs share: states, progress, heartbeat, cancellation and the recorded outcome."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, func, update
from sqlalchemy.orm import Session

from models import MarketRow, TaskRunRow
from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import Desk, translate_database_errors
from rankdesk.store.tasks.task import ReportProgress, RunCancelledError, Task, Work, find_task

WAITING, RUNNING, SUCCEEDED, FAILED, CANCELLED = "waiting", "running", "succeeded", "failed", "cancelled"
IS_UNFINISHED = TaskRunRow.state.in_([WAITING, RUNNING])
REPORT_SECONDS = 0.5
HEARTBEAT_SECONDS = 10

log = logging.getLogger(__name__)


def execute_run(
    desk: Desk,
    session: Session,
    tasks: Sequence[Task],
    run: TaskRunRow,
    on_progress: ReportProgress | None = None,
) -> tuple[str, str | None]:
    """Do a started run's work in `session`, record how it ended, and return that state and outcome.

    The work's writes commit with its success, so a run that fails or was cancelled leaves none.
    """
    session.expunge(run)  # or reading it after a commit would open a transaction for the whole of the work
    try:
        with translate_database_errors(), _heartbeat(desk, run.id):
            if (market_row := session.get(MarketRow, run.market_id)) is None:
                raise RunCancelledError
            work = Work(
                desk=desk,
                session=session,
                run_id=run.id,
                market=market_from_row(market_row),
                argument=run.argument,
                day=run.day,
                now=datetime.now(UTC),
                is_scheduled=run.asked_by is None,
                progress=_progress_reporter(desk, run.id, on_progress),
            )
            session.commit()
            outcome = find_task(tasks, run.job).work(work)
            if not end_run(session, run.id, SUCCEEDED, outcome):
                raise RunCancelledError
            session.commit()
            return SUCCEEDED, outcome
    except RunCancelledError:
        session.rollback()
        return CANCELLED, None
    except RankdeskError as error:
        failure = str(error)
    except Exception as error:
        log.exception("Run %s of the task %s failed.", run.id, run.job)
        failure = _describe_bug(run, error)
    session.rollback()
    # If its connection broke, the run may have been queued or started again, and that attempt decides.
    end_run(
        session, run.id, FAILED, failure, TaskRunRow.state == RUNNING, TaskRunRow.attempts == run.attempts
    )
    session.commit()
    return FAILED, failure


def end_run(
    session: Session, run_id: int, state: str, outcome: str | None, *only_if: ColumnElement[bool]
) -> bool:
    """Record a run's end in the session's transaction.

    Return False, and change nothing, if it has ended already or fails a condition in `only_if`.
    """
    values = {"state": state, "outcome": outcome, "finished_at": datetime.now(UTC)}
    return _update_unfinished(
        session, run_id, *only_if, **values, **({"progress": 1} if state == SUCCEEDED else {})
    )


def cancel(session: Session, run_id: int, who: str) -> bool:
    """Cancel a run, whose work stops at its next report of progress. False if it had ended already."""
    return end_run(session, run_id, CANCELLED, f"{who} cancelled it.")


def _update_unfinished(session: Session, run_id: int, *only_if: ColumnElement[bool], **values: Any) -> bool:
    unfinished = (
        update(TaskRunRow).filter_by(id=run_id).where(IS_UNFINISHED, *only_if).returning(TaskRunRow.id)
    )
    return session.scalar(unfinished.values(heard_at=func.clock_timestamp(), **values)) is not None


def _progress_reporter(desk: Desk, run_id: int, on_progress: ReportProgress | None) -> ReportProgress:
    """Build a `Work.progress` that stores the share done and calls `on_progress`, at most twice a second."""
    reported_at = 0.0

    def report(share: float) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= REPORT_SECONDS:
            reported_at = time.monotonic()
            with desk.unaudited_transaction() as session:
                if not _update_unfinished(session, run_id, progress=share):
                    raise RunCancelledError
            if on_progress:
                on_progress(share)

    return report


@contextmanager
def _heartbeat(desk: Desk, run_id: int) -> Iterator[None]:
    """Update the run's heartbeat from another thread, since one query of its work can take minutes."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            try:
                with desk.unaudited_transaction() as session:
                    _update_unfinished(session, run_id)
            except Exception as error:
                log.warning("The heartbeat of run %s will be tried again. %s", run_id, error)

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _describe_bug(run: TaskRunRow, error: Exception) -> str:
    """Describe an unexpected error. Only a queued run quotes it, since the Jobs page is for operators."""
    if not run.is_queued:
        return "Something went wrong. The log has the details."
    cause = str(error).partition("\n")[0].replace("\0", "")[:300]
    return f"{type(error).__name__}: {cause} (the worker's log has the details)"
