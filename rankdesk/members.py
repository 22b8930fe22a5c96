"""What the log holds of one signed-in guest, and erasing it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import ErasureRow
from rankdesk.actors import Actor
from rankdesk.catalog.tastes import tastes_at
from rankdesk.database.bulk import driver
from rankdesk.desk import Desk
from strategies.phrases import count
from strategies.taste import Taste

ERASE = """
    WITH searched AS (DELETE FROM searches WHERE member_id = %(member)s RETURNING id),
    pages AS (DELETE FROM search_pages WHERE search_id IN (SELECT id FROM searched)),
    own AS (
        SELECT id, booking_id FROM events WHERE member_id = %(member)s
        UNION SELECT events.id, booking_id FROM events JOIN searched ON search_id = searched.id
        WHERE member_id IS NULL
    ), done AS (
        DELETE FROM events WHERE id IN (
            SELECT id FROM own UNION SELECT events.id FROM events JOIN own USING (booking_id)
        ) RETURNING id
    )
    SELECT (SELECT count(*) FROM searched), (SELECT count(*) FROM done)
"""
WITH_DIGESTS = """
    SELECT member_id FROM (SELECT member_id FROM searches UNION SELECT member_id FROM events) AS known
    WHERE sha256(convert_to(member_id, 'UTF8')) = any(%s)
"""


@dataclass(frozen=True)
class Erased:
    """How many searches and events were deleted."""

    searches: int
    events: int

    def __str__(self) -> str:
        return f"{count(self.searches, 'search', 'searches')} and {count(self.events, 'event')}"


def present_taste(desk: Desk, member_id: str) -> Taste | None:
    with desk.unrecorded() as session:
        return tastes_at(session, [(member_id, datetime.now(UTC))])[0]


def erase_member(desk: Desk, actor: Actor, member_id: str) -> Erased:
    """A booking goes with its cancellation. The history records who did it, but not of whom."""
    member_id = member_id.strip()
    with desk.write(actor, "member") as write:
        [counts] = driver(write.session).execute(ERASE, {"member": member_id})
        write.session.merge(
            ErasureRow(digest=sha256(member_id.encode()).digest(), erased_at=datetime.now(UTC))
        )
        erased = Erased(*counts)
        write.change.summary = f"Erased a member's {erased}"
        if not any(counts):
            write.discard()
    return erased


def erasures(session: Session) -> dict[bytes, datetime]:
    return {row.digest: row.erased_at for row in session.scalars(select(ErasureRow))}


def erase_again(session: Session, made: Mapping[bytes, datetime]) -> None:
    """Repeat those of some `erasures` that this database, such as a restored one, does not know of."""
    known = erasures(session)
    if due := [digest for digest, at in made.items() if digest not in known or known[digest] < at]:
        for (member_id,) in driver(session).execute(WITH_DIGESTS, [due]).fetchall():
            driver(session).execute(ERASE, {"member": member_id})
        for digest in due:
            session.merge(ErasureRow(digest=digest, erased_at=made[digest]))
