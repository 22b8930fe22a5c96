"""A home as one person may see it. Everything else in this package starts from a `Subject`."""

from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime

from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import AccessError
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from strategies.base.markets import Market
from strategies.index.catalog import Catalog


@dataclass(frozen=True, eq=False)
class Subject:
    """The home that a report is about, and whether staff or its owner is looking.

    Without `is_staff_view`, nothing said about the home may rest on a priority or on a figure that guests
    cannot see.
    """

    snapshot: Snapshot
    row: int
    is_staff_view: bool
    is_listed: bool = True
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    attribution: str | None = None  # the credit for the geocoder that placed a home which is not listed

    @property
    def catalog(self) -> Catalog:
        return self.snapshot.catalog

    @property
    def id(self) -> str:
        return self.catalog.homes["id"][self.row]

    @property
    def market(self) -> Market:
        return self.catalog.market_of(self.row)

    @property
    def today(self) -> date:
        return self.market.today(self.now)

    @property
    def live(self) -> Version:
        return self.snapshot.registry.live(self.market.id, self.now)

    def as_its_owner(self) -> "Subject":
        return replace(self, is_staff_view=False)


def find_subject(desk: Desk, actor: Actor, home_id: str, snapshot: Snapshot | None = None) -> Subject:
    """Return a home as the actor may see it.

    An owner gets the same refusal for another's home as for one that does not exist.
    """
    snapshot = snapshot or desk.snapshot()
    if actor.may(Right.SEE_INSIDE):
        return Subject(snapshot, snapshot.row_of(home_id), is_staff_view=True)
    homes = snapshot.catalog.homes
    row = int(homes.rows_of([home_id])[0])
    if row < 0 or not actor.may_see_home(homes["owner_id"][row]):
        raise AccessError(f"None of your homes has the id “{home_id}”.")
    return Subject(snapshot, row, is_staff_view=False)
