"""Warms a snapshot up: builds the indexes of plain searches before guests are served from it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from rankdesk.store.catalog.snapshot import Snapshot
from strategies.engine import rank
from strategies.search import Search
from strategies.search_areas import Circle


@dataclass(frozen=True, eq=False)
class WarmSnapshot:
    """A snapshot on which a plain search by each strategy in use finds its indexes already built."""

    snapshot: Snapshot = field(default_factory=Snapshot)

    @classmethod
    def of(cls, snapshot: Snapshot) -> "WarmSnapshot":
        """Warm a snapshot by running one search for each live or tested version in each currency."""
        now, searches = datetime.now(UTC), {}
        for market in snapshot.catalog.markets.values():
            search, running = (
                Search(market, market.centre, Circle(0), now),
                snapshot.registry.running_experiments,
            )
            tested = [arm.version for arm in running[market.id].arms] if market.id in running else []
            for version in filter(None, [snapshot.registry.live(market.id, now), *tested]):
                searches[version.id, market.currency] = version.strategy, search
        for strategy, search in searches.values():
            rank(snapshot.catalog, strategy, search, 1)
        return cls(snapshot)
