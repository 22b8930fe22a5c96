"""Set and end priorities in batches, for the API. An error names the entry and field at fault."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pydantic import Field

from models import PriorityRow
from rankdesk.core.actors import Actor
from rankdesk.core.errors import FieldError, blame_field
from rankdesk.ingest.updates.batches import Reason, StrictModel, Updated, describe_homes, require_homes
from rankdesk.merchandising.priorities import stored
from rankdesk.merchandising.priorities.edits import Edit, EndedError, check_priority, write_priorities
from rankdesk.merchandising.priorities.overrides import Effect
from rankdesk.merchandising.priorities.timeline import ending_field
from rankdesk.search.searches import Day
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.tracking.events.event import Identifier
from strategies.index.priorities import Priority


class PriorityUpdate(StrictModel):
    """It replaces the home's priority with the same dates. With no dates, that is the standing one."""

    home_id: Identifier
    score: int | None = Field(ge=0, le=100, description="Null ends the priority that has these dates.")
    live_from: Day | None = Field(None, description="The first day on which it applies, in the market.")
    live_until: Day | None = Field(None, description="The last day on which it applies.")
    stay_from: Day | None = Field(None, description="Only for stays with a night on or after this one.")
    stay_until: Day | None = Field(None, description="Only for stays with a night on or before this one.")
    reason: Reason | None = Field(None, description="Stands in for the batch's reason.")

    @property
    def priority(self) -> Priority:
        return Priority(self.score or 0, self.live_from, self.live_until, self.stay_from, self.stay_until)


@dataclass(frozen=True)
class Overridden:
    """A home that staff had lowered and the batch `lifts`, or that they had raised and it `lowers`."""

    home_id: str
    effect: Effect
    earlier_score: int
    score: int


@dataclass(frozen=True)
class PrioritiesUpdated(Updated):
    """Counts of homes, and the batch's number in the history, or None if it changed nothing.

    `overridden` has the homes whose new priority works against an earlier one, standing or dated.
    """

    overridden: list[Overridden]


def update_priorities(
    desk: Desk, actor: Actor, updates: Sequence[PriorityUpdate], reason: str
) -> PrioritiesUpdated:
    """Apply a batch as one change, all or nothing. An update whose `score` is None ends that priority."""

    def save(write: BulkWrite) -> PrioritiesUpdated:
        by_slot: dict[stored.Slot, PriorityUpdate] = {}
        for index, update in enumerate(updates):
            ends_early = (update.live_until or date.max) < (update.live_from or date.min)
            with blame_field(f"priorities.{index}.{'live_until' if ends_early else 'stay_until'}"):
                check_priority(update.priority)
            if (
                by_slot.setdefault(stored.slot_of(update.home_id, update.priority), update).score
                != update.score
            ):
                cause = f"Home {update.home_id} is given two priorities for the same dates."
                raise FieldError(f"priorities.{index}.score", cause)
        home_ids = [update.home_id for update in updates]
        require_homes(write, "priorities", home_ids)

        current = stored.current_by_slot(write.session, home_ids)
        ended = [
            current[slot] for slot, update in by_slot.items() if update.score is None and slot in current
        ]
        stored.remove(write, ended)
        edits = {
            Edit(update.home_id, update.priority, reason=update.reason): index
            for index, update in enumerate(updates)
            if update.score is not None
        }
        try:
            saved = write_priorities(write, list(edits))
        except EndedError as error:
            field = f"priorities.{edits[error.edit]}.{ending_field(error.edit.priority)}"
            raise FieldError(field, str(error)) from None
        added = stored.priorities_where(write.session, PriorityRow.added_in == write.revision)
        changed = {priority.home_id for priority in (*added, *ended)}
        if ended:
            write.change.summary = f"Updated the priorities of {describe_homes(changed)}"
        if not changed:
            write.discard()
        overridden = [
            Overridden(override.home_id, override.effect, override.earlier.priority.score, override.new.score)
            for override in saved.overrides
        ]
        return PrioritiesUpdated(
            write.revision if changed else None, 0, len(changed), len(set(home_ids) - changed), overridden
        )

    return desk.bulk_write(actor, "priority", save, reason)
