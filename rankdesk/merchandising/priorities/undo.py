"""What a change did to priorities, and taking it back."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.orm import Session

from models import PriorityRow
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.merchandising.priorities import stored
from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.store.desk import BulkWrite
from strategies.base.phrases import count


@dataclass(frozen=True)
class Step:
    """What one change did to one of a home's priorities. None means that there was none."""

    home_id: str
    before: StoredPriority | None
    after: StoredPriority | None
    present: StoredPriority | None

    @property
    def state(self) -> Literal["stands", "undone", "changed since"]:
        def origin(one: StoredPriority | None) -> int | None:
            return one.set_in if one else None

        if origin(self.present) == origin(self.after):
            return "stands"
        return "undone" if origin(self.present) == origin(self.before) else "changed since"


def steps_of(session: Session, change_id: int) -> list[Step]:
    before = {one.slot: one for one in stored.priorities_where(session, PriorityRow.removed_in == change_id)}
    after = {one.slot: one for one in stored.priorities_where(session, PriorityRow.added_in == change_id)}
    slots = after | before
    present = stored.present_by_slot(session, {slot[0] for slot in slots})
    return [Step(slot[0], before.get(slot), after.get(slot), present.get(slot)) for slot in slots]


def undo_priorities(
    write: BulkWrite, change_id: int, home_ids: Collection[str] | None = None
) -> tuple[int, int]:
    """Put back what a change replaced, for all its homes or some.

    A priority that has been changed again since is left alone. It gives how many were undone and left.
    """
    steps = [
        step for step in steps_of(write.session, change_id) if home_ids is None or step.home_id in home_ids
    ]
    if strangers := set(home_ids or ()) - {step.home_id for step in steps}:
        raise RankdeskError(f"Change {change_id} did nothing to home {min(strangers)}.")
    standing = [step for step in steps if step.state == "stands"]
    left = sum(step.state == "changed since" for step in steps)
    if not standing:
        cause = (
            f"{count(left, 'home')} had a later change; undo that first" if left else "it is undone already"
        )
        raise ConflictError(f"There is nothing to undo: {cause}.")
    write.expect(len(standing))
    stored.remove(write, [step.present for step in standing if step.present])
    restored = [step.before for step in standing if step.before]
    stored.add(write, ((one.home_id, one.priority, one.reason, one.set_in) for one in restored))
    return len(standing), left
