"""Listening for every process's changes (Postgres LISTEN), to keep this one's in-memory state current."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from rankdesk.core.errors import RankdeskError
from rankdesk.store.desk import CHANNEL, Desk, translate_database_errors

POLL_SECONDS = 0.5  # a fallback for notifications, which a connection pooler may not pass on
RETRY_SECONDS = 0.25
MAX_PAUSE_SECONDS = 0.1  # between two refreshes
SILENT_SECONDS = 5  # without an answer, after which the database counts as unavailable
GRACE_SECONDS = 5  # for each thread to end on closing

log = logging.getLogger(__name__)


class ChangeListener:
    """A context manager that calls each of `refreshes` on entry, and again after any change.

    Each has a thread of its own, so that a slow one holds up no other. One that fails is tried again.
    """

    def __init__(self, desk: Desk, *refreshes: Callable[[], object]) -> None:
        self._desk, self._refreshes = desk, refreshes
        self._closing = threading.Event()
        self._due = [threading.Event() for _ in refreshes]
        self._problem: str | None = None
        self._failing: set[threading.Event] = set()
        self._heard_at = time.monotonic()
        self.revision: int | None = None  # the database's, as last heard
        self._threads = [threading.Thread(target=self._listen_loop, name="listener", daemon=True)]
        self._threads += [
            threading.Thread(target=self._refresh_loop, args=pair, name="follower", daemon=True)
            for pair in zip(refreshes, self._due, strict=True)
        ]

    def __enter__(self) -> Self:
        for refresh in self._refreshes:
            refresh()
        self._heard_at = time.monotonic()
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._wake()
        for thread in self._threads:
            thread.join(GRACE_SECONDS)

    @property
    def problem(self) -> str | None:
        """Why the database counts as unavailable, or None while it answers."""
        if self._problem is None and time.monotonic() - self._heard_at > SILENT_SECONDS:
            return "The database is not available: it has stopped answering."
        return self._problem

    @property
    def is_failing(self) -> bool:
        """Whether something is out of date, because its last refresh failed."""
        return bool(self._failing)

    def _wake(self) -> None:
        for due in self._due:
            due.set()

    def _listen_loop(self) -> None:
        while not self._closing.is_set():
            try:
                with translate_database_errors():
                    self._listen()
            except Exception as error:
                if self._problem is None:
                    unexpected = not isinstance(error, RankdeskError)
                    log.warning("%s Searches are answered from memory.", error, exc_info=unexpected)
                self._problem, self.revision = str(error), None
                self._closing.wait(RETRY_SECONDS)

    def _listen(self) -> None:
        pooled = self._desk.engine.raw_connection()
        connection = pooled.driver_connection
        assert connection is not None
        pooled.detach()
        with connection:
            connection.autocommit = True
            connection.execute(f"LISTEN {CHANNEL}")
            while not self._closing.is_set():
                (revision,) = connection.execute("SELECT max(id) FROM changes").fetchone()
                if self._problem:
                    log.warning("The database is back.")
                self._problem, self._heard_at = None, time.monotonic()
                if revision != self.revision:
                    self.revision = revision
                    self._wake()
                list(connection.notifies(timeout=POLL_SECONDS, stop_after=1))

    def _refresh_loop(self, refresh: Callable[[], object], due: threading.Event) -> None:
        while due.wait() and not self._closing.is_set():
            due.clear()
            started_at = time.monotonic()
            try:
                refresh()
            except Exception as error:
                if due not in self._failing and not isinstance(error, RankdeskError):
                    log.exception("Catching up with the database failed, and will be tried again.")
                self._failing.add(due)
                due.set()
            else:
                self._failing.discard(due)
            # Pausing for as long as the refresh took leaves time for searches under a stream of writes.
            pause = min(time.monotonic() - started_at, MAX_PAUSE_SECONDS)
            self._closing.wait(RETRY_SECONDS if due in self._failing else pause)
