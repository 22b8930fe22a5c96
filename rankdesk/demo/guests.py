"""Four weeks of simulated guests, who search through the real engine, click and sometimes book.

They are the forecast's guests, under its usual assumptions. Every row is marked as simulated.
"""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from pydantic_core import to_json

from models import EventRow, SearchPageRow, SearchRow
from rankdesk.actors import SYSTEM
from rankdesk.database.bulk import copy_rows
from rankdesk.desk import Desk
from rankdesk.forecast.assumptions import Assumptions
from rankdesk.forecast.guests import Crowd, Taste
from strategies.engine import rank
from strategies.markets import Market
from strategies.search import PAGE_SIZE

SEARCHES, VISITORS, DAYS = 1_000, 600, 28
SIMULATED = "simulated"

Row = dict[str, Any]


def add_demo_guests(desk: Desk, market: Market) -> None:
    random, snapshot, now = np.random.default_rng(615), desk.snapshot(), datetime.now(UTC)
    catalog = snapshot.catalog
    crowd = Crowd(catalog, market, now)
    taste = Taste(catalog, crowd.norms, Assumptions(), random)
    version = snapshot.library.live(market.id, now)
    searches: list[Row] = []
    pages: list[Row] = []
    events: list[Row] = []
    ages = np.sort(random.uniform(0.02, DAYS, SEARCHES))[::-1]
    for number, guest in enumerate(crowd.arrivals(random, [now - timedelta(age) for age in ages]), 1):
        search = guest.search
        ranking = rank(catalog, version.strategy, search, PAGE_SIZE)
        search_id, visitor_id = f"demo-search-{number}", f"demo-guest-{random.integers(VISITORS) + 1}"
        options = {"place": guest.place, "guests": search.guests, **asdict(guest.stay)}
        shared = {"visitor_id": visitor_id, "market_id": market.id, "source": SIMULATED}
        searches.append(
            shared
            | search.centre._asdict()
            | {"id": search_id, "searched_at": search.now, "total": ranking.total}
            | {"version_id": version.id, "strategy": version.reference, "revision": snapshot.revision}
            | {"options": to_json({name: value for name, value in options.items() if value}).decode()}
        )
        pages.append(
            {
                "search_id": search_id,
                "first_position": 1,
                "shown_at": search.now,
                "home_ids": ranking.home_ids,
            }
        )
        for kind, home_id, seconds, revenue in taste.deeds(random, catalog, guest, ranking.home_ids):
            if (moment := search.now + timedelta(seconds=seconds)) < now:
                booking_id = f"demo-booking-{number}" if kind in ("booking", "cancellation") else None
                events.append(
                    shared
                    | {"id": f"demo-event-{len(events)}", "type": kind, "occurred_at": moment}
                    | {"search_id": search_id, "home_id": home_id, "sent_by": SYSTEM.name}
                    | {"revenue": revenue, "booking_id": booking_id}
                )
    with desk.write(SYSTEM, "demo", "Simulated four weeks of guests") as write:
        for table, rows in ((SearchRow, searches), (SearchPageRow, pages), (EventRow, events)):
            copy_rows(write.session, table.__tablename__, list(rows[0]), (list(row.values()) for row in rows))
