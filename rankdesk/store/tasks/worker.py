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
from rankdesk.core.logs import log_and_suppress
from rankdesk.store.desk import Desk, translate_database_errors
from rankdesk.store.tasks.lifecycle import WAITING
from rankdesk.store.tasks.queued import run_queued
from rankdesk.store.tasks.scheduler import queue_due_runs
from rankdesk.store.tasks.task import Job

POLL_SECONDS = 1
RECONNECT_SECONDS = 5
SCHEDULE_EVERY = timedelta(seconds=15)
FREQUENT_THREADS = 4
# Each worker holds this shared advisory lock on its polling connection, so the holders are the live workers.
WORKER_LOCK = int.from_bytes(b"rd:works")
# Makes Postgres close the connection of a worker that has hung. Before version 14 it has no such setting.
SET_IDLE_TIMEOUT = (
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
        self._submitted: dict[int, Future[None]] = {}

    def run(self) -> None:
        """Work until `stop`, then finish the runs under way. Reconnect if the database goes away."""
        with self._daily, self._frequent:
            while not self._stopping.is_set():
                with _suppress_errors("Looking for due jobs"), self._desk.engine.connect() as connection:
                    try:
                        self._poll(connection.execution_options(isolation_level="AUTOCOMMIT"))
                    finally:
                        connection.invalidate()  # closed rather than pooled, which frees the lock
                self._stopping.wait(RECONNECT_SECONDS)

    def stop(self) -> None:
        self._stopping.set()

    def _poll(self, connection: Connection) -> None:
        connection.execute(text(SET_IDLE_TIMEOUT))
        connection.execute(select(func.pg_advisory_lock_shared(WORKER_LOCK)))
        frequent = {job.name for job in self._jobs if job.every}
        waiting = select(TaskRunRow.id, TaskRunRow.job).filter_by(state=WAITING).order_by(TaskRunRow.id)
        scheduled_at = None
        while not self._stopping.is_set():
            now = self._clock()
            if scheduled_at is None or abs(now - scheduled_at) >= SCHEDULE_EVERY:  # a clock can be set back
                queue_due_runs(self._desk, now, self._jobs)
                scheduled_at = now
            self._submitted = {run_id: run for run_id, run in self._submitted.items() if not run.done()}
            for run_id, job in connection.execute(waiting):
                if run_id not in self._submitted:
                    pool = self._frequent if job in frequent else self._daily
                    self._submitted[run_id] = pool.submit(self._try_run, run_id)
            self._stopping.wait(POLL_SECONDS)

    def _try_run(self, run_id: int) -> None:
        """Execute a run unless another process holds its lock. One left waiting comes up at the next poll."""
        if not self._stopping.is_set():
            with _suppress_errors("Running a job"):
                run_queued(self._desk, run_id, self._jobs, wait=False)


def count_workers(session: Session) -> int:
    """Count the live workers on all machines."""
    return int(session.scalar(text(COUNT_WORKERS), {"lock": WORKER_LOCK}))


@contextmanager
def _suppress_errors(activity: str) -> Iterator[None]:
    """Log and suppress an error: one line if the database is unavailable, and a traceback for a bug."""
    with log_and_suppress(activity):
        try:
            with translate_database_errors():
                yield
        except RankdeskError as error:
            log.warning("The worker is waiting for the database. %s", error)
