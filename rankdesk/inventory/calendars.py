"""Store homes' calendars and reservations, with a queue that lets bookings in while an import runs.

Every change through the API is logged in `queued_nights`. One that finds `Lock.CALENDARS` taken stays pending
there, and every reader applies it on top of the stored calendar, so it counts at once. An import ends by
replaying all changes since its start, so that its older data never frees a night that was booked meanwhile.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import delete, func, select, true, update
from sqlalchemy.orm import Session

from models import CalendarRow, HomeRow, MarketRow, QueuedNightsRow, ReservationRow
from rankdesk.core.database.bulk import copy_rows, driver_connection, fetch_in_batches, is_among
from rankdesk.core.database.locks import Lock, try_acquire
from rankdesk.inventory.reservations import Availability, Reservation, Reservations, reservations_after
from rankdesk.store.catalog.calendars import load_calendars, queued_changes
from rankdesk.store.desk import BulkWrite, Write
from rankdesk.store.packed_calendars import NightsChange, apply_changes, nights_of, restrictions_of
from strategies.base.arrays import EPOCH, day_of
from strategies.index.calendar import NO_CALENDAR, PackedCalendar

RESERVATION_COLUMNS = ("home_id", "external_id", "check_in", "check_out", "is_held", "is_from_api")
DELETE_RESERVATIONS = f"""
    DELETE FROM reservations AS old
    USING unnest(%s::text[], %s::text[], %s::date[], %s::date[], %s::boolean[], %s::boolean[])
        AS gone ({", ".join(RESERVATION_COLUMNS)})
    WHERE old.home_id = gone.home_id COLLATE "C" AND old.external_id IS NOT DISTINCT FROM gone.external_id
        AND {" AND ".join(f"old.{name} = gone.{name}" for name in RESERVATION_COLUMNS[2:])}
"""


def change_nights(write: Write, changes: Sequence[NightsChange]) -> list[str]:
    """Apply the API's changes without waiting for any import. Return the homes whose calendars changed.

    The write is discarded if there is nothing to store.
    """
    session = write.session
    has_lock = try_acquire(session, Lock.CALENDARS)  # before reading, so that what is read stays current
    home_ids = {change.home_id for change in changes}
    before = load_availability(session, home_ids)
    calendars = {home_id: stored.calendar for home_id, stored in before.items() if stored.calendar}
    if lacking := {home_id for home_id in home_ids if not nights_of(calendars.get(home_id))}:
        needing = select(HomeRow.id).join(MarketRow).filter_by(needs_calendar=True)
        unbookable = set(session.scalars(needing.where(is_among(HomeRow.id, lacking))))
        changes = [change._replace(needs_calendar=change.home_id in unbookable) for change in changes]
    altered = apply_changes(calendars, changes)
    reservations = _after_changes(_reservations_of(before), changes)
    after = {
        home: Availability(altered.get(home) or calendars.get(home), reservations[home]) for home in home_ids
    }
    # During an import, even a change with no effect is queued, since the file may say otherwise.
    if has_lock and after == before:
        write.discard()
        return []
    if has_lock:
        _drain_queue(write, write.revision, home_ids)
        store_availability(write, before, after)
    rows = ((write.revision, not has_lock, *change) for change in changes)
    copy_rows(session, QueuedNightsRow.__tablename__, ("revision", "is_pending", *NightsChange._fields), rows)
    return [
        home_id
        for home_id, calendar in altered.items()
        if restrictions_of(calendar) != restrictions_of(calendars.get(home_id))
    ]


def replay_changes(write: BulkWrite, since: int) -> None:
    """Replay the API's changes after revision `since`, and any pending ones, on top of an import."""
    later = update(QueuedNightsRow).where(QueuedNightsRow.revision > since).values(is_pending=True)
    write.session.connection().execute(later)
    # Up to the last one queued so far. The import's own revision lies ahead, past bookings yet to come.
    _drain_queue(write, write.session.scalar(select(func.max(QueuedNightsRow.revision))) or 0)


def delete_applied_changes(session: Session, revision: int) -> None:
    """Delete the queue's applied changes up to a revision, which no import can still need."""
    row = QueuedNightsRow
    session.connection().execute(delete(row).where(row.revision <= revision, ~row.is_pending))


def availability_before(write: BulkWrite, home_ids: Collection[str]) -> dict[str, Availability]:
    """Return what an import replaces: these homes' availability when it took `Lock.CALENDARS`."""
    if not write.is_preview:
        _drain_queue(write, write.base_revision)
    return load_availability(write.session, home_ids, write.base_revision)


