"""Stored priorities. A home has at most one for each set of dates; with no dates, it is the standing one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import BigInteger, ColumnElement, any_, bindparam, select, update
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Session

from models import ChangeRow, PriorityRow
from rankdesk.core.database.bulk import batches, copy_rows, is_among
from rankdesk.store.desk import Write
from strategies.index.priorities import Priority

DATES = ("live_from", "live_until", "stay_from", "stay_until")
PRESENT = PriorityRow.removed_in.is_(None)

Slot = tuple[str, date | None, date | None, date | None, date | None]


def slot_of(home_id: str, priority: Priority) -> Slot:
    return home_id, priority.live_from, priority.live_until, priority.stay_from, priority.stay_until


@dataclass(frozen=True)
class StoredPriority:
    """`set_in` is the change that first set it, by `author`."""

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
    """In the order they were set."""
    row = PriorityRow
    query = (
        select(row.id, row.home_id, row.reason, row.set_in, ChangeRow.actor, ChangeRow.at, row.score)
        .add_columns(*(getattr(row, name) for name in DATES))
        .join_from(row, ChangeRow, ChangeRow.id == row.set_in)
        .where(*conditions)
        .order_by(row.set_in, row.id)
    )
    return [
        StoredPriority(number, home_id, Priority(*terms), reason, set_in, author, set_at)
        for rows in batches(session, query)
        for number, home_id, reason, set_in, author, set_at, *terms in rows
    ]


def present_by_slot(session: Session, home_ids: Iterable[str]) -> dict[Slot, StoredPriority]:
    return {
        one.slot: one for one in priorities_where(session, PRESENT, is_among(PriorityRow.home_id, home_ids))
    }


def remove(write: Write, priorities: Sequence[StoredPriority]) -> None:
    ids = bindparam(None, [one.id for one in priorities], ARRAY(BigInteger))
    removal = update(PriorityRow).where(PriorityRow.id == any_(ids)).values(removed_in=write.revision)
    write.session.execute(removal, execution_options={"synchronize_session": False})


def add(write: Write, priorities: Iterable[tuple[str, Priority, str, int]]) -> None:
    """Store priorities, each given as its home, itself, its reason and the change that first set it."""
    revision = write.revision
    copy_rows(
        write.session,
        PriorityRow.__tablename__,
        ("home_id", *DATES, "score", "reason", "set_in", "added_in"),
        (
            (*slot_of(home, one), one.score, reason, set_in, revision)
            for home, one, reason, set_in in priorities
        ),
    )
