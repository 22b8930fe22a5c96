"""The demo's rank reports: a month of simulated ranks, and two requests from support, one answered."""

from datetime import UTC, datetime, timedelta
from typing import Any

from rankdesk.analysis.rank_reports.requests import close_request, create_look_request
from rankdesk.analysis.rank_reports.snapshots import take_snapshot
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from strategies.base.markets import Market

DAYS_AGO = range(28, 0, -4)


def add_demo_rank_reports(desk: Desk, market: Market, homes: list[dict[str, Any]]) -> None:
    """Add rank snapshots and requests.

    The snapshots are computed now for earlier days, so every chart calls them simulated.
    """
    snapshot, now = desk.snapshot(), datetime.now(UTC)
    with desk.write(SYSTEM, "demo", "Simulated a month of ranks") as write:
        for ago in DAYS_AGO:
            take_snapshot(desk, write.session, snapshot, market, market.today(now) - timedelta(ago), now)
    active = [home for home in homes if home["active"]]
    small = next(home for home in active if home["capacity"] <= 2 and home["reviews"])
    request_id = create_look_request(
        desk, SYSTEM, small["id"], "Demo: the owner searched for six guests and it was missing."
    )
    close_request(
        desk, SYSTEM, request_id, f"Demo: it sleeps {small['capacity']}, so that is right. No change."
    )
    new = [home for home in active if not home["reviews"]][1]
    create_look_request(
        desk, SYSTEM, new["id"], "Demo: no bookings or reviews yet. Could it get a launch boost?"
    )
