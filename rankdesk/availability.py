"""Storing homes' calendars and reservations, and the queue that lets a booking in during an import.

A booking that finds `Lock.CALENDARS` taken is queued. Every reader makes the queued changes on top of the
stored calendars, so the booking counts at once, and the import's older word on its nights never frees them.
The next writer that has the lock moves the queue into the calendars.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from models import CalendarRow, QueuedNightsRow, ReservationRow
from rankdesk.calendars import NightsChange
from rankdesk.catalog.calendars import changed_calendars, load_calendars, queued_changes
from rankdesk.database.bulk import batches, copy_rows, driver, is_among
from rankdesk.database.locks import Lock, try_acquire
from rankdesk.desk import BulkWrite, Write
from rankdesk.reservations import Availability, Reservation, Reservations, after_change
from strategies.arrays import EPOCH, day_of
from strategies.calendar import PackedCalendar

RESERVATION_COLUMNS = ("home_id", "external_id", "check_in", "check_out", "is_held", "is_from_api")
DELETE_RESERVATIONS = f"""
    DELETE FROM reservations AS old
    USING unnest(%s::text[], %s::text[], %s::date[], %s::date[], %s::boolean[], %s::boolean[])
        AS gone ({", ".join(RESERVATION_COLUMNS)})
    WHERE old.home_id = gone.home_id COLLATE "C" AND old.external_id IS NOT DISTINCT FROM gone.external_id
        AND {" AND ".join(f"old.{name} = gone.{name}" for name in RESERVATION_COLUMNS[2:])}
"""


def change_nights(write: Write, changes: Sequence[NightsChange]) -> list[str]:
    """Make changes without waiting for any import, and give the homes whose calendars they altered.

    The write is discarded if it has nothing to keep.
    """
    session = write.session
    has_lock = try_acquire(session, Lock.CALENDARS)  # first, so that what is read next stays true
    before = load_availability(session, {change.home_id for change in changes})
    calendars = {home_id: one.calendar for home_id, one in before.items() if one.calendar}
    changed = changed_calendars(session, calendars, changes)
    held = _after_changes({home_id: one.reservations for home_id, one in before.items()}, changes)
    after = {
        home_id: Availability(changed.get(home_id) or calendars.get(home_id), held[home_id])
        for home_id in before
    }
    if not has_lock:  # those that alter nothing now too, since the import may say otherwise
        rows = ((write.revision, *change) for change in changes)
        copy_rows(session, QueuedNightsRow.__tablename__, ("revision", *NightsChange._fields), rows)
    elif after != before:
        _drain_queue(write, write.revision)
        store_availability(write, before, after)
    else:
        write.discard()
    return list(changed)


def availability_before(write: BulkWrite, home_ids: Collection[str]) -> dict[str, Availability]:
    """What an import replaces: these homes' availability as it stood when it took `Lock.CALENDARS`."""
    if not write.is_preview:
        _drain_queue(write, write.base_revision)
    return load_availability(write.session, home_ids, write.base_revision)


def load_availability(
    session: Session, home_ids: Collection[str], until: int | None = None
) -> dict[str, Availability]:
    """Each of these homes' availability, without changes queued after revision `until`."""
    calendars = load_calendars(session, home_ids, until)
    held = _after_changes(_stored_reservations(session, home_ids), queued_changes(session, home_ids, until))
    return {home_id: Availability(calendars.get(home_id), held[home_id]) for home_id in home_ids}


def store_availability(
    write: Write, before: Mapping[str, Availability], after: Mapping[str, Availability]
) -> None:
    """Write the difference between what is stored of some homes and what is wanted."""
    differing = {home: own.calendar for home, own in after.items() if own.calendar != before[home].calendar}
    if removed := [home_id for home_id, calendar in differing.items() if calendar is None]:
        write.session.execute(delete(CalendarRow).where(is_among(CalendarRow.home_id, removed)))
        write.change.removes_homes = True  # a process learns of a removed row only by loading everything
    if calendars := {home_id: calendar for home_id, calendar in differing.items() if calendar}:
        store_calendars(write, calendars)
    _store_reservations(
        write.session,
        *({home_id: side[home_id].reservations for home_id in after} for side in (before, after)),
    )


def store_calendars(write: Write, calendars: Mapping[str, PackedCalendar]) -> None:
    """Replace the whole calendar of each of these homes, which must be stored already."""
    replaced = delete(CalendarRow).where(is_among(CalendarRow.home_id, calendars))
    write.session.execute(replaced, execution_options={"synchronize_session": False})
    revision = write.revision
    copy_rows(
        write.session,
        CalendarRow.__tablename__,
        ("home_id", "revision", "first_night", "last_night", "blocked", "minimums"),
        (
            (home_id, revision, day_of(first), None if last is None else day_of(last), blocked, minimums)
            for home_id, (first, last, blocked, minimums) in calendars.items()
        ),
    )


def _drain_queue(write: Write, until: int) -> None:
    """Move the changes queued up to a revision into the stored calendars."""
    session, is_due = write.session, QueuedNightsRow.revision <= until
    if home_ids := session.scalars(select(QueuedNightsRow.home_id).where(is_due).distinct()).all():
        after = load_availability(session, home_ids, until)
        store_availability(write, load_availability(session, home_ids, 0), after)
        session.execute(delete(QueuedNightsRow).where(is_due))


def _after_changes(
    stored: Mapping[str, Reservations], changes: Iterable[NightsChange]
) -> dict[str, Reservations]:
    after = dict(stored)
    for change in changes:
        after[change.home_id] = after_change(after[change.home_id], change)
    return after


def _stored_reservations(session: Session, home_ids: Collection[str]) -> dict[str, Reservations]:
    row, found = ReservationRow, defaultdict(list)
    nights = row.check_in - EPOCH, row.check_out - EPOCH
    query = select(row.home_id, row.external_id, *nights, row.is_held, row.is_from_api)
    for rows in batches(session, query.where(is_among(row.home_id, home_ids))):
        for home_id, *terms in rows:
            found[home_id].append(Reservation(*terms))
    return {home_id: frozenset(found.get(home_id, ())) for home_id in home_ids}


def _store_reservations(
    session: Session, before: Mapping[str, Reservations], after: Mapping[str, Reservations]
) -> None:
    def rows(own: Mapping[str, Reservations], other: Mapping[str, Reservations]) -> list[tuple[object, ...]]:
        return [
            (home_id, key, day_of(start), day_of(stop), is_held, is_from_api)
            for home_id, some in own.items()
            for key, start, stop, is_held, is_from_api in some - other[home_id]
        ]

    if gone := rows(before, after):
        driver(session).execute(DELETE_RESERVATIONS.encode(), list(map(list, zip(*gone, strict=True))))
    if added := rows(after, before):
        copy_rows(session, ReservationRow.__tablename__, RESERVATION_COLUMNS, added)
