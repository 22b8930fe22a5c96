"""Four weeks of simulated guests, who search through the real engine, click and sometimes book.

Every row is marked as simulated. Attention fades down the list, and good reviews and a low price for each
guest appeal. Those are assumptions that fill the pages, and say nothing about real guests.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from pydantic_core import to_json

from models import EventRow, SearchPageRow, SearchRow
from rankdesk.actors import SYSTEM
from rankdesk.database.bulk import copy_rows
from rankdesk.desk import Desk
from rankdesk.typical import typical_searches
from strategies.engine import Ranking, rank
from strategies.markets import Market
from strategies.search import PAGE_SIZE, Stay

SEARCHES, VISITORS, DAYS = 1_000, 600, 28
SIMULATED = "simulated"
# The chance of each step once a home is clicked, and the seconds it comes after the click.
AFTER_A_CLICK = {"long_view": (0.45, 30), "favorite": (0.12, 45), "owner_contact": (0.06, 150)}
BOOKS, CANCELS = 0.07, 0.1

Row = dict[str, Any]


def add_demo_guests(desk: Desk, market: Market) -> None:
    random, snapshot, now = np.random.default_rng(615), desk.snapshot(), datetime.now(UTC)
    typical = typical_searches(snapshot.catalog, market, now, SEARCHES)
    version = snapshot.library.live(market.id, now)
    searches: list[Row] = []
    pages: list[Row] = []
    events: list[Row] = []
    ages = np.sort(random.uniform(0.02, DAYS, SEARCHES))[::-1]
    for number, (chosen, age) in enumerate(zip(random.permutation(len(typical)), ages, strict=False), 1):
        search = replace(typical.searches[chosen], now=now - timedelta(age))
        ranking = rank(snapshot.catalog, version.strategy, search, PAGE_SIZE)
        search_id, visitor_id = f"demo-search-{number}", f"demo-guest-{random.integers(VISITORS) + 1}"
        options = {"place": typical.places[chosen], "guests": search.guests, **_dates(search.stay)}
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
        for kind, home_id, seconds, revenue in _deeds(random, ranking):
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


def _dates(stay: Stay | None) -> Row:
    return {"check_in": stay.check_in, "check_out": stay.check_out} if stay else {}


def _deeds(random: np.random.Generator, ranking: Ranking) -> Iterator[tuple[str, str, float, float | None]]:
    """Each event's type, home, seconds after the search, and revenue. A guest who books stops looking."""
    homes, search, rows = ranking.catalog.homes, ranking.search, ranking.rows
    prices, ids = homes["price"][rows], ranking.home_ids
    liked = (
        np.nan_to_num(homes["rating"][rows] - 4.7) + np.log10(1 + np.nan_to_num(homes["reviews"][rows])) / 2
    )
    dear = np.nan_to_num(np.log(prices / (60 + 35 * (search.guests or 2))))
    chances = 1 / (1 + np.exp(1.5 + dear - liked)) / np.arange(1, len(rows) + 1) ** 0.8
    seconds = 0.0
    for place in np.flatnonzero(random.random(len(rows)) < chances):
        seconds += random.uniform(5, 200)
        yield "click", ids[place], seconds, None
        for kind, (chance, after) in AFTER_A_CLICK.items():
            if random.random() < chance:
                yield kind, ids[place], seconds + after, None
        if search.stay and prices[place] > 0 and random.random() < BOOKS:
            yield "booking", ids[place], seconds + 400, float(prices[place] * search.stay.nights)
            if random.random() < CANCELS:
                yield "cancellation", ids[place], random.uniform(1, 10) * 86_400, None
            return
