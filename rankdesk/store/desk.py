"""An open Rankdesk: the way to read, to write, and to get the catalog."""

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
from rankdesk.core.database.locks import Lock, acquire, acquire_briefly, try_acquire
from rankdesk.core.database.revisions import claim_revision, latest_revision, skip_to
from rankdesk.core.database.statistics import analyze_grown_tables
from rankdesk.core.errors import BusyError, RankdeskError, UnavailableError
from rankdesk.core.reasons import checked_reason
from rankdesk.core.settings import Settings
from rankdesk.store.catalog.loading import catch_up
from rankdesk.store.catalog.snapshot import Snapshot

T = TypeVar("T")

WAIT_SECONDS = 30
# How long a process that has the commit lock may be silent, as when it is suspended.
IDLE_SECONDS, BULK_IDLE_SECONDS = 60, 5
# From this many rows on, a bulk write leaves room for so many other changes while it stores them.
MANY_ROWS = HEADROOM = 10_000
SPARE_HEADROOM = 100
# The subject that each kind of change must have to itself. Any other kind waits for no bulk write.
LOCK_OF = {"priority": Lock.PRIORITIES} | dict.fromkeys(
    ("home", "homes", "market", "areas", "repost", "demo"), Lock.HOMES
)
CHANNEL = "rankdesk_changes"
UNAVAILABLE = (
    psycopg.OperationalError,
    psycopg.errors.IdleInTransactionSessionTimeout,
    psycopg.errors.InsufficientPrivilege,
    psycopg.errors.ReadOnlySqlTransaction,  # a standby, or a hosted database that has filled its disk
    psycopg.errors.InternalError_,  # such as a quota that is reached
)


@dataclass
class Write:
    """One transaction and its record. Stamp each row that is written with `revision`."""

    session: Session
    change: ChangeRow
    discarded: bool = False

    @property
    def revision(self) -> int:
        return self.change.id

    def discard(self) -> None:
        """Keep nothing, as for a preview or a write that turned out to change nothing."""
        self.discarded = True


class _OvertakenError(Exception):
    """Other changes have used up a bulk write's headroom. `needed` is how much would have been enough."""

    def __init__(self, needed: int) -> None:
        self.needed = needed


@dataclass
class BulkWrite(Write):
    """A write that takes the commit lock only at its end, or a preview of one, which must write nothing.

    `base_revision` is the last change before it had its subjects to itself. `details` gathers what the
    work wants kept in the change's details.
    """

    base_revision: int = 0
    is_preview: bool = False
    wait_seconds: float = WAIT_SECONDS
    headroom: int = 0
    details: dict[str, Any] = field(default_factory=dict)
    _has_turn: bool = False

    @property
    def revision(self) -> int:
        """The change's number, which is reserved when it is first asked for. A preview's is 0.

        Ask before any home is updated, since the trigger on `homes` files old values under the latest change.
        """
        if self.is_preview:
            return 0
        if self.change not in self.session:
            _record(self.session, self.change, 0 if self._has_turn else self.headroom)
        return self.change.id

    def expect(self, rows: int) -> None:
        """Say how many rows will be stored, before any is stamped, so that a large write gets headroom."""
        if rows >= MANY_ROWS:
            self.headroom = max(self.headroom, HEADROOM)

    def start_over(self) -> NoReturn:
        """Roll the work back and have it done again, because another change has undermined it."""
        raise _OvertakenError(self.headroom)

    def take_turn(self) -> None:
        """Take the commit lock. Every other writer waits from here on, so nothing slow may follow."""
        if self._has_turn:
            return
        self.session.flush()
        analyze_grown_tables(self.session)
        acquire_briefly(self.session, self.wait_seconds, BULK_IDLE_SECONDS)
        self._has_turn = True
        revision, latest = self.revision, latest_revision(self.session)
        if latest > revision:
            raise _OvertakenError(self.headroom + latest - revision)
        skip_to(self.session, revision)
        self.change.at = func.clock_timestamp()


