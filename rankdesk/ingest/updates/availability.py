"""The API's batches of availability: blocking and freeing nights, and setting minimum stays."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from rankdesk.core.actors import Actor
from rankdesk.core.errors import FieldError
from rankdesk.ingest.updates.batches import StrictModel, Updated, describe_homes, require_homes
from rankdesk.inventory.calendars import change_nights
from rankdesk.search.searches import MAX_STAY_NIGHTS, Day
from rankdesk.store.desk import Desk
from rankdesk.store.packed_calendars import MAX_MIN_NIGHTS, NightsChange
from rankdesk.tracking.events.event import Identifier


class NightsUpdate(StrictModel):
    """The nights from check-in up to, but not including, check-out."""

    home_id: Identifier
    check_in: Day
    check_out: Day
    available: bool | None = Field(None, description="False for a booking. Left out, it stays as it is.")
    min_nights: int | None = Field(
        None,
        ge=0,
        le=MAX_MIN_NIGHTS,
        description="The shortest stay that may begin on these nights; 0 for the home's own minimum.",
    )

    @model_validator(mode="after")
    def _check_update(self) -> Self:
        if not 0 < (self.check_out - self.check_in).days <= MAX_STAY_NIGHTS:
            raise FieldError("check_out", f"should be 1 to {MAX_STAY_NIGHTS:,} days after check_in")
        if self.available is None and self.min_nights is None:
            raise FieldError("available", "give available, min_nights or both")
        return self


def update_availability(
    desk: Desk, actor: Actor, updates: Sequence[NightsUpdate], reason: str | None = None
) -> Updated:
    """Apply updates in order, so that of two that share a night the later one decides."""
    with desk.write(actor, "availability", reason=reason) as write:
        home_ids = [update.home_id for update in updates]
        require_homes(write, "nights", home_ids)
        changed = change_nights(write, [NightsChange(**dict(update)) for update in updates])
        write.change.summary = f"Updated the availability of {describe_homes(changed or set(home_ids))}"
        revision = None if write.discarded else write.revision
        return Updated(revision, 0, len(changed), len(set(home_ids)) - len(changed))
