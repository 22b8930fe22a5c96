"""The API's batches of homes: adding homes and changing their details."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, StringConstraints, create_model

from rankdesk.core.actors import Actor
from rankdesk.core.errors import FieldError, blame_field
from rankdesk.ingest.updates.batches import StrictModel, Updated, describe_homes
from rankdesk.inventory.health import homes_without_calendar
from rankdesk.inventory.homes import Text, details_fields, homes_with_crossed_limits, normalize_details
from rankdesk.inventory.patches import HomePatches
from rankdesk.inventory.places.lookup import coordinate_mistake
from rankdesk.store.catalog.loading import load_markets
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.event import Identifier
from strategies.base.markets import Market
from strategies.index.catalog import Catalog

MAX_ATTRIBUTES = 50

AttributeName = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]


class _Identity(StrictModel):
    id: Identifier
    market: Text | None = Field(None, description="A new home needs one that exists, and coordinates.")
    attributes: dict[AttributeName, Text | int | float | None] | None = Field(
        None, max_length=MAX_ATTRIBUTES, description="Further columns to set, or with null to clear."
    )


if TYPE_CHECKING:
    HomeUpdate = _Identity
else:
    HomeUpdate = create_model(
        "HomeUpdate",
        __base__=_Identity,
        __doc__="A detail that is left out stays as it is, and null makes it unknown.",
        **details_fields(),
    )


@dataclass(frozen=True)
class HomesUpdated(Updated):
    """Counts of homes, and the batch's number in the history, or None if it changed nothing.

    `without_calendar` has the batch's homes that no search with dates finds until they have a calendar.
    `max_below_min` has those whose maximum stay is now below their minimum, so that nobody can book them.
    """

    without_calendar: list[str]
    max_below_min: list[str]


def update_homes(
    desk: Desk, actor: Actor, updates: Sequence[HomeUpdate], reason: str | None = None
) -> HomesUpdated:
    """Apply updates in order. A home that is not stored yet is added."""
    with desk.write(actor, "homes", reason=reason) as write:
        session, home_ids = write.session, {update.id for update in updates}
        markets = load_markets(session)
        find_market, patches = cache(Snapshot(catalog=Catalog(markets)).market), HomePatches(write, home_ids)
        for index, update in enumerate(updates):
            path = f"homes.{index}"
            details = normalize_details(
                update.model_dump(exclude_unset=True, exclude=set(_Identity.model_fields))
            )
            with blame_field(f"{path}.market"):
                market = find_market(update.market) if update.market else None
            if update.id not in patches:
                _add_home(patches, path, update.id, market, details)
            home_market = markets[patches.market_id(update.id)]
            if market and market.id != home_market.id:
                raise FieldError(
                    f"{path}.market",
                    f"Home {update.id} is in {home_market.name}. Only an import can move it.",
                )
            attributes = {name: _stored_attribute(value) for name, value in (update.attributes or {}).items()}
            with blame_field(f"{path}.latitude"):
                is_moved = patches.change(update.id, details, attributes)
            if is_moved and (
                mistake := coordinate_mistake(home_market.centre, patches.coordinates(update.id))
            ):
                raise FieldError(f"{path}.{mistake.field}", f"It {mistake.cause}.")
        added, written = patches.added, patches.store()
        if written:
            write.change.summary = f"{'Added' if written == added else 'Updated'} {describe_homes(written)}"
        else:
            write.discard()
        return HomesUpdated(
            write.revision if written else None,
            len(added),
            len(written - added),
            len(home_ids - written),
            homes_without_calendar(session, sorted(home_ids)),
            homes_with_crossed_limits(session, home_ids),
        )


def _add_home(
    patches: HomePatches, path: str, home_id: str, market: Market | None, details: Mapping[str, Any]
) -> None:
    for name in ("latitude", "longitude"):
        if market and name not in details:
            raise FieldError(f"{path}.{name}", f"Home {home_id} is new, so it needs coordinates.")
    if market is None:
        raise FieldError(f"{path}.market", f"There is no home {home_id} yet. To add it, name its market.")
    if market.is_demo:
        raise FieldError(
            f"{path}.market", "The demo takes no new homes, as the first import would remove them."
        )
    patches.add(home_id, market.id, {"listed_on": market.today(datetime.now(UTC))})


def _stored_attribute(value: str | float | None) -> str | float | None:
    """Normalise an attribute: an empty text is unknown, and 3.0 is 3, which is what a filter asks for."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if value == "" else value
