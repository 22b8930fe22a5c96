"""An open Rankdesk: the way to read, to write, and to get the catalog."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg
from sqlalchemy import Engine, exc, func, select
from sqlalchemy.orm import Session

from models import ChangeRow
from rankdesk.actors import Actor
from rankdesk.catalog.loading import catch_up
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.errors import RankdeskError, UnavailableError
from rankdesk.reasons import checked_reason
from rankdesk.settings import Settings

WRITE_LOCK = int.from_bytes(b"rankdesk")
CHANNEL = "rankdesk_changes"
UNAVAILABLE = (
    psycopg.OperationalError,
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

        Writers take turns, so what a writer reads stays true until it commits, and revisions commit in order.
        """
        actor.require_write(action)
        reason = checked_reason(reason)
        with database_errors(), Session(self.engine, expire_on_commit=False) as session:
            take_turn(session)
            write = begin_change(session, actor, action, summary, reason)
            yield write
            if not write.discarded:
                session.commit()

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
    session.execute(select(func.pg_advisory_xact_lock(WRITE_LOCK)))


def begin_change(
    session: Session, actor: Actor, action: str, summary: str, reason: str | None = None
) -> Write:
    change = ChangeRow(actor=actor.name, action=action, summary=summary, reason=reason)
    session.add(change)
    session.flush()
    session.execute(select(func.pg_notify(CHANNEL, "")))  # Postgres holds it back until the commit
    return Write(session, change)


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
        if isinstance(cause, UNAVAILABLE):
            raise UnavailableError(f"The database is not available: {line}") from None
        if isinstance(cause, psycopg.DataError):
            raise RankdeskError(f"The database refused a value: {line}") from None
        raise
