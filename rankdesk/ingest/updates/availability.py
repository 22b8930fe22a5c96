"""The API's batches of availability: blocking and freeing nights, and setting their prices and stay rules."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from sqlalchemy import select

from models import HomeRow, MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import FieldError
from rankdesk.ingest.updates.batches import StrictModel, Updated, describe_homes, require_homes
from rankdesk.inventory.calendars import change_nights
from rankdesk.search.searches import MAX_STAY_NIGHTS, Day
from rankdesk.store.desk import Desk, Write
from rankdesk.store.packed_calendars import MAX_MIN_NIGHTS, NightsChange, oldest_price_kept, price_steps
from rankdesk.tracking.events.event import Identifier
from strategies.base.arrays import day_number, day_of
from strategies.base.fields import FIELDS
from strategies.base.phrases import count_noun
from strategies.index.terms import TERMS, pack_runs

Price = Annotated[float, Field(ge=0, le=FIELDS["price"].highest)]
SETTINGS = ("available", *TERMS, "prices")


class NightsUpdate(StrictModel):
    """The nights from check-in up to, but not including, check-out. What is left out stays as it is."""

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
    max_nights: int | None = Field(
        None,
        ge=0,
        le=int(FIELDS["max_nights"].highest),
        description="The longest stay that may begin on these nights; 0 for the home's own maximum.",
    )
    closed_to_arrival: bool | None = Field(None, description="True if no stay may begin on these days.")
    closed_to_departure: bool | None = Field(None, description="True if no stay may end on these days.")
    price: Price | None = Field(
        None, description="Of each of these nights, in the market's currency; 0 for the home's own price."
    )
    prices: list[Price | None] | None = Field(
        None,
        max_length=MAX_STAY_NIGHTS,
        fail_fast=True,
        description="In place of `price`, one for each night in order; null or 0 for the home's own price.",
    )

    @property
    def nights(self) -> int:
        return (self.check_out - self.check_in).days

    @model_validator(mode="after")
    def _check_update(self) -> Self:
        if not 0 < self.nights <= MAX_STAY_NIGHTS:
            raise FieldError("check_out", f"should be 1 to {MAX_STAY_NIGHTS:,} days after check_in")
        if all(getattr(self, name) is None for name in SETTINGS):
            raise FieldError("available", f"give at least one of {', '.join(SETTINGS)}")
        if self.prices is not None and self.price is not None:
            raise FieldError("prices", "give price or prices, not both")
        if self.prices is not None and len(self.prices) != self.nights:
            raise FieldError(
                "prices",
                f"has {count_noun(len(self.prices), 'price')} for {count_noun(self.nights, 'night')}; "
                "give one for each night from check_in up to, but not including, check_out",
            )
        return self

    def as_change(self, keep_prices_from: date | None) -> NightsChange:
        fields = {name: value for name, value in self if name not in ("price", "prices")}
        if self.price is None and self.prices is None:
            return NightsChange(**fields)
        amounts = np.array(self.prices or [self.price] * self.nights, float)
        runs = pack_runs("price", day_number(self.check_in), price_steps(amounts))
        return NightsChange(**fields, price=runs, keep_prices_from=keep_prices_from)


def update_availability(
    desk: Desk, actor: Actor, updates: Sequence[NightsUpdate], reason: str | None = None
) -> Updated:
    """Apply updates in order, so that of two that share a night the later one decides."""
    changes = _changes(updates)  # before the write begins, so that no other writer waits for it
    with desk.write(actor, "availability", reason=reason) as write:
        home_ids = [update.home_id for update in updates]
        require_homes(write, "nights", home_ids)
        _refuse_monthly_prices(write, updates, changes)
        changed = change_nights(write, changes)
        write.change.summary = f"Updated the availability of {describe_homes(changed or set(home_ids))}"
        revision = None if write.discarded else write.revision
        return Updated(revision, 0, len(changed), len(set(home_ids)) - len(changed))


def _changes(updates: Sequence[NightsUpdate]) -> list[NightsChange]:
    """Convert a batch. No item drops as too old a price that another item of the batch sets."""
    today = day_number(datetime.now(UTC).date())
    keep_from = {
        update.home_id: day_of(oldest_price_kept(day_number(update.check_in), today))
        for update in sorted(updates, key=lambda update: update.check_in, reverse=True)
        if update.price is not None or update.prices
    }
    return [update.as_change(keep_from.get(update.home_id)) for update in updates]


def _refuse_monthly_prices(
    write: Write, updates: Sequence[NightsUpdate], changes: Sequence[NightsChange]
) -> None:
    """Raise `FieldError` for the first item that prices a night of a home let by the month."""
    if not (priced := {change.home_id for change in changes if change.price}):
        return
    query = select(HomeRow.id).join(MarketRow).where(MarketRow.lets_by == "month")
    monthly = set(write.session.scalars(query.where(is_among(HomeRow.id, priced))))
    for index, change in enumerate(changes):
        if change.price and change.home_id in monthly:
            raise FieldError(
                f"nights.{index}.{'prices' if updates[index].prices else 'price'}",
                f"The home “{change.home_id}” is let by the month, so its nights have no prices. "
                "Set its monthly price through /homes.",
            )
