"""What publishing reads: strategies and markets, without the cost of loading homes."""

from sqlalchemy.orm import Session

from rankdesk.catalog.library import Library
from rankdesk.catalog.loading import load_markets
from rankdesk.catalog.snapshot import Snapshot
from strategies.catalog import Catalog


def without_homes(session: Session) -> Snapshot:
    markets = load_markets(session)
    return Snapshot(catalog=Catalog(markets), library=Library.load(session))
