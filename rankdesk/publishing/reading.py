"""What publishing reads: strategies and markets, without the cost of loading homes."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from models import MarketRow
from rankdesk.catalog.library import Library
from rankdesk.catalog.loading import market_of
from rankdesk.catalog.snapshot import Snapshot
from strategies.catalog import Catalog


def without_homes(session: Session) -> Snapshot:
    markets = {row.id: market_of(row) for row in session.scalars(select(MarketRow))}
    return Snapshot(catalog=Catalog(markets), library=Library.load(session))
