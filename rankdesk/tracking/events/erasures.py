"""Delete a member's searches and events from the log, and keep them from being written again.

An erasure leaves tombstones in the table `erasures`: one for the member, and one for each deleted search,
event and booking, since a retried event need name neither its member nor its time.

Writers of the log never wait for an erasure. Each takes the advisory lock `WRITERS_LOCK`, shared, and then
reads the tombstones. An erasure commits its tombstone, waits for whoever holds that lock just then, and then
deletes. So either the writer sees the tombstone, or the erasure sees the writer's rows.
"""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.database.locks import time_left
from rankdesk.core.errors import BusyError
from rankdesk.store.desk import WAIT_SECONDS, Desk
from rankdesk.tracking.impressions import delete_pages

WRITERS_LOCK = int.from_bytes(b"log")
POLL_SECONDS = 0.005
# A batch of events commits well within this, and a suspended import must not stop the log.
STRAGGLER_SECONDS = 2


def _digest(id_sql: str, kind: str | None = None) -> str:
    """SQL for a tombstone's key: the SHA-256 of an id.

    Every id but a member's is prefixed with its kind and a NUL, which no id contains.
    """
    prefix = f"'{kind}'::bytea || decode('00', 'hex') || " if kind else ""
    return f"sha256({prefix}convert_to({id_sql}, 'UTF8'))"


def _erased_at(id_sql: str, kind: str | None = None, when: str = "true") -> str:
    """SQL for the time of an id's tombstone, which is null unless it has one that meets `when`."""
    return f"(SELECT erased_at FROM erasures WHERE digest = {_digest(id_sql, kind)} AND ({when}))"


# A sender's clock may run ahead, but an event has happened by the time it arrives.
IS_EARLIER = "least(occurred_at, received_at) <= erased_at"
# This and `MEMBER_ROWS` give rows to delete: their table, their id and the time of their erasure.
ALREADY_ERASED = f"""
    SELECT * FROM (
        SELECT 'searches', id, coalesce(
            {_erased_at("member_id", when="searched_at <= erased_at")}, {_erased_at("id", "search")}
        ) AS erased_at FROM searches WHERE {{searches}}
        UNION ALL
        SELECT 'events', id, coalesce(
            {_erased_at("member_id", when=IS_EARLIER)}, {_erased_at("id", "event")},
            {_erased_at("search_id", "search", f"member_id IS NULL AND {IS_EARLIER}")},
            {_erased_at("booking_id", "booking", f"type = 'booking' OR {IS_EARLIER}")}
        ) FROM events WHERE {{events}}
        OFFSET 0
    ) AS checked WHERE erased_at IS NOT NULL AND EXISTS (SELECT FROM erasures)
"""
MEMBER_ROWS = """
    SELECT 'searches', id, now() FROM searches WHERE member_id = %(member)s
    UNION ALL SELECT 'events', id, now() FROM events WHERE member_id = %(member)s
"""
DELETE = f"""
    WITH found AS (
        SELECT * FROM unnest(%s::text[], %s::text[], %s::timestamptz[]) AS found (kind, id, erased_at)
    ), searched AS (
        SELECT searches.id, erased_at FROM found JOIN searches USING (id) WHERE kind = 'searches'
        FOR UPDATE OF searches {{locked}}
    ), own AS (
        SELECT events.id, booking_id, erased_at FROM found JOIN events USING (id) WHERE kind = 'events'
        UNION SELECT events.id, booking_id, erased_at FROM found JOIN events ON search_id = found.id
        WHERE kind = 'searches' AND member_id IS NULL AND {IS_EARLIER}
    ), done AS (
        SELECT events.id, booking_id, erased_at FROM events JOIN (
            SELECT id, erased_at FROM own
            UNION SELECT events.id, erased_at FROM events JOIN own USING (booking_id) WHERE {IS_EARLIER}
        ) AS paired USING (id)
        FOR UPDATE OF events {{locked}}
    ),
    no_searches AS (DELETE FROM searches WHERE id IN (SELECT id FROM searched)),
    no_pages AS ({delete_pages("SELECT id FROM searched")}),
    no_events AS (DELETE FROM events WHERE id IN (SELECT id FROM done)),
    tombstones AS (
        INSERT INTO erasures (digest, erased_at)
        SELECT {_digest("id", "search")}, erased_at FROM searched
        UNION SELECT {_digest("id", "event")}, erased_at FROM done
        UNION SELECT {_digest("booking_id", "booking")}, erased_at FROM done WHERE booking_id IS NOT NULL
        ORDER BY 1 ON CONFLICT DO NOTHING
    )
    SELECT ARRAY(SELECT id FROM searched), ARRAY(SELECT DISTINCT id FROM done),
        ARRAY(SELECT DISTINCT booking_id FROM done WHERE booking_id IS NOT NULL)
"""
ADD_TOMBSTONES = """
    INSERT INTO erasures (digest, erased_at) {}
    ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at
    WHERE erasures.erased_at < excluded.erased_at
"""
WRITERS = f"""
    SELECT virtualtransaction FROM pg_locks
    WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, {WRITERS_LOCK}, 1)
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


@dataclass(frozen=True)
class Deleted:
    """The ids of what was deleted for belonging to an erased member."""

    search_ids: Sequence[str] = ()
    event_ids: Sequence[str] = ()
    booking_ids: Sequence[str] = ()


def add_tombstone(desk: Desk, member_id: str) -> None:
    """Commit a member's tombstone, and wait for the writers that may not have seen it.

    Raise BusyError if they take too long. Once it returns, only `delete_member` is left to do.
    """
    with desk.unaudited_transaction() as session:
        driver_connection(session).execute(
            ADD_TOMBSTONES.format(f"VALUES ({_digest('%s')}, now())"), [member_id]
        )
    if not _wait_for_writers(desk, WAIT_SECONDS):
        raise BusyError


def delete_member(session: Session, member_id: str) -> Deleted:
    """Delete all that is stored of a member. Call `drop_stragglers` after the commit."""
    return _delete(
        session, driver_connection(session).execute(MEMBER_ROWS, {"member": member_id}), skip_locked=False
    )


def drop_erased(
    session: Session,
    *,
    searches: str = "false",
    events: str = "false",
    parameters: Mapping[str, Any] | None = None,
    is_preview: bool = False,
) -> Deleted:
    """Delete what erased members did before their erasure, among the rows that a transaction has written.

    Every transaction that writes the log calls this after its last such write, at read committed. `searches`
    and `events` are SQL conditions on those tables that cover its rows, with psycopg's `parameters`. It holds
    up no other writer, but an erasure waits from here until the transaction ends. It does not wait for a
    preview, which works on copies of the tables.
    """
    connection = driver_connection(session)
    if not is_preview:
        connection.execute("SELECT pg_advisory_xact_lock_shared(%s)", [WRITERS_LOCK])
    found = connection.execute(ALREADY_ERASED.format(searches=searches, events=events), parameters)
    # A row that another transaction has locked is not this one's, and is being erased by that one.
    return _delete(session, found, skip_locked=True)


def drop_stragglers(desk: Desk, deleted: Deleted) -> None:
    """Delete the events of erased searches and bookings that came while their tombstones were uncommitted."""
    if deleted.search_ids or deleted.booking_ids:
        _wait_for_writers(desk, STRAGGLER_SECONDS)
        with desk.unaudited_transaction() as session:
            drop_erased(
                session,
                events="search_id = ANY(%(searches)s) OR booking_id = ANY(%(bookings)s)",
                parameters={"searches": list(deleted.search_ids), "bookings": list(deleted.booking_ids)},
            )


def load_tombstones(session: Session) -> dict[bytes, datetime]:
    """Return every tombstone's time, by its digest."""
    return dict(driver_connection(session).execute("SELECT digest, erased_at FROM erasures").fetchall())