def load_availability(
    session: Session, home_ids: Collection[str], until: int | None = None
) -> dict[str, Availability]:
    """Load these homes' availability with their pending changes, except those after revision `until`."""
    calendars = load_calendars(session, home_ids, until)
    reservations = _after_changes(
        _stored_reservations(session, home_ids), queued_changes(session, home_ids, until)
    )
    return {home_id: Availability(calendars.get(home_id), reservations[home_id]) for home_id in home_ids}


def store_availability(
    write: Write, before: Mapping[str, Availability], after: Mapping[str, Availability]
) -> None:
    """Write the difference between some homes' stored availability, `before`, and `after`."""
    differing = {home: new.calendar for home, new in after.items() if new.calendar != before[home].calendar}
    if removed := [home_id for home_id, calendar in differing.items() if calendar is None]:
        write.session.execute(delete(CalendarRow).where(is_among(CalendarRow.home_id, removed)))
        write.change.removes_homes = True  # a process learns of a removed row only by loading everything
    if calendars := {home_id: calendar for home_id, calendar in differing.items() if calendar}:
        store_calendars(write, calendars)
    _store_reservations(write.session, _reservations_of(before), _reservations_of(after))


def store_calendars(write: Write, calendars: Mapping[str, PackedCalendar]) -> None:
    """Replace the whole calendar of each of these homes, which must be stored already."""
    replaced = delete(CalendarRow).where(is_among(CalendarRow.home_id, calendars))
    write.session.execute(replaced, execution_options={"synchronize_session": False})
    revision = write.revision
    copy_rows(
        write.session,
        CalendarRow.__tablename__,
        ("home_id", "revision", *PackedCalendar._fields),
        (
            (
                home_id,
                revision,
                None if first == NO_CALENDAR else day_of(first),
                None if last is None else day_of(last),
                *packed,
            )
            for home_id, (first, last, *packed) in calendars.items()
        ),
    )


def _drain_queue(write: Write, until: int, only: Collection[str] | None = None) -> None:
    """Move the pending changes up to a revision into the stored calendars, for all homes or `only` some."""
    session, row = write.session, QueuedNightsRow
    is_due = [row.is_pending, row.revision <= until, true() if only is None else is_among(row.home_id, only)]
    if home_ids := session.scalars(select(row.home_id).where(*is_due).distinct()).all():
        stored, after = _stored_reservations(session, home_ids), load_availability(session, home_ids, until)
        # Also where the changes cancel out, since a reader may have seen only the first of them.
        store_calendars(write, {home_id: new.calendar for home_id, new in after.items() if new.calendar})
        _store_reservations(session, stored, _reservations_of(after))
        session.connection().execute(update(row).where(*is_due).values(is_pending=False))


def _reservations_of(homes: Mapping[str, Availability]) -> dict[str, Reservations]:
    return {home_id: availability.reservations for home_id, availability in homes.items()}


def _after_changes(
    stored: Mapping[str, Reservations], changes: Iterable[NightsChange]
) -> dict[str, Reservations]:
    after = dict(stored)
    for change in changes:
        after[change.home_id] = reservations_after(after[change.home_id], change)
    return after


def _stored_reservations(session: Session, home_ids: Collection[str]) -> dict[str, Reservations]:
    row, by_home = ReservationRow, defaultdict(list)
    nights = row.check_in - EPOCH, row.check_out - EPOCH
    query = select(row.home_id, row.external_id, *nights, row.is_held, row.is_from_api)
    for rows in fetch_in_batches(session, query.where(is_among(row.home_id, home_ids))):
        for home_id, *terms in rows:
            by_home[home_id].append(Reservation(*terms))
    return {home_id: frozenset(by_home.get(home_id, ())) for home_id in home_ids}


def _store_reservations(
    session: Session, before: Mapping[str, Reservations], after: Mapping[str, Reservations]
) -> None:
    def rows(
        these: Mapping[str, Reservations], excluding: Mapping[str, Reservations]
    ) -> list[tuple[object, ...]]:
        return [
            (home_id, key, day_of(start), day_of(stop), is_held, is_from_api)
            for home_id, reservations in these.items()
            for key, start, stop, is_held, is_from_api in reservations - excluding[home_id]
        ]

    if gone := rows(before, after):
        driver_connection(session).execute(
            DELETE_RESERVATIONS.encode(), list(map(list, zip(*gone, strict=True)))
        )
    if added := rows(after, before):
        copy_rows(session, ReservationRow.__tablename__, RESERVATION_COLUMNS, added)
