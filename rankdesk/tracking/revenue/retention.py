"""Delete imported traffic that is past its retention period."""

from datetime import date, timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from models import TrafficRow
from rankdesk.tracking.revenue.sources import home_ids_of
from strategies.base.markets import Market
from strategies.index.traffic import LONGEST_WINDOW_DAYS


def purge_traffic(session: Session, market: Market, cutoff: date) -> int:
    """Delete a market's traffic from before `cutoff`, and count the rows.

    Traffic stays until its first import is before `cutoff` too. The last 30 days that it has stay however
    old they are, so that they can always be scored.
    """
    row, is_in_market = TrafficRow, TrafficRow.home_id.in_(home_ids_of(market))
    last = session.scalar(select(func.max(row.day)).where(is_in_market))
    if last is None:
        return 0
    old = delete(row).where(
        is_in_market, row.day < min(cutoff, last - timedelta(LONGEST_WINDOW_DAYS)), row.received_on < cutoff
    )
    return session.connection().execute(old).rowcount
