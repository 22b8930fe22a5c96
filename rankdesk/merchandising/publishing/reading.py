"""Load the snapshot that publishing needs: strategies and markets, without the cost of loading homes."""

from sqlalchemy.orm import Session

from rankdesk.store.catalog.loading import load_markets
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from strategies.index.catalog import Catalog


def snapshot_without_homes(session: Session) -> Snapshot:
    markets = load_markets(session)
    return Snapshot(catalog=Catalog(markets), registry=StrategyRegistry.load(session))
