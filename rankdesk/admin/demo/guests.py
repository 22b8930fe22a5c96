"""Four weeks of simulated guests, who search through the real engine, click and sometimes book.

They are the forecast's guests, under its default assumptions. Every row is marked as simulated.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from pydantic_core import to_json

from models import EventRow, SearchRow
from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.guests import ChoiceModel, Guest, GuestPopulation
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.bulk import copy_rows, driver_connection
from rankdesk.core.database.statistics import analyze_grown_tables
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.store.desk import Desk, Write
from rankdesk.tracking.attribution import SIMULATED
from rankdesk.tracking.impressions import array_text, insert_pages
from strategies.base.markets import Market
from strategies.engine import Ranking, rank

SEARCHES, VISITORS, DAYS = 1_000, 600, 28
# Each page's homes are sent as one text, because lists are slow to send. The demo's ids have no commas.
STORE_PAGES = insert_pages("""
    SELECT search_id, 1, shown_at, NULL, string_to_array(homes, ','), prices::float8[], NULL
    FROM unnest(%s::text[], %s::timestamptz[], %s::text[], %s::text[])
        AS page (search_id, shown_at, homes, prices)
""")

Row = dict[str, Any]


class SimulatedLog:
    """Simulated guests' searches and events, gathered as rows. Their ids begin with `prefix`."""

    def __init__(self, snapshot: Snapshot, market: Market, prefix: str) -> None:
        self.snapshot, self.prefix = snapshot, prefix
        self.random, self.now = np.random.default_rng(615), datetime.now(UTC)
        self.population = GuestPopulation(snapshot.catalog, market, self.now)
        self.choice_model = ChoiceModel(snapshot.catalog, self.population.norms, Assumptions(), self.random)
        self._searches: list[Row] = []
        self._pages: list[tuple[str, datetime, str, str | None]] = []
        self._events: list[Row] = []

    @property
    def next_search_id(self) -> str:
        return f"{self.prefix}-search-{len(self._searches) + 1}"

    def arrivals(self, number: int, from_days_ago: float, to_days_ago: float = 0.02) -> list[Guest]:
        """Generate `number` guests at random times in a span of past days, oldest first."""
        ages = np.sort(self.random.uniform(to_days_ago, from_days_ago, number))[::-1]
        return self.population.draw_guests(self.random, [self.now - timedelta(age) for age in ages])

    def rank_page(self, guest: Guest, version: Version) -> Ranking:
        """Rank the first page of a guest's search."""
        return rank(self.snapshot.catalog, version.strategy, guest.search, guest.search.market.page_size)

    def add(self, guest: Guest, version: Version, ranking: Ranking, visitor_id: str, **columns: Any) -> None:
        """Record a guest's search, its page and the simulated events. `columns` go in the search's row."""
        search, number, home_ids = guest.search, len(self._searches) + 1, ranking.home_ids
        search_id, stay = self.next_search_id, guest.stay
        options: Row = {"place": guest.place, "guests": search.guests}
        if search.market.is_monthly:
            options |= {"move_in": stay.check_in, **search.options}
        else:
            options |= {"check_in": stay.check_in, "check_out": stay.check_out}
        shared = {"visitor_id": visitor_id, "market_id": search.market.id, "source": SIMULATED}
        self._searches.append(
            shared
            | search.centre._asdict()
            | {"id": search_id, "searched_at": search.now, "total": ranking.total}
            | {"version_id": version.id, "strategy": version.reference, "revision": self.snapshot.revision}
            | {"options": to_json({name: value for name, value in options.items() if value}).decode()}
            | columns
        )
        quotes = ranking.homes.quotes()
        prices = quotes.totals if quotes else ranking.catalog.homes["price"].take(ranking.rows)
        self._pages.append((search_id, search.now, ",".join(home_ids), array_text(prices)))
        for kind, home_id, seconds, revenue in self.choice_model.simulate_events(
            self.random, self.snapshot.catalog, guest, home_ids
        ):
            if (moment := search.now + timedelta(seconds=seconds)) < self.now:
                has_booking_id = kind in ("booking", "cancellation")
                self._events.append(
                    shared
                    | {"id": f"{self.prefix}-event-{len(self._events)}", "type": kind, "occurred_at": moment}
                    | {"search_id": search_id, "home_id": home_id, "sent_by": SYSTEM.name, "revenue": revenue}
                    | {"booking_id": f"{self.prefix}-booking-{number}" if has_booking_id else None}
                )

    def store(self, write: Write) -> None:
        """Bulk-insert the gathered rows."""
        for table, rows in ((SearchRow, self._searches), (EventRow, self._events)):
            copy_rows(write.session, table.__tablename__, list(rows[0]), (list(row.values()) for row in rows))
        driver_connection(write.session).execute(
            STORE_PAGES, [list(column) for column in zip(*self._pages, strict=True)]
        )
        analyze_grown_tables(write.session)


def add_demo_guests(desk: Desk, market: Market) -> None:
    """Simulate and store four weeks of searches under the market's live strategy."""
    log = SimulatedLog(desk.snapshot(), market, "demo")
    version = log.snapshot.registry.live(market.id, log.now)
    for guest in log.arrivals(SEARCHES, DAYS):
        visitor_id = f"demo-guest-{log.random.integers(VISITORS) + 1}"
        log.add(guest, version, log.rank_page(guest, version), visitor_id)
    with desk.write(SYSTEM, "demo", "Simulated four weeks of guests") as write:
        log.store(write)
