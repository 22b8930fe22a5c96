"""`Desk`, the handle on an open database: read sessions, audited writes and the in-memory snapshot.

An audited write adds a row to `changes`, the audit log, in its own transaction. That row's id is the write's
revision. The commit lock makes writes commit in order of revision.
"""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

import psycopg
from sqlalchemy import Engine, exc, func, select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock, acquire, acquire_commit_lock, try_acquire
from rankdesk.core.database.revisions import advance_revisions_to, claim_revision, latest_revision
from rankdesk.core.database.statistics import analyze_grown_tables
from rankdesk.core.errors import BusyError, RankdeskError, UnavailableError
from rankdesk.core.reasons import validate_reason
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.loading import catch_up
from rankdesk.store.catalog.snapshot import Snapshot

T = TypeVar("T")

WAIT_SECONDS = 30
# How long a process that has the commit lock may be silent, as when it is suspended.
IDLE_SECONDS, BULK_IDLE_SECONDS = 60, 5
# A bulk write of `MANY_ROWS` or more reserves its revision `HEADROOM` numbers ahead, so that as many other
# changes can commit while it stores its rows.
MANY_ROWS = HEADROOM = 10_000
SPARE_HEADROOM = 100
# The subject lock that each action needs. Any other action never waits for a bulk write.
LOCK_BY_ACTION = {"priority": Lock.PRIORITIES} | dict.fromkeys(
    ("home", "homes", "market", "areas", "repost", "demo"), Lock.HOMES
)
CHANNEL = "rankdesk_changes"
UNAVAILABLE_ERRORS = (
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,  # a standby, or a hosted database that has filled its disk
    psycopg.errors.InternalError_,  # such as a quota that is reached
)


@dataclass
class Write:
    """An open transaction and its audit log row. Stamp each row that is written with `revision`."""

    session: Session
    change: ChangeRow
    discarded: bool = False

    @property
    def revision(self) -> int:
        return self.change.id

    def discard(self) -> None:
        """Roll back instead of committing, as for a preview or a write that turned out to change nothing."""
        self.discarded = True


class _RetryBulkWriteError(Exception):
    """A bulk write must run again, usually because other changes have used up its headroom.

    `needed` is the headroom that would have been enough.
    """

    def __init__(self, needed: int) -> None:
        self.needed = needed


@dataclass
class BulkWrite(Write):
    """A write that takes the commit lock only at its end, or a preview of one, which must write nothing.

    `base_revision` is the last change before it got its subject locks. `details` gathers what the work wants
    stored in the change's details.
    """

    base_revision: int = 0
    is_preview: bool = False
    wait_seconds: float = WAIT_SECONDS
    headroom: int = 0
    details: dict[str, Any] = field(default_factory=dict)
    _has_commit_lock: bool = False

    @property
    def revision(self) -> int:
        """The change's number, which is reserved when it is first asked for. A preview's is 0.

        Ask before any home is updated, since the trigger on `homes` files old values under the latest change.
        """
        if self.is_preview:
            return 0
        if self.change not in self.session:
            _insert_change(self.session, self.change, 0 if self._has_commit_lock else self.headroom)
        return self.change.id

    def expect_rows(self, rows: int) -> None:
        """Declare how many rows will be stored, before stamping any, so that a large write gets headroom."""
        if rows >= MANY_ROWS:
            self.headroom = max(self.headroom, HEADROOM)

    def start_over(self) -> NoReturn:
        """Roll the work back and run it again, because another change has invalidated what it read."""
        raise _RetryBulkWriteError(self.headroom)

    def take_commit_lock(self) -> None:
        """Take the commit lock. Every other writer waits from here on, so nothing slow may follow."""
        if self._has_commit_lock:
            return
        self.session.flush()
        analyze_grown_tables(self.session)
        acquire_commit_lock(self.session, self.wait_seconds, BULK_IDLE_SECONDS)
        self._has_commit_lock = True
        revision, latest = self.revision, latest_revision(self.session)
        if latest > revision:
            raise _RetryBulkWriteError(self.headroom + latest - revision)
        advance_revisions_to(self.session, revision)
        self.change.at = func.clock_timestamp()


