"""List the priorities that are live, coming or about to end, and work out when one ends."""

from collections.abc import Collection
from datetime import UTC, date, datetime
from typing import Literal

from sqlalchemy import ColumnElement, or_, select, union
from sqlalchemy.orm import Session

from models import HomeRow, PriorityRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.bulk import is_among
from rankdesk.merchandising.priorities.stored import DATE_FIELDS, IS_CURRENT, StoredPriority, priorities_where
from rankdesk.store.catalog.loading import load_markets
from rankdesk.store.desk import Desk
from strategies.base.markets import Market
from strategies.index.priorities import Priority

ENDING_WITHIN_DAYS = 7

State = Literal["Ending soon", "Live", "Coming", "Over"]


def last_day(priority: Priority) -> date | None:
    """Return the last day on which a priority matters: its own end or its last stay night, if earlier."""
    return min(filter(None, (priority.live_until, priority.stay_until)), default=None)


def ending_field(priority: Priority) -> Literal["live_until", "stay_until"]:
    """Return the name of the field that holds a dated priority's `last_day`."""
    return "live_until" if last_day(priority) == priority.live_until else "stay_until"


def state_on(today: date, priority: Priority) -> State:
    end = last_day(priority)
    if end and end < today:
        return "Over"
    if priority.live_from and priority.live_from > today:
        return "Coming"
    return "Ending soon" if end and (end - today).days < ENDING_WITHIN_DAYS else "Live"


def today_by_home(session: Session, home_ids: Collection[str], as_of: date | None = None) -> dict[str, date]:
    """Map each stored home's id to today's date in its market, or to `as_of` if that is earlier."""
    now = datetime.now(UTC)
    days = {market.id: min(market.today(now), as_of or date.max) for market in load_markets(session).values()}
    homes = session.execute(select(HomeRow.id, HomeRow.market_id).where(is_among(HomeRow.id, home_ids)))
    return {home_id: days[market_id] for home_id, market_id in homes}


def priorities_of(desk: Desk, actor: Actor, home_id: str, today: date) -> list[StoredPriority]:
    """Return a home's base priority, if one was set, and its dated priorities that are not over."""
    return _unexpired(desk, actor, today, PriorityRow.home_id == home_id)


def market_priorities(desk: Desk, actor: Actor, market: Market, today: date) -> list[StoredPriority]:
    """Return the base priorities of a market's homes, and their dated priorities that are not over."""
    return _unexpired(desk, actor, today, _in_market(market))


def dated_timeline(desk: Desk, actor: Actor, market: Market, today: date) -> list[StoredPriority]:
    """Return a market's dated priorities that are not over, those that end soonest first."""
    is_dated = or_(*(getattr(PriorityRow, name).is_not(None) for name in DATE_FIELDS))
    dated = _unexpired(desk, actor, today, _in_market(market), is_dated)
    return sorted(dated, key=lambda stored: last_day(stored.priority) or date.max)


def changes_since(desk: Desk, actor: Actor, market: Market, revision: int) -> set[int]:
    """Return the ids of the changes after `revision` that set or ended a priority in a market."""
    actor.require(Right.SEE_INSIDE)
    columns = PriorityRow.added_in, PriorityRow.removed_in
    query = union(*(select(column).where(column > revision, _in_market(market)) for column in columns))
    with desk.read() as session:
        return set(session.scalars(query))


def _in_market(market: Market) -> ColumnElement[bool]:
    return PriorityRow.home_id.in_(select(HomeRow.id).where(HomeRow.market_id == market.id))


def _unexpired(
    desk: Desk, actor: Actor, today: date, *conditions: ColumnElement[bool]
) -> list[StoredPriority]:
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        current = priorities_where(session, IS_CURRENT, *conditions)
    return [stored for stored in current if state_on(today, stored.priority) != "Over"]