class Desk:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine = engine
        self.settings = settings
        self._snapshot = Snapshot()
        self._catching_up = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that sees one state of the database throughout."""
        with database_errors(), Session(self.engine) as session:
            session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def write(
        self, actor: Actor, action: str, summary: str = "", reason: str | None = None
    ) -> Iterator[Write]:
        """One all-or-nothing change, recorded in its own transaction.

        It holds the commit lock throughout, so it has to be short; `bulk_write` is for the others. What it
        reads of its own subject stays true until it commits. It raises `BusyError` rather than wait long.
        """
        actor.require_write(action)
        reason = checked_reason(reason)
        with database_errors(), Session(self.engine, expire_on_commit=False) as session:
            if action in LOCK_OF:
                acquire(session, LOCK_OF[action], WAIT_SECONDS)
            acquire_briefly(session, WAIT_SECONDS, IDLE_SECONDS)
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
        """One all-or-nothing change of any size, which holds up only the writers of its own subjects.

        Those are `locks`, or else the action's. If more changes commit meanwhile than it left room for, what
        `work` wrote is rolled back and it is called again, so it must have no other effect.
        """
        actor.require_write(action)
        reason = checked_reason(reason)
        with database_errors(), Session(self.engine, expire_on_commit=False) as session:
            for lock in Lock:
                if lock in (locks or [LOCK_OF[action]]):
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
                        write.take_turn()
                        session.commit()
                    return result
                except _OvertakenError as overtaken:
                    attempt.rollback()
                    headroom = 2 * overtaken.needed + SPARE_HEADROOM

    def preview(self, actor: Actor, action: str, work: Callable[[BulkWrite], T]) -> T:
        """Run a bulk write's work on one state of the database, with no lock, and keep nothing."""
        actor.require_write(action)
        with self.read() as session:
            change = _new_change(actor, action, "", None)
            return work(BulkWrite(session, change, base_revision=latest_revision(session), is_preview=True))

    @contextmanager
    def unrecorded(self) -> Iterator[Session]:
        """A transaction for bookkeeping, such as sign-ins: it makes no revision and waits for no writer."""
        with database_errors(), Session(self.engine) as session, session.begin():
            yield session

    def snapshot(self) -> Snapshot:
        """The catalog and strategies, with every committed change in them."""
        with self._catching_up, self.read() as session:
            self._snapshot = catch_up(session, self._snapshot)
            return self._snapshot


def take_turn(session: Session) -> None:
    """Wait for the commit lock for as long as it takes, as a job or a migration can."""
    acquire(session, Lock.COMMIT)


def begin_change(
    session: Session, actor: Actor, action: str, summary: str, reason: str | None = None
) -> Write:
    """Record a change in a transaction that has the commit lock."""
    change = _new_change(actor, action, summary, reason)
    _record(session, change)
    return Write(session, change)


@contextmanager
def further_change(write: Write, actor: Actor, action: str, reason: str | None = None) -> Iterator[Write]:
    """A second change, which is committed with `write` or not at all. It can be discarded by itself."""
    actor.require_write(action)
    with write.session.begin_nested() as savepoint:
        further = begin_change(write.session, actor, action, "", checked_reason(reason))
        yield further
        if further.discarded:
            savepoint.rollback()


def _new_change(actor: Actor, action: str, summary: str, reason: str | None) -> ChangeRow:
    return ChangeRow(actor=actor.name, action=action, summary=summary, reason=reason, removes_homes=False)


def _record(session: Session, change: ChangeRow, headroom: int = 0) -> None:
    change.id = claim_revision(session, headroom)
    session.add(change)
    session.flush()
    session.execute(select(func.pg_notify(CHANNEL, "")))  # Postgres holds it back until the commit


@contextmanager
def database_errors() -> Iterator[None]:
    """Report a database that is away, full or closed to us, or text it cannot hold, in one line."""
    try:
        yield
    except exc.TimeoutError:
        raise UnavailableError("The database is not available: every connection is in use.") from None
    except UnicodeEncodeError as error:  # as a command's argument can be, and psycopg finds
        raise RankdeskError(f"{error.object[:60]!a} is not valid text.") from None
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        line = str(cause).strip().partition("\n")[0]
        if isinstance(cause, psycopg.errors.DiskFull):
            raise UnavailableError(f"The database is not available: its disk is full ({line}).") from None
        if isinstance(cause, psycopg.errors.LockNotAvailable):
            raise BusyError from None
        if isinstance(cause, UNAVAILABLE):
            raise UnavailableError(f"The database is not available: {line}") from None
        if isinstance(cause, psycopg.DataError):
            raise RankdeskError(f"The database refused a value: {line}") from None
        raise
