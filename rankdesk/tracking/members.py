"""Read the current taste of a member (a signed-in guest), and erase a member from the search log."""

from dataclasses import dataclass
from datetime import UTC, datetime

from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import acquire_commit_lock, set_lock_timeout
from rankdesk.core.errors import BusyError, UnavailableError
from rankdesk.store.desk import BULK_IDLE_SECONDS, WAIT_SECONDS, Desk, begin_change
from rankdesk.tracking.events.erasures import add_tombstone, delete_member, drop_stragglers
from rankdesk.tracking.tastes import tastes_at
from strategies.base.phrases import count_noun
from strategies.base.taste import Taste

ACTION = "member"


@dataclass(frozen=True)
class Erased:
    """How many searches and events were deleted."""

    searches: int
    events: int

    def __str__(self) -> str:
        return f"{count_noun(self.searches, 'search', 'searches')} and {count_noun(self.events, 'event')}"


def current_taste(desk: Desk, member_id: str) -> Taste | None:
    with desk.unaudited_transaction() as session:
        return tastes_at(session, [(member_id, datetime.now(UTC))])[0]


def erase_member(desk: Desk, actor: Actor, member_id: str) -> Erased:
    """Delete a member's searches and events, and reject any earlier ones that arrive from now on.

    A booking is deleted with its cancellation. The audit log records who erased, but not the member's id.
    """
    actor.require_write(ACTION)
    member_id = member_id.strip()
    try:
        add_tombstone(desk, member_id)
        with desk.unaudited_transaction() as session:
            set_lock_timeout(session, WAIT_SECONDS)
            deleted = delete_member(session, member_id)
            erased = Erased(len(deleted.search_ids), len(deleted.event_ids))
            acquire_commit_lock(session, WAIT_SECONDS, BULK_IDLE_SECONDS)
            begin_change(session, actor, ACTION, f"Erased a member's {erased}")
    except BusyError:
        raise UnavailableError(
            "The member is not erased yet, because an import or a restore is under way."
        ) from None
    drop_stragglers(desk, deleted)
    return erased
