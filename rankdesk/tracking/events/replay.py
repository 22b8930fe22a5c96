"""Reconstruct from the log what one guest saw and did in a search."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import EventRow, SearchRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import Query
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk
from rankdesk.store.home_history import PastHome, homes_as_of
from rankdesk.tracking.attribution import follows_search
from rankdesk.tracking.events.logged import logged_search
from rankdesk.tracking.impressions import LoggedOffer, homes_by_position, logged_offers
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of
from strategies.strategy import Strategy

MAX_EVENTS = 500
NO_RINGS = Strategy(sort="distance")  # stands in for a strategy that is unknown or deleted


@dataclass(frozen=True, eq=False)
class Replay:
    """A logged search as the guest saw it. Nothing is ranked again.

    `shown` has the id of the home in each position, in order. `ranking` holds those of them that are stored,
    with their details at the time, and `positions` gives the position of each of its rows. `version` is None
    if the strategy is unknown or deleted. `offers` has the price and dates of each home that was logged with
    them, by id.
    """

    row: SearchRow
    query: Query
    version: Version | None
    shown: dict[int, str]
    ranking: Ranking
    positions: list[int]
    has_later_details: bool
    events: list[EventRow]
    offers: dict[str, LoggedOffer]

    def position_of(self, home_id: str) -> int | None:
        return next((position for position, shown_id in self.shown.items() if shown_id == home_id), None)


def replay(desk: Desk, actor: Actor, search_id: str) -> Replay:
    """Load a logged search with its results, its homes' details at the time, and the guest's events."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        row = session.get(SearchRow, search_id.replace("\0", ""))
        if row is None:
            raise RankdeskError(f"No search with the id “{search_id}” is in the log.")
        shown = homes_by_position(session, row.id)
        offers = logged_offers(session, [row.id]).get(row.id, {})
        events = _following_events(session, row, set(shown.values()))
        homes = homes_as_of(session, set(shown.values()), row.revision or row.searched_at)
    snapshot = desk.snapshot()
    request, search = logged_search(row, snapshot, desk.settings)
    version = next((stored for stored in snapshot.registry.versions if stored.id == row.version_id), None)
    live = snapshot.registry.live(row.market_id, row.searched_at)

    first_positions: dict[str, int] = {}  # a home can come twice, when it moves down between two pages
    for position, home_id in shown.items():
        if home_id in homes:
            first_positions.setdefault(home_id, position)
    catalog = _past_catalog(snapshot.catalog, homes)
    rows = catalog.homes.rows_of(list(first_positions))
    miles = Candidates(catalog, search, np.arange(len(rows))).miles[rows]
    strategy = version.strategy if version else NO_RINGS
    rings = strategy.onion.rings_of(search, miles) if strategy.onion else None
    return Replay(
        row,
        Query(snapshot, request, search, version or live, live),
        version,
        shown,
        Ranking(catalog, strategy, search, len(rows), rows, miles, None, rings),
        list(first_positions.values()),
        any(home.is_earliest_known for home in homes.values()),
        events,
        offers,
    )


def _past_catalog(current: Catalog, homes: dict[str, PastHome]) -> Catalog:
    columns = columns_of([home.fields for home in homes.values()]) if homes else None
    return Catalog(current.markets).with_changes(homes=columns)


def _following_events(session: Session, row: SearchRow, home_ids: set[str]) -> list[EventRow]:
    """Return the events that follow a search, in order of time, with the cancellations of its bookings."""
    follows = follows_search(row, home_ids)
    query = select(EventRow).where(follows).order_by(EventRow.booking_id.is_(None), EventRow.occurred_at)
    events = set(session.scalars(query.limit(MAX_EVENTS)))
    bookings = [event.booking_id for event in events if event.booking_id]
    events |= set(session.scalars(select(EventRow).where(EventRow.booking_id.in_(bookings))))
    return sorted(events, key=lambda event: (event.occurred_at, event.type != "click", event.id))
