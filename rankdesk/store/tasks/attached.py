"""Attached runs, which start at once in the process that asks or in its child, and need no worker.

Somebody is waiting for such a run, so it is never done again: if its process stops, it has failed.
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
from rankdesk.store.desk import Desk, database_errors
from rankdesk.store.tasks.children import start_child, when_orphaned
from rankdesk.store.tasks.lifecycle import CANCELLED, FAILED, RUNNING, execute, finish
from rankdesk.store.tasks.task import ReportProgress, Task
from strategies.base.markets import Market

LONGEST_SILENCE = timedelta(minutes=2)  # without a heartbeat, after which a run has lost its process
LOST = "Its process stopped before it was done."


@dataclass(frozen=True)
class RunStatus:
    """How an attached run is doing. `progress` is from 0 to 1, and one that stopped early has a `failure`."""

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


def status_of(run: TaskRunRow) -> RunStatus:
    """Read an attached run's status. One whose heartbeat has stopped counts as failed."""
    is_lost = run.state == RUNNING and run.silence > LONGEST_SILENCE
    state, outcome = (FAILED, LOST) if is_lost else (run.state, run.outcome)
    failure = outcome if state in (FAILED, CANCELLED) else None
    started_at = run.started_at or run.queued_at
    return RunStatus(state, run.progress, run.asked_by or "", started_at, run.heard_at, failure)


def add_attached_run(
    session: Session, task: Task, market: Market, asked_by: str, argument: str = ""
) -> TaskRunRow:
    """Store a running run. After the commit, pass its id to `run_attached` or `run_in_child`."""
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


def run_attached(desk: Desk, run_id: int, tasks: Sequence[Task], watch: ReportProgress | None = None) -> None:
    """Do an attached run in this thread, and record its end, whatever that is. Ctrl-C cancels it."""
    try:
        with database_errors(), Session(desk.engine) as session:
            if run := session.get(TaskRunRow, run_id):
                execute(desk, session, tasks, run, watch)
    except (KeyboardInterrupt, SystemExit):
        with desk.unrecorded() as session:
            finish(session, run_id, CANCELLED, "It was interrupted.")
        raise


def run_in_child(desk: Desk, run_id: int) -> None:
    """Have a child process of low priority do an attached run, and return at once."""

    def supervise() -> None:
        try:
            with start_child(desk.settings, "run-as-child", str(run_id)) as child:
                child.wait()
        finally:
            with suppress(RankdeskError), desk.unrecorded() as session:
                finish(session, run_id, FAILED, LOST)

    threading.Thread(target=supervise, name=f"run {run_id}", daemon=True).start()


def run_as_child(desk: Desk, run_id: int, tasks: Sequence[Task]) -> None:
    """The child's side of `run_in_child`. The run fails at its next report once the parent is gone."""
    orphaned = threading.Event()

    def watch(_: float) -> None:
        if orphaned.is_set():
            raise RankdeskError("Rankdesk was stopped before it was done.")

    when_orphaned(orphaned.set)
    run_attached(desk, run_id, tasks, watch)
