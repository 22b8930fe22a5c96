"""What the log holds of one signed-in guest, and erasing it."""

from dataclasses import dataclass
from datetime import UTC, datetime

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
    with desk.write(actor, "member") as write:
        [counts] = driver(write.session).execute(ERASE, {"member": member_id.strip()})
        erased = Erased(*counts)
        write.change.summary = f"Erased a member's {erased}"
        if not any(counts):
            write.discard()
    return erased
