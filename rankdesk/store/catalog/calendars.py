"""Reading homes' current calendars: the stored rows, with the queued changes applied on top."""

from collections.abc import Iterable

from sqlalchemy import or_, select, true
from sqlalchemy.orm import Session

from models import CalendarRow, HomeRow, QueuedNightsRow
from rankdesk.core.database.bulk import fetch_in_batches, is_among
from rankdesk.store.packed_calendars import NightsChange, apply_changes
from strategies.base.arrays import day_number
from strategies.index.calendar import NO_CALENDAR, PackedCalendar


def load_calendars(
    session: Session, home_ids: Iterable[str], until: int | None = None
) -> dict[str, PackedCalendar]:
    """Load the calendars of these homes, where they have one, ignoring changes queued after `until`.

    `until` is a revision.
    """
    row, home_ids = CalendarRow, list(home_ids)
    query = select(row.home_id, *(getattr(row, name) for name in PackedCalendar._fields))
    stored = {
        home_id: PackedCalendar(
            day_number(first) if first else NO_CALENDAR, day_number(last) if last else None, *packed
        )
        for rows in fetch_in_batches(session, query.where(is_among(row.home_id, home_ids)))
        for home_id, first, last, *packed in rows
    }
    return stored | apply_changes(stored, queued_changes(session, home_ids, until))


def queued_changes(session: Session, home_ids: Iterable[str], until: int | None) -> list[NightsChange]:
    """Load these homes' pending changes up to revision `until`, oldest first. A deleted home has none."""
    row = QueuedNightsRow
    query = (
        select(*(getattr(row, name) for name in NightsChange._fields)).where(row.is_pending).order_by(row.id)
    )
    query = query.where(is_among(row.home_id, home_ids), true() if until is None else row.revision <= until)
    return list(map(NightsChange._make, session.execute(query.join(HomeRow, HomeRow.id == row.home_id))))


def queued_calendars_since(session: Session, revision: int) -> dict[str, PackedCalendar]:
    """Load the calendars with pending changes whose stored row or queue changed after `revision`."""
    row = QueuedNightsRow
    stored_revision = select(CalendarRow.revision).where(CalendarRow.home_id == row.home_id).scalar_subquery()
    changed = (
        select(row.home_id)
        .where(row.is_pending, or_(row.revision > revision, stored_revision > revision))
        .distinct()
    )
    home_ids = session.scalars(changed).all()
    return load_calendars(session, home_ids) if home_ids else {}
