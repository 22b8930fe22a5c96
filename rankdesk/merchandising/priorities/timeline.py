"""Which dated priorities are live, coming and about to end."""

from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import Literal

from sqlalchemy import ColumnElement, or_, select, union
from sqlalchemy.orm import Session

from models import HomeRow, PriorityRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.bulk import is_among
from rankdesk.merchandising.priorities.stored import DATES, PRESENT, StoredPriority, priorities_where
from rankdesk.store.catalog.loading import load_markets
from rankdesk.store.desk import Desk
from strategies.base.markets import Market
from strategies.index.priorities import Priority

ENDING_WITHIN_DAYS = 7

State = Literal["Ending soon", "Live", "Coming", "Over"]


def last_day(priority: Priority) -> date | None:
    """When it stops mattering: at its own end, or once its stay dates have passed."""
    return min(filter(None, (priority.live_until, priority.stay_until)), default=None)


def ending_field(priority: Priority) -> Literal["live_until", "stay_until"]:
    """The field that holds a dated priority's `last_day`."""
    return "live_until" if last_day(priority) == priority.live_until else "stay_until"


def state_on(today: date, priority: Priority) -> State:
    end = last_day(priority)
    if end and end < today:
        return "Over"
    if priority.live_from and priority.live_from > today:
        return "Coming"
    return "Ending soon" if end and (end - today).days < ENDING_WITHIN_DAYS else "Live"


def today_by_home(session: Session, home_ids: Collection[str], as_of: date | None = None) -> dict[str, date]:
    """The day in each stored home's market, or `as_of` where that is earlier."""
    now = datetime.now(UTC)
    days = {one.id: min(one.today(now), as_of or date.max) for one in load_markets(session).values()}
    homes = session.execute(select(HomeRow.id, HomeRow.market_id).where(is_among(HomeRow.id, home_ids)))
    return {home_id: days[market_id] for home_id, market_id in homes}


def priorities_of(desk: Desk, actor: Actor, home_id: str, today: date) -> list[StoredPriority]:
    """A home's standing priority, if one was set, and its dated ones that are not over."""
    return _not_over(desk, actor, today, PriorityRow.home_id == home_id)


def market_priorities(desk: Desk, actor: Actor, market: Market, today: date) -> list[StoredPriority]:
    """The same for all of a market's homes."""
    return _not_over(desk, actor, today, _in_market(market))


def timeline(desk: Desk, actor: Actor, market: Market, today: date) -> list[StoredPriority]:
    """A market's dated priorities that are not over, those that end first at the front."""
    is_dated = or_(*(getattr(PriorityRow, name).is_not(None) for name in DATES))
    found = _not_over(desk, actor, today, _in_market(market), is_dated)
    return sorted(found, key=lambda one: last_day(one.priority) or date.max)


def changes_since(desk: Desk, actor: Actor, market: Market, revision: int) -> set[int]:
    """The changes after `revision` that set or ended a priority of a market's homes."""
    actor.require(Right.SEE_INSIDE)
    stamps = PriorityRow.added_in, PriorityRow.removed_in
    query = union(*(select(stamp).where(stamp > revision, _in_market(market)) for stamp in stamps))
    with desk.read() as session:
        return set(session.scalars(query))


def _in_market(market: Market) -> ColumnElement[bool]:
    return PriorityRow.home_id.in_(select(HomeRow.id).where(HomeRow.market_id == market.id))


def _not_over(
    desk: Desk, actor: Actor, today: date, *conditions: ColumnElement[bool]
) -> list[StoredPriority]:
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        found = priorities_where(session, PRESENT, *conditions)
    return [one for one in found if state_on(today, one.priority) != "Over"]
