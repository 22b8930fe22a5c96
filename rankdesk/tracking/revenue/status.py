"""Tell staff what data a market's scores of revenue per view come from, and whether they still count."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import select

from models import TaskRunRow
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.lifecycle import SUCCEEDED
from rankdesk.tracking.revenue.refreshing import JOB, describe_basis
from strategies.base.markets import Market
from strategies.base.phrases import long_date
from strategies.index.catalog import Catalog
from strategies.index.traffic import RPV_LIFETIME


@dataclass(frozen=True)
class Status:
    """A sentence for staff on a market's revenue-per-view scores."""

    text: str
    is_warning: bool = False


def status_of(desk: Desk, catalog: Catalog, market: Market, now: datetime) -> Status:
    """Describe the state of a market's scores. The cause of a failed refresh is left to the Jobs page."""
    traffic, run = catalog.traffic.get(market.id), TaskRunRow
    finished = select(run).filter_by(job=JOB, market_id=market.id).where(run.finished_at.is_not(None))
    with desk.read() as session:
        last = session.scalars(finished.order_by(run.finished_at.desc()).limit(1)).first()
    refreshed_at = traffic.refreshed_at if traffic else None
    failed_at = last.finished_at if last and last.state != SUCCEEDED else None
    expiry = describe_expiry(market, refreshed_at, now)
    if failed_at and not (refreshed_at and refreshed_at > failed_at):
        return Status(f"The last refresh of revenue per view failed; Data > Jobs says why. {expiry}", True)
    if not traffic:
        return Status("Revenue per view (RPV) is a neutral 1 for every home, until views are known.")
    if market.id in catalog.markets_with_expired_rpv(now):
        return Status(f"Revenue per view lapses after two days without a refresh. {expiry}", True)
    return Status(f"Revenue per view (RPV) is from {describe_basis(market, traffic.source, traffic.as_of)}.")


def describe_expiry(market: Market, refreshed_at: datetime | None, now: datetime) -> str:
    """Say when a market's scores expire, or did, without another refresh."""
    if refreshed_at is None:
        return "Every home is neutral."
    until = (refreshed_at + RPV_LIFETIME).astimezone(ZoneInfo(market.time_zone))
    moment = f"{long_date(until.date())}, {until:%H:%M %Z}"
    if until <= now:
        return f"Every home is neutral from {moment}."
    return f"The last good scores count until {moment}; then every home is neutral."