def reapply_tombstones(session: Session, tombstones: Mapping[bytes, datetime]) -> None:
    """Add tombstones from `load_tombstones` to a restored database, and apply them and its own to its log."""
    statement = ADD_TOMBSTONES.format("SELECT * FROM unnest(%s::bytea[], %s::timestamptz[])")
    driver_connection(session).execute(statement, [list(tombstones), list(tombstones.values())])
    driver_connection(session).execute("ANALYZE erasures")
    # An event that names no member goes with its search, where that is stored.
    events = "member_id IS NOT NULL OR NOT EXISTS (SELECT FROM searches WHERE id = search_id)"
    drop_erased(session, searches="member_id IS NOT NULL", events=events)


def _delete(session: Session, found: Iterable[tuple[Any, ...]], *, skip_locked: bool) -> Deleted:
    """Delete some rows of the log with what belongs to them, and leave their tombstones."""
    if not (columns := [list(column) for column in zip(*found, strict=True)]):
        return Deleted()
    statement = DELETE.format(locked="SKIP LOCKED" if skip_locked else "")
    [ids] = driver_connection(session).execute(statement, columns, prepare=False)
    return Deleted(*ids)


def _wait_for_writers(desk: Desk, seconds: float) -> bool:
    """Wait for the transactions that have read the tombstones by now, and say whether all ended in time.

    It polls, because later writers would queue behind a request for the lock.
    """
    deadline = time.monotonic() + time_left(seconds)
    with desk.unaudited_transaction() as session:
        writers = set(driver_connection(session).execute(WRITERS))
        while writers and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            writers &= set(driver_connection(session).execute(WRITERS))
    return not writers
