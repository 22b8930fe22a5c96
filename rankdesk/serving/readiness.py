"""Telling a search that takes no time from one that must first build an index, or cross a continent."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rankdesk.catalog.snapshot import Snapshot
from rankdesk.searches import Query
from strategies.engine import rank
from strategies.search import Search
from strategies.search_areas import Circle, WholeMarket

SMALL_CATALOG = 30_000
NEARBY_MILES = 50


@dataclass(frozen=True, eq=False)
class Ready:
    """A snapshot, and the kinds of search that have run on its homes and so left their indexes behind."""

    snapshot: Snapshot = field(default_factory=Snapshot)
    kinds: set[Hashable] = field(default_factory=set)

    def advanced(self, snapshot: Snapshot) -> "Ready":
        """A later snapshot, on which a plain search by each strategy in use is quick at once."""
        old, new = self.snapshot.catalog, snapshot.catalog
        kinds = self.kinds if new.homes is old.homes and new.markets == old.markets else set()
        now, plain = datetime.now(UTC), {}
        for market in new.markets.values():
            search, running = Search(market, market.centre, Circle(0), now), snapshot.library.running
            tested = [arm.version for arm in running[market.id].arms] if market.id in running else []
            for version in filter(None, [snapshot.library.live(market.id, now), *tested]):
                plain[_kind(version.id, search)] = version.strategy, search
        for kind, (strategy, search) in plain.items():
            rank(new, strategy, search, 1)
            kinds.add(kind)
        return Ready(snapshot, kinds)


def kind_of(query: Query) -> Hashable:
    """Equal for searches that rest on the same indexes."""
    return _kind(query.version.id, query.search)


def _kind(version_id: int, search: Search) -> Hashable:
    return (
        version_id,
        search.market.currency,
        search.area if isinstance(search.area, WholeMarket) else None,
        search.min_price is None and search.max_price is None,
        (not search.home_type, not search.gender, not search.tags, not search.keyword),
        frozenset(name for name, _ in search.attributes),
    )


def may_be_slow(query: Query) -> bool:
    """Whether it may cover more homes than a city has, or needs a taste or a model.

    Those first have to learn of each market that they meet, and a model again each day.
    """
    if query.search.taste or query.version.strategy.window:
        return True
    if len(query.snapshot.catalog.homes) <= SMALL_CATALOG:
        return False
    reach = query.search.area.reach_miles(query.search.centre)
    return reach is None or reach > NEARBY_MILES
