"""The worker: a loop that queues what is due, and hands waiting runs to its threads."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select, text
from sqlalchemy.orm import Session

from models import TaskRunRow
from rankdesk.core.errors import RankdeskError
from rankdesk.core.logs import logging_failure
from rankdesk.store.desk import Desk, database_errors
from rankdesk.store.tasks.lifecycle import WAITING
from rankdesk.store.tasks.queued import run_queued
from rankdesk.store.tasks.scheduler import queue_due_runs
from rankdesk.store.tasks.task import Job

POLL_SECONDS = 1
RECONNECT_SECONDS = 5
SCHEDULE_EVERY = timedelta(seconds=15)
FREQUENT_THREADS = 4
# Every worker shares this lock on the connection that it polls with, so its holders are the living workers.
WORKER_LOCK = int.from_bytes(b"rd:works")
# Postgres then closes the connection of a worker that has hung. Before version 14 it has no such setting.
EXPIRE_WHEN_SILENT = (
    "SELECT set_config(name, '30s', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
)
COUNT_WORKERS = """
    SELECT count(*) FROM pg_locks
    WHERE locktype = 'advisory' AND classid::bigint << 32 | objid::bigint = :lock
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""

log = logging.getLogger(__name__)


class Worker:
    """Runs `jobs` as they fall due by `clock`, and the runs that people have queued.

    Daily jobs share one thread, so they run in the order in which they were queued. Frequent jobs have
    threads of their own, so that none waits behind a long training.
    """

    def __init__(
        self, desk: Desk, jobs: Sequence[Job], clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    ) -> None:
        self._desk, self._jobs, self._clock = desk, jobs, clock
        self._stopping = threading.Event()
        self._daily = ThreadPoolExecutor(1, "daily job")
        self._frequent = ThreadPoolExecutor(FREQUENT_THREADS, "frequent job")
        self._handed_out: dict[int, Future[None]] = {}

    def run(self) -> None:
        """Work until `stop`, then finish the runs under way. It outlasts a database that goes away."""
        with self._daily, self._frequent:
            while not self._stopping.is_set():
                with _surviving("Looking for due jobs"), self._desk.engine.connect() as connection:
                    try:
                        self._poll(connection.execution_options(isolation_level="AUTOCOMMIT"))
                    finally:
                        connection.invalidate()  # closed rather than pooled, which frees the lock
                self._stopping.wait(RECONNECT_SECONDS)

    def stop(self) -> None:
        self._stopping.set()

    def _poll(self, connection: Connection) -> None:
        connection.execute(text(EXPIRE_WHEN_SILENT))
        connection.execute(select(func.pg_advisory_lock_shared(WORKER_LOCK)))
        frequent = {job.name for job in self._jobs if job.every}
        waiting = select(TaskRunRow.id, TaskRunRow.job).filter_by(state=WAITING).order_by(TaskRunRow.id)
        scheduled_at = None
        while not self._stopping.is_set():
            now = self._clock()
            if scheduled_at is None or abs(now - scheduled_at) >= SCHEDULE_EVERY:  # a clock can be set back
                queue_due_runs(self._desk, now, self._jobs)
                scheduled_at = now
            self._handed_out = {run_id: run for run_id, run in self._handed_out.items() if not run.done()}
            for run_id, job in connection.execute(waiting):
                if run_id not in self._handed_out:
                    threads = self._frequent if job in frequent else self._daily
                    self._handed_out[run_id] = threads.submit(self._take, run_id)
            self._stopping.wait(POLL_SECONDS)

    def _take(self, run_id: int) -> None:
        """Do a run unless another process has it. One that is still waiting comes up at the next poll."""
        if not self._stopping.is_set():
            with _surviving("Running a job"):
                run_queued(self._desk, run_id, self._jobs, wait=False)


def count_workers(session: Session) -> int:
    """The number of living workers, on any machine."""
    return int(session.scalar(text(COUNT_WORKERS), {"lock": WORKER_LOCK}))


@contextmanager
def _surviving(doing: str) -> Iterator[None]:
    """Log an error and go on: one line for a database that is away, and a traceback for a bug."""
    with logging_failure(doing):
        try:
            with database_errors():
                yield
        except RankdeskError as error:
            log.warning("The worker is waiting for the database. %s", error)
