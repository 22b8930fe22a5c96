"""Blocking and freeing nights."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from rankdesk.actors import Actor
from rankdesk.calendars import LONGEST_MINIMUM, Nights, load_calendars, merge, store_calendars, unpack
from rankdesk.desk import Desk
from rankdesk.errors import FieldError
from rankdesk.events.event import Identifier
from rankdesk.searches import LONGEST_STAY, Day
from rankdesk.updates.batches import Strict, Updated, require_homes, which
from strategies.calendar import PackedCalendar
from strategies.search import Stay


class NightsUpdate(Strict):
    """The nights from check-in up to, but not including, check-out."""

    home_id: Identifier
    check_in: Day
    check_out: Day
    available: bool | None = Field(None, description="False for a booking. Left out, it stays as it is.")
    min_nights: int | None = Field(
        None,
        ge=0,
        le=LONGEST_MINIMUM,
        description="The shortest stay that may begin on these nights; 0 for the home's own minimum.",
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not 0 < (self.check_out - self.check_in).days <= LONGEST_STAY:
            raise FieldError("check_out", f"should be 1 to {LONGEST_STAY:,} days after check_in")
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
        stored = load_calendars(write.session, home_ids)
        merged = dict(stored)
        for update in updates:
            calendar = merged.get(update.home_id)
            merged[update.home_id] = merge(calendar, _news(update, calendar))
        changed = {home: own for home, own in merged.items() if _terms(own) != _terms(stored.get(home))}
        if not changed:
            write.discard()
            return Updated(None, 0, 0, len(merged))
        store_calendars(write, changed)
        write.change.summary = f"Updated the availability of {which(changed)}"
        return Updated(write.revision, 0, len(changed), len(merged) - len(changed))


def _news(update: NightsUpdate, calendar: PackedCalendar | None) -> Nights:
    stay = Stay(update.check_in, update.check_out)
    blocked = np.full(stay.nights, update.available is False)
    if update.available is None and calendar:
        blocked = unpack(calendar, stay.start, stay.stop)[0]
    minimums = None if update.min_nights is None else np.full(stay.nights, update.min_nights)
    # Freeing nights past a calendar's end moves the end. A calendar that has no end is given none.
    ends = bool(update.available and calendar and calendar.last_night is not None)
    return Nights(stay.start, blocked, minimums, ends)


def _terms(calendar: PackedCalendar | None) -> PackedCalendar | None:
    """None for one that rules nothing out."""
    return calendar if calendar and (calendar.blocked or calendar.minimums or calendar.last_night) else None
