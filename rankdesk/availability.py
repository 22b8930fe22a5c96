"""Storing homes' calendars, and the queue that lets a booking in while an import has them.

A booking that finds `Lock.CALENDARS` taken is queued. Every reader makes the queued changes on top of the
stored calendars, so the booking counts at once, and the import's older word on its nights never frees them.
The next writer that has the lock moves the queue into the calendars.
"""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import delete, select

from models import CalendarRow, QueuedNightsRow
from rankdesk.calendars import NightsChange, apply_changes
from rankdesk.catalog.calendars import load_calendars
from rankdesk.database.bulk import copy_rows, is_among
from rankdesk.database.locks import Lock, try_acquire
from rankdesk.desk import BulkWrite, Write
from strategies.arrays import day_of
from strategies.calendar import PackedCalendar


def change_nights(write: Write, changes: Sequence[NightsChange]) -> list[str]:
    """Make changes without waiting for any import, and give the homes whose calendars they altered.

    The write is discarded if it has nothing to keep.
    """
    session = write.session
    has_lock = try_acquire(session, Lock.CALENDARS)  # first, so that what is read next stays true
    changed = apply_changes(load_calendars(session, {change.home_id for change in changes}), changes)
    if not has_lock:  # those that alter nothing now too, since the import may say otherwise
        rows = ((write.revision, *change) for change in changes)
        copy_rows(session, QueuedNightsRow.__tablename__, ("revision", *NightsChange._fields), rows)
    elif changed:
        _drain_queue(write, write.revision)
        store_calendars(write, changed)
    else:
        write.discard()
    return list(changed)


def calendars_before(write: BulkWrite, home_ids: Iterable[str]) -> dict[str, PackedCalendar]:
    """The calendars that an import replaces: as they stood when it took `Lock.CALENDARS`."""
    if not write.is_preview:
        _drain_queue(write, write.base_revision)
    return load_calendars(write.session, home_ids, write.base_revision)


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
        store_calendars(write, load_calendars(session, home_ids, until))
        session.execute(delete(QueuedNightsRow).where(is_due))
