"""A generated market, so that no page is empty on the first run. It never stands beside real homes."""

from datetime import UTC, datetime

import numpy as np
from sqlalchemy import exists, select

from models import ChangeRow, HomeRow, MarketRow
from rankdesk.actors import SYSTEM, Actor
from rankdesk.calendars import pack, store_calendars
from rankdesk.catalog.loading import market_of
from rankdesk.database.bulk import copy_rows
from rankdesk.demo import nashville
from rankdesk.demo.experiments import add_demo_experiments
from rankdesk.demo.guests import add_demo_guests
from rankdesk.demo.priorities import add_demo_priorities
from rankdesk.demo.standing import add_demo_standing
from rankdesk.demo.strategies import add_demo_strategies
from rankdesk.desk import Desk
from rankdesk.errors import ConflictError, RankdeskError
from rankdesk.markets import create_market, remove_demo_markets
from rankdesk.revenue.refreshing import refresh
from strategies.arrays import day_number

DEMO_MARKET = "Nashville (demo)"
NIGHTS = 365


def add_demo(desk: Desk, actor: Actor) -> None:
    random = np.random.default_rng(615)
    with desk.write(actor, "demo", f"Generated {DEMO_MARKET}") as write:
        if present := write.session.scalars(select(MarketRow)).first():
            cause = (
                "The demo is already there" if present.is_demo else "Demo homes never stand beside real ones"
            )
            raise ConflictError(f"{cause}: this database has the market “{present.name}”.")
        market = market_of(create_market(write, DEMO_MARKET, nashville.CENTRE, is_demo=True))
        today = market.today(datetime.now(UTC))
        homes = nashville.generate_homes(random, today)
        rows = ((market.id, write.revision, *home.values()) for home in homes)
        copy_rows(write.session, HomeRow.__tablename__, ("market_id", "revision", *homes[0]), rows)
        first = day_number(today)
        nights = {home["id"]: nashville.generate_nights(random, home, today, NIGHTS) for home in homes}
        store_calendars(write, {home: pack(first, own, first + NIGHTS - 1) for home, own in nights.items()})
    add_demo_priorities(desk, homes, today)
    add_demo_standing(desk, market, homes)
    add_demo_guests(desk, market)
    add_demo_strategies(desk)
    add_demo_experiments(desk, market)
    with desk.write(SYSTEM, "demo", "Scored the simulated guests' views and bookings") as write:
        refresh(write.session, desk.settings, market, today, datetime.now(UTC))


def add_demo_on_first_start(desk: Desk) -> None:
    """Only an embedded database that nobody has written to gets the demo unasked."""
    with desk.read() as session:
        is_used = session.scalar(select(exists().where(ChangeRow.action.not_in(["setup", "key"]))))
    if not (is_used or desk.settings.database_url):
        try:
            add_demo(desk, SYSTEM)
        except ConflictError:
            return  # another process, starting at the same time, got there first


def remove_demo(desk: Desk, actor: Actor) -> None:
    with desk.write(actor, "demo", "Removed the demo") as write:
        if not remove_demo_markets(write):
            raise RankdeskError("There is no demo market to remove.")
