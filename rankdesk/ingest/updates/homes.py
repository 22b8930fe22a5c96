"""Adding homes and changing their details."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, StringConstraints, create_model
from sqlalchemy import select

from models import HomeRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import FieldError, about
from rankdesk.ingest.updates.batches import Strict, Updated, which
from rankdesk.inventory.health import homes_without_calendar
from rankdesk.inventory.homes import Text, area_names, as_stored, details_fields, set_details
from rankdesk.inventory.places import coordinate_slip
from rankdesk.inventory.reposts.storage import follow_homes
from rankdesk.store.catalog.loading import load_markets
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.event import Identifier
from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.index.catalog import Catalog

MOST_ATTRIBUTES = 50

AttributeName = Annotated[str, StringConstraints(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f]*$")]


class _Identity(Strict):
    id: Identifier
    market: Text | None = Field(None, description="A new home needs one that exists, and coordinates.")
    attributes: dict[AttributeName, Text | int | float | None] | None = Field(
        None, max_length=MOST_ATTRIBUTES, description="Further columns to set, or with null to clear."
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
    """

    without_calendar: list[str]


def update_homes(
    desk: Desk, actor: Actor, updates: Sequence[HomeUpdate], reason: str | None = None
) -> HomesUpdated:
    """Apply updates in order. A home that is not stored yet is added."""
    with desk.write(actor, "homes", reason=reason) as write:
        session, home_ids = write.session, {update.id for update in updates}
        markets = load_markets(session)
        names_in, named = (
            cache(partial(area_names, session)),
            cache(Snapshot(catalog=Catalog(markets)).market),
        )
        homes = {
            row.id: row for row in session.scalars(select(HomeRow).where(is_among(HomeRow.id, home_ids)))
        }
        added, changed = home_ids - homes.keys(), set()
        for place, update in enumerate(updates):
            at = f"homes.{place}"
            details = as_stored(update.model_dump(exclude_unset=True, exclude=set(_Identity.model_fields)))
            with about(f"{at}.market"):
                market = named(update.market) if update.market else None
            if update.id not in homes:
                homes[update.id] = _new_home(at, update.id, market, details)
                homes[update.id].added_in = write.revision
            home = homes[update.id]
            if market and market.id != home.market_id:
                cause = f"Home {home.id} is in {markets[home.market_id].name}. Only an import can move it."
                raise FieldError(f"{at}.market", cause)
            with about(f"{at}.latitude"):
                differed = set_details(home, details, {}, names_in(home.market_id))
            centre, is_moved = markets[home.market_id].centre, differed.keys() & {"latitude", "longitude"}
            if is_moved and (slip := coordinate_slip(centre, Point(home.latitude, home.longitude))):
                raise FieldError(f"{at}.{slip.field}", f"It {slip.cause}.")
            if is_confirmed := "active" in details and home.is_delisted:  # so that no file brings it back
                home.is_delisted = False
            if _set_attributes(home, update.attributes or {}) or differed or is_confirmed:
                home.revision = write.revision
                changed.add(home.id)
        if not changed:
            write.discard()
            return HomesUpdated(None, 0, 0, len(homes), homes_without_calendar(session, sorted(homes)))
        session.add_all(homes[home_id] for home_id in sorted(added))
        follow_homes(write)
        write.change.summary = f"{'Added' if changed == added else 'Updated'} {which(changed)}"
        return HomesUpdated(
            write.revision,
            len(added),
            len(changed - added),
            len(homes) - len(changed),
            homes_without_calendar(session, sorted(homes)),
        )


def _new_home(at: str, home_id: str, market: Market | None, details: Mapping[str, Any]) -> HomeRow:
    for name in ("latitude", "longitude"):
        if market and name not in details:
            raise FieldError(f"{at}.{name}", f"Home {home_id} is new, so it needs coordinates.")
    if market is None:
        raise FieldError(f"{at}.market", f"There is no home {home_id} yet. To add it, name its market.")
    if market.is_demo:
        raise FieldError(
            f"{at}.market", "The demo takes no new homes, as the first import would remove them."
        )
    return HomeRow(id=home_id, market_id=market.id, active=True, listed_on=market.today(datetime.now(UTC)))


def _set_attributes(home: HomeRow, wanted: Mapping[str, str | float | None]) -> bool:
    """Whether any differed. 3.0 is stored as 3, which is what a filter would ask for."""
    given = {
        name: int(one) if isinstance(one, float) and one.is_integer() else one for name, one in wanted.items()
    }
    merged = {
        name: value for name, value in ((home.attributes or {}) | given).items() if value not in (None, "")
    }
    if merged == (home.attributes or {}):
        return False
    home.attributes = merged or None
    return True
