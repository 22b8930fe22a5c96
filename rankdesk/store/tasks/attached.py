"""Attached runs, which start at once in the requesting process or its child, and need no worker.

Somebody is waiting for such a run, so it is never retried: if its process stops, it has failed.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import func
from sqlalchemy.orm import Session

from models import TaskRunRow
from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import Desk, translate_database_errors
from rankdesk.store.tasks.children import start_child, when_orphaned
from rankdesk.store.tasks.lifecycle import CANCELLED, FAILED, RUNNING, end_run, execute_run
from rankdesk.store.tasks.task import ReportProgress, Task
from strategies.base.markets import Market

HEARTBEAT_TIMEOUT = timedelta(minutes=2)  # after this long without one, a run's process counts as dead
LOST = "Its process stopped before it was done."


@dataclass(frozen=True)
class RunStatus:
    """The status of an attached run.

    `progress` is from 0 to 1, and `heard_at` is the last heartbeat. `failure` is set if the run failed or was
    cancelled.
    """

    state: str
    progress: float
    asked_by: str
    started_at: datetime
    heard_at: datetime
    failure: str | None

    @property
    def is_running(self) -> bool:
        return self.state == RUNNING

    @property
    def seconds(self) -> float:
        return (self.heard_at - self.started_at).total_seconds()


def run_status(run: TaskRunRow) -> RunStatus:
    """Read an attached run's status. One whose heartbeat has stopped counts as failed."""
    is_lost = run.state == RUNNING and run.silence > HEARTBEAT_TIMEOUT
    state, outcome = (FAILED, LOST) if is_lost else (run.state, run.outcome)
    failure = outcome if state in (FAILED, CANCELLED) else None
    started_at = run.started_at or run.queued_at
    return RunStatus(state, run.progress, run.asked_by or "", started_at, run.heard_at, failure)


def add_attached_run(
    session: Session, task: Task, market: Market, asked_by: str, argument: str = ""
) -> TaskRunRow:
    """Insert a run in the running state.

    After the commit, pass its id to `run_attached` or `run_in_child`.
    """
    run = TaskRunRow(
        job=task.name,
        market_id=market.id,
        argument=argument,
        day=market.today(datetime.now(UTC)),
        asked_by=asked_by,
        is_queued=False,
        state=RUNNING,
        attempts=1,
        started_at=func.clock_timestamp(),
    )
    session.add(run)
    session.flush()
    return run


def run_attached(
    desk: Desk, run_id: int, tasks: Sequence[Task], on_progress: ReportProgress | None = None
) -> None:
    """Execute an attached run in this thread, and record how it ended. Ctrl-C cancels it."""
    try:
        with translate_database_errors(), Session(desk.engine) as session:
            if run := session.get(TaskRunRow, run_id):
                execute_run(desk, session, tasks, run, on_progress)
    except (KeyboardInterrupt, SystemExit):
        with desk.unaudited_transaction() as session:
            end_run(session, run_id, CANCELLED, "It was interrupted.")
        raise


def run_in_child(desk: Desk, run_id: int) -> None:
    """Start an attached run in a child process of low priority, and return at once."""

    def supervise() -> None:
        try:
            with start_child(desk.settings, "run-as-child", str(run_id)) as child:
                child.wait()
        finally:
            with suppress(RankdeskError), desk.unaudited_transaction() as session:
                end_run(session, run_id, FAILED, LOST)

    threading.Thread(target=supervise, name=f"run {run_id}", daemon=True).start()


def run_as_child(desk: Desk, run_id: int, tasks: Sequence[Task]) -> None:
    """Execute a run in the child of `run_in_child`. It fails at its next report once the parent is gone."""
    orphaned = threading.Event()

    def fail_if_orphaned(_: float) -> None:
        if orphaned.is_set():
            raise RankdeskError("Rankdesk was stopped before it was done.")

    when_orphaned(orphaned.set)
    run_attached(desk, run_id, tasks, fail_if_orphaned)
