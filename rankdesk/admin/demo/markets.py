"""Generated demo markets, so that no page is empty on the first run. They never coexist with real homes."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from models import ChangeRow, HomeRow, MarketRow
from rankdesk.admin.demo import bengaluru, nashville, stay_terms
from rankdesk.admin.demo.experiments import add_demo_experiments
from rankdesk.admin.demo.guests import add_demo_guests
from rankdesk.admin.demo.priorities import add_demo_priorities
from rankdesk.admin.demo.rank_reports import add_demo_rank_reports
from rankdesk.admin.demo.strategies import add_demo_strategies, publish_exploring
from rankdesk.admin.demo.tenants import add_demo_tenants
from rankdesk.core.actors import SYSTEM, Actor
from rankdesk.core.database.bulk import copy_rows
from rankdesk.core.database.locks import Lock
from rankdesk.core.database.statistics import analyze_grown_tables
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.ingest.market_deletion import remove_demo_markets
from rankdesk.inventory.calendars import store_calendars
from rankdesk.inventory.markets import create_market, find_market
from rankdesk.inventory.reposts.storage import store_photos
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import Desk, Write
from rankdesk.store.packed_calendars import calendar_free_from, pack_calendar
from rankdesk.tracking.revenue.refreshing import refresh
from strategies.base.arrays import day_number
from strategies.base.geo import Point
from strategies.base.markets import Market, Period
from strategies.base.phrases import join_with_and

DEMO_MARKET = "Nashville (demo)"
NIGHTS = 365
PAST_NIGHTS = 60  # free ones, so that the simulated guests of earlier days find homes


@dataclass(frozen=True)
class Demo:
    """A demo market's definition. The market can be renamed, so it is identified by its first home's id.

    `populate` stores the homes, and returns a function that adds the history once they can be searched.
    """

    name: str
    about: str
    centre: Point
    lets_by: Period
    first_home_id: str
    populate: Callable[[Desk, Write, Market], Callable[[], None]]
    service_fee: float = 0


def _populate_nashville(desk: Desk, write: Write, market: Market) -> Callable[[], None]:
    random, today = np.random.default_rng(615), market.today(datetime.now(UTC))
    terms_random = np.random.default_rng(616)  # so that a change to the terms moves no home and no booking
    homes = [
        home | stay_terms.generate_fields(terms_random, home)
        for home in nashville.generate_homes(random, today)
    ]
    _store_homes(write, market, homes)
    first = today - timedelta(PAST_NIGHTS)
    planner, calendars = stay_terms.RatePlanner(terms_random, first, PAST_NIGHTS + NIGHTS), {}
    for home in homes:
        blocked = np.zeros(PAST_NIGHTS + NIGHTS, bool)
        blocked[PAST_NIGHTS:] = nashville.generate_nights(random, home, today, NIGHTS)
        calendar = pack_calendar(day_number(first), blocked, day_number(today) + NIGHTS - 1)
        calendars[home["id"]] = planner.with_terms(calendar, home, blocked)
    store_calendars(write, calendars)

    def add_history() -> None:
        add_demo_priorities(desk, homes, today)
        add_demo_rank_reports(desk, market, homes)
        add_demo_guests(desk, market)
        add_demo_strategies(desk)
        add_demo_experiments(desk, market)

    return add_history


def _populate_bengaluru(desk: Desk, write: Write, market: Market) -> Callable[[], None]:
    today = market.today(datetime.now(UTC))
    homes = bengaluru.generate_homes(today)
    _store_homes(write, market, [{"id": home_id} | home.fields for home_id, home in homes.items()])
    days = {home_id: day_number(home.available_from) for home_id, home in homes.items()}
    calendars = {day: calendar_free_from(day, day_number(today)) for day in set(days.values())}
    store_calendars(write, {home_id: calendars[day] for home_id, day in days.items()})
    store_photos(write, {home_id: home.hashes for home_id, home in homes.items()})

    def add_history() -> None:
        publish_exploring(desk, market)
        add_demo_tenants(desk, market)

    return add_history


def _store_homes(write: Write, market: Market, homes: list[dict[str, Any]]) -> None:
    rows = ((market.id, write.revision, *home.values()) for home in homes)
    copy_rows(write.session, HomeRow.__tablename__, ("market_id", "revision", *homes[0]), rows)


DEMOS = {
    "nashville": Demo(
        DEMO_MARKET,
        "2,000 homes let by the night",
        nashville.CENTRE,
        "night",
        "demo-0001",
        _populate_nashville,
        stay_terms.SERVICE_FEE,
    ),
    "bengaluru": Demo(
        "Bengaluru (demo)",
        "22,000 flats and paying-guest rooms let by the month",
        bengaluru.CENTRE,
        "month",
        "blr-00001",
        _populate_bengaluru,
    ),
}


def add_demo(desk: Desk, actor: Actor, demo: Demo = DEMOS["nashville"]) -> None:
    """Generate a demo market with its history. It is refused if it exists, or if any real market does."""
    with desk.write(actor, "demo", f"Generated {demo.name}") as write:
        if real := write.session.scalars(select(MarketRow).filter_by(is_demo=False)).first():
            raise ConflictError(
                f"Demo homes never stand beside real ones: this database has the market “{real.name}”."
            )
        if existing := _find_demo_market(write.session, demo) or find_market(write.session, demo.name):
            raise ConflictError(f"The demo is already there: this database has the market “{existing.name}”.")
        row = create_market(write, demo.name, demo.centre, lets_by=demo.lets_by, is_demo=True)
        row.service_fee = demo.service_fee
        market = market_from_row(row)
        add_history = demo.populate(desk, write, market)
        analyze_grown_tables(write.session)
    add_history()
    with desk.write(SYSTEM, "demo", "Scored the simulated guests' views and bookings") as write:
        now = datetime.now(UTC)
        refresh(write.session, desk.settings, market, market.today(now), now)


def add_demo_on_first_start(desk: Desk) -> None:
    """Add the default demo, but only to an embedded database that nobody has written to."""
    with desk.read() as session:
        is_used = session.scalar(select(exists().where(ChangeRow.action.not_in(["setup", "key"]))))
    if not (is_used or desk.settings.database_url):
        try:
            add_demo(desk, SYSTEM)
        except ConflictError:
            return  # another process, starting at the same time, got there first


def remove_demo(desk: Desk, actor: Actor, demo: Demo | None = None) -> list[str]:
    """Remove one demo market or all, and return their names."""

    def remove(write: Write) -> list[str]:
        market = _find_demo_market(write.session, demo) if demo else None
        names = remove_demo_markets(write, market) if market or not demo else []
        if not names:
            raise RankdeskError(f"There is no {demo.name if demo else 'demo market'} to remove.")
        write.change.summary = f"Removed {join_with_and(names)}"
        return names

    return desk.bulk_write(actor, "demo", remove, locks=[Lock.CALENDARS, Lock.HOMES])


def installed_demos(desk: Desk) -> dict[int, Demo]:
    """Return the demos that the database has, by market id."""
    with desk.read() as session:
        return {market.id: demo for demo in DEMOS.values() if (market := _find_demo_market(session, demo))}


def _find_demo_market(session: Session, demo: Demo) -> MarketRow | None:
    query = select(MarketRow).join(HomeRow).where(HomeRow.id == demo.first_home_id, MarketRow.is_demo)
    return session.scalars(query).first()