class Desk:
    """An open database with its settings, through which every service reads and writes. Thread-safe."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine = engine
        self.settings = settings
        self._snapshot = Snapshot()
        self._snapshot_lock = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Yield a session that sees one state of the database throughout (REPEATABLE READ)."""
        with translate_database_errors(), Session(self.engine) as session:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def write(
        self, actor: Actor, action: str, summary: str = "", reason: str | None = None
    ) -> Iterator[Write]:
        """Yield a short, audited transaction, which commits on exit unless it is discarded.

        It holds the commit lock throughout, so use `bulk_write` for anything long. What it reads of its own
        subject stays true until it commits. It raises `BusyError` rather than wait long.
        """
        actor.require_write(action)
        reason = validate_reason(reason)
        with translate_database_errors(), Session(self.engine, expire_on_commit=False) as session:
            if action in LOCK_BY_ACTION:
                acquire(session, LOCK_BY_ACTION[action], WAIT_SECONDS)
            acquire_commit_lock(session, WAIT_SECONDS, IDLE_SECONDS)
            write = begin_change(session, actor, action, summary, reason)
            yield write
            if not write.discarded:
                session.commit()

    def bulk_write(
        self,
        actor: Actor,
        action: str,
        work: Callable[[BulkWrite], T],
        reason: str | None = None,
        *,
        locks: Collection[Lock] = (),
        wait_seconds: float = WAIT_SECONDS,
        on_wait: Callable[[], None] = lambda: None,
    ) -> T:
        """Run `work` as one audited transaction of any size, which blocks only writers of its subjects.

        The subjects are `locks`, or else the action's. `on_wait` is called before waiting for one. If more
        changes commit meanwhile than the write left headroom for, what `work` wrote is rolled back and it is
        called again, so it must have no other side effect.
        """
        actor.require_write(action)
        reason = validate_reason(reason)
        with translate_database_errors(), Session(self.engine, expire_on_commit=False) as session:
            for lock in Lock:
                if lock in (locks or [LOCK_BY_ACTION[action]]):
                    if not try_acquire(session, lock):
                        on_wait()
                    acquire(session, lock, wait_seconds)
            base_revision, headroom = latest_revision(session), 0
            while True:
                attempt = session.begin_nested()
                change = _new_change(actor, action, "", reason)
                write = BulkWrite(
                    session, change, base_revision=base_revision, wait_seconds=wait_seconds, headroom=headroom
                )
                try:
                    result = work(write)
                    if not write.discarded:
                        write.take_commit_lock()
                        session.commit()
                    return result
                except _RetryBulkWriteError as retry:
                    attempt.rollback()
                    headroom = 2 * retry.needed + SPARE_HEADROOM

    def preview(self, actor: Actor, action: str, work: Callable[[BulkWrite], T]) -> T:
        """Dry-run a bulk write's work on one state of the database, with no lock, and roll it back."""
        actor.require_write(action)
        with self.read() as session:
            change = _new_change(actor, action, "", None)
            return work(BulkWrite(session, change, base_revision=latest_revision(session), is_preview=True))

    @contextmanager
    def unaudited_transaction(self) -> Iterator[Session]:
        """Yield a transaction for bookkeeping, such as sign-ins: it makes no revision and takes no lock."""
        with translate_database_errors(), Session(self.engine) as session, session.begin():
            yield session

    def snapshot(self) -> Snapshot:
        """Return the catalog and strategies, first loading any changes committed since the last call."""
        with self._snapshot_lock, self.read() as session:
            self._snapshot = catch_up(session, self._snapshot)
            return self._snapshot


def wait_for_commit_lock(session: Session) -> None:
    """Wait for the commit lock for as long as it takes, as a job or a migration can."""
    acquire(session, Lock.COMMIT)


def begin_change(
    session: Session, actor: Actor, action: str, summary: str, reason: str | None = None
) -> Write:
    """Add an audit log row, in a transaction that already has the commit lock."""
    change = _new_change(actor, action, summary, reason)
    _insert_change(session, change)
    return Write(session, change)


@contextmanager
def nested_change(write: Write, actor: Actor, action: str, reason: str | None = None) -> Iterator[Write]:
    """Yield a second audited change, which commits with `write` or not at all. It can be discarded alone."""
    actor.require_write(action)
    with write.session.begin_nested() as savepoint:
        nested = begin_change(write.session, actor, action, "", validate_reason(reason))
        yield nested
        if nested.discarded:
            savepoint.rollback()


def _new_change(actor: Actor, action: str, summary: str, reason: str | None) -> ChangeRow:
    return ChangeRow(actor=actor.name, action=action, summary=summary, reason=reason, removes_homes=False)


def _insert_change(session: Session, change: ChangeRow, headroom: int = 0) -> None:
    change.id = claim_revision(session, headroom)
    session.add(change)
    session.flush()
    session.execute(select(func.pg_notify(CHANNEL, "")))  # Postgres holds it back until the commit


@contextmanager
def translate_database_errors() -> Iterator[None]:
    """Turn a database that is unreachable, full, busy or refusing a value into a one-line `RankdeskError`."""
    try:
        yield
    except exc.TimeoutError:
        raise UnavailableError("The database is not available: every connection is in use.") from None
    except UnicodeEncodeError as error:  # from psycopg, for a command's argument that is not UTF-8
        raise RankdeskError(f"{error.object[:60]!a} is not valid text.") from None
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        line = str(cause).strip().partition("\n")[0]
        if isinstance(cause, psycopg.errors.DiskFull):
            raise UnavailableError(f"The database is not available: its disk is full ({line}).") from None
        if isinstance(cause, psycopg.errors.LockNotAvailable):
            raise BusyError from None
        if isinstance(cause, UNAVAILABLE_ERRORS):
            raise UnavailableError(f"The database is not available: {line}") from None
        if isinstance(cause, psycopg.DataError):
            raise RankdeskError(f"The database refused a value: {line}") from None
        raise
