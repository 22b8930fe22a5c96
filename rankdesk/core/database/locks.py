"""The advisory locks that keep writers apart, and how long a writer waits for one.

Every lock lasts until its transaction ends. A writer that needs several takes them in the order of `Lock`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import IntEnum
from math import inf

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import driver_connection

# A writer with the commit lock holds up every other, so it waits only this long for a row.
ROW_WAIT_SECONDS = 1
# Applies past a deadline too, so that a write does not fail behind one that is about to commit.
MIN_WAIT_SECONDS = 0.1

_deadline: ContextVar[float] = ContextVar("deadline", default=inf)


class Lock(IntEnum):
    """The advisory lock keys. `COMMIT` orders commits and is held briefly; the others guard tables."""

    CALENDARS = int.from_bytes(b"rd:night")
    HOMES = int.from_bytes(b"rd:homes")  # with their markets, areas and photos
    PRIORITIES = int.from_bytes(b"rd:prior")
    HISTORY = int.from_bytes(b"rd:guest")  # imported searches, events and traffic; not the audit log
    COMMIT = int.from_bytes(b"rankdesk")


@contextmanager
def lock_deadline(deadline: float) -> Iterator[None]:
    """Cut every wait for a lock in this thread short at `deadline`, a reading of `time.monotonic`."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def time_left(seconds: float) -> float:
    """Return `seconds`, shortened to the time left until this thread's `lock_deadline`."""
    return min(seconds, max(_deadline.get() - time.monotonic(), MIN_WAIT_SECONDS))


def set_lock_timeout(session: Session, seconds: float) -> None:
    """Make each of the transaction's waits for a lock or a row raise `LockNotAvailable` after `seconds`."""
    seconds = time_left(seconds)
    _execute(session, f"SET LOCAL lock_timeout = {0 if seconds == inf else int(1000 * seconds)}")


def acquire(session: Session, lock: Lock, seconds: float = inf) -> None:
    """Wait for a lock, and raise `LockNotAvailable` after `seconds`. Later waits have the same limit."""
    set_lock_timeout(session, seconds)
    _execute(session, f"SELECT pg_advisory_xact_lock({lock.value})")


def acquire_commit_lock(session: Session, seconds: float, idle_seconds: float) -> None:
    """Wait up to `seconds` for the commit lock.

    Postgres ends the session, and so frees the lock, if the process is then silent for `idle_seconds`.
    """
    _execute(session, f"SET LOCAL idle_in_transaction_session_timeout = {int(1000 * idle_seconds)}")
    acquire(session, Lock.COMMIT, seconds)
    _execute(session, f"SET LOCAL lock_timeout = {1000 * ROW_WAIT_SECONDS}")


def try_acquire(session: Session, lock: Lock) -> bool:
    """Take a lock if it is free, and return whether it was."""
    return bool(session.scalar(select(func.pg_try_advisory_xact_lock(lock.value))))


def count_waiting(session: Session) -> int:
    """Count the writers, of any process, that are waiting for one of these locks."""
    query = text("""
        SELECT count(*) FROM pg_locks
        WHERE locktype = 'advisory' AND NOT granted AND classid::bigint << 32 | objid::bigint = ANY(:locks)
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    """)
    return int(session.scalar(query, {"locks": [lock.value for lock in Lock]}))


def _execute(session: Session, statements: str) -> None:
    driver_connection(session).execute(statements.encode(), prepare=False)
