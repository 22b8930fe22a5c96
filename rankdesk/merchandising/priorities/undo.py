"""List what a change did to priorities, and undo it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

from models import PriorityRow
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.priorities import stored
from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.store.desk import BulkWrite
from strategies.base.phrases import count_noun


@dataclass(frozen=True)
class PriorityStep:
    """One priority before a change, after it and now. None means that there was none with those dates."""

    home_id: str
    before: StoredPriority | None
    after: StoredPriority | None
    current: StoredPriority | None

    @property
    def state(self) -> Literal["stands", "undone", "changed since"]:
        def origin(priority: StoredPriority | None) -> int | None:
            return priority.set_in if priority else None

        if origin(self.current) == origin(self.after):
            return "stands"
        return "undone" if origin(self.current) == origin(self.before) else "changed since"


def steps_of(session: Session, change_id: int) -> list[PriorityStep]:
    """Return a step for each priority that a change set or ended."""
    before = {
        priority.slot: priority
        for priority in stored.priorities_where(session, PriorityRow.removed_in == change_id)
    }
    after = {
        priority.slot: priority
        for priority in stored.priorities_where(session, PriorityRow.added_in == change_id)
    }
    slots = after | before
    current = stored.current_by_slot(session, {slot[0] for slot in slots})
    return [PriorityStep(slot[0], before.get(slot), after.get(slot), current.get(slot)) for slot in slots]


def undo_priorities(
    write: BulkWrite, change_id: int, home_ids: Collection[str] | None = None
) -> tuple[int, int]:
    """Restore the priorities that a change replaced, for all its homes or for `home_ids`.

    A priority that has been changed again since is skipped. Return how many were undone and how many skipped.
    """
    steps = [
        step for step in steps_of(write.session, change_id) if home_ids is None or step.home_id in home_ids
    ]
    if untouched := set(home_ids or ()) - {step.home_id for step in steps}:
        raise RankdeskError(f"Change {change_id} did nothing to home {min(untouched)}.")
    undoable = [step for step in steps if step.state == "stands"]
    skipped = sum(step.state == "changed since" for step in steps)
    if not undoable:
        cause = (
            f"{count_noun(skipped, 'home')} had a later change; undo that first"
            if skipped
            else "it is undone already"
        )
        raise ConflictError(f"There is nothing to undo: {cause}.")
    write.expect_rows(len(undoable))
    stored.remove(write, [step.current for step in undoable if step.current])
    restored = [step.before for step in undoable if step.before]
    stored.add(write, ((old.home_id, old.priority, old.reason, old.set_in) for old in restored))
    return len(undoable), skipped
