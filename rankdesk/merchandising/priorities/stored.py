"""Read and write the rows of priorities.

A home has at most one priority for each set of dates, called a slot; the one with no dates is its base
priority. A row records the changes that added and removed it, and is kept once removed, for history and undo.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import BigInteger, ColumnElement, any_, bindparam, select, update
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Session

from models import ChangeRow, PriorityRow
from rankdesk.core.database.bulk import copy_rows, fetch_in_batches, is_among
from rankdesk.store.desk import Write
from strategies.index.priorities import Priority

DATE_FIELDS = ("live_from", "live_until", "stay_from", "stay_until")
IS_CURRENT = PriorityRow.removed_in.is_(None)

Slot = tuple[str, date | None, date | None, date | None, date | None]


def slot_of(home_id: str, priority: Priority) -> Slot:
    return home_id, priority.live_from, priority.live_until, priority.stay_from, priority.stay_until


@dataclass(frozen=True)
class StoredPriority:
    """A priority's row. `set_in` is the change, by `author`, that first set it; an undo keeps that."""

    id: int
    home_id: str
    priority: Priority
    reason: str
    set_in: int
    author: str
    set_at: datetime

    @property
    def slot(self) -> Slot:
        return slot_of(self.home_id, self.priority)


def priorities_where(session: Session, *conditions: ColumnElement[bool]) -> list[StoredPriority]:
    """Return the priorities that meet the conditions, removed ones too, in the order they were set."""
    row = PriorityRow
    query = (
        select(row.id, row.home_id, row.reason, row.set_in, ChangeRow.actor, ChangeRow.at, row.score)
        .add_columns(*(getattr(row, name) for name in DATE_FIELDS))
        .join_from(row, ChangeRow, ChangeRow.id == row.set_in)
        .where(*conditions)
        .order_by(row.set_in, row.id)
    )
    return [
        StoredPriority(priority_id, home_id, Priority(*terms), reason, set_in, author, set_at)
        for rows in fetch_in_batches(session, query)
        for priority_id, home_id, reason, set_in, author, set_at, *terms in rows
    ]


def current_by_slot(session: Session, home_ids: Iterable[str]) -> dict[Slot, StoredPriority]:
    """Return these homes' priorities that have not been removed, by slot, in the order they were set."""
    return {
        stored.slot: stored
        for stored in priorities_where(session, IS_CURRENT, is_among(PriorityRow.home_id, home_ids))
    }


def remove(write: Write, priorities: Sequence[StoredPriority]) -> None:
    """Mark priorities as removed by this write."""
    ids = bindparam(None, [priority.id for priority in priorities], ARRAY(BigInteger))
    removal = update(PriorityRow).where(PriorityRow.id == any_(ids)).values(removed_in=write.revision)
    write.session.execute(removal, execution_options={"synchronize_session": False})


def add(write: Write, priorities: Iterable[tuple[str, Priority, str, int]]) -> None:
    """Insert priorities, each given as (home id, priority, reason, id of the change that first set it)."""
    revision = write.revision
    copy_rows(
        write.session,
        PriorityRow.__tablename__,
        ("home_id", *DATE_FIELDS, "score", "reason", "set_in", "added_in"),
        (
            (*slot_of(home_id, priority), priority.score, reason, set_in, revision)
            for home_id, priority, reason, set_in in priorities
        ),
    )
