"""One consistent view of the database at one revision."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rankdesk.core.errors import RankdeskError
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.market_names import MarketNames
from strategies.base.markets import Market
from strategies.index.catalog import Catalog
from strategies.index.text import fold


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An immutable view of the catalog and the strategies at one revision.

    `outlines` holds each market's imported area outlines as WKB, with the name that people see.
    `renamed_areas` maps each market's former area names, folded, to the current ones. `cache` is for results
    that are costly to derive from the snapshot and the search log, and are dropped with it.
    """

    revision: int = 0
    catalog: Catalog = field(default_factory=Catalog)
    registry: StrategyRegistry = field(default_factory=StrategyRegistry)
    outlines: dict[int, tuple[tuple[str, bytes], ...]] = field(default_factory=dict)
    renamed_areas: dict[int, dict[str, str]] = field(default_factory=dict)
    cache: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    def unchanged_at(self, revision: int) -> "Snapshot":
        """Return this snapshot, cache included, at a later revision whose changes did not affect it."""
        later = replace(self, revision=revision)
        later.cache.update(self.cache)
        return later

    @property
    def markets(self) -> list[Market]:
        """The markets, in order of name."""
        return sorted(self.catalog.markets.values(), key=lambda market: fold(market.name))

    @cached_property
    def _market_names(self) -> MarketNames[Market]:
        return MarketNames(self.catalog.markets.values())

    def find_market(self, name: str) -> Market | None:
        """Return the market with this name, or else one that had it, so that a renaming breaks no link."""
        return self._market_names.find(name)

    def market(self, name: str) -> Market:
        """Return the market as `find_market` does, or raise an error that lists the markets."""
        if market := self.find_market(name):
            return market
        known = ", ".join(market.name for market in self.markets)
        hint = f"There are: {known}." if known else "Import homes to make one."
        raise RankdeskError(f"There is no market “{name}”. {hint}")

    def row_of(self, home_id: str) -> int:
        """Return a home's row in the catalog, or raise if there is no such home."""
        row = int(self.catalog.homes.rows_of([home_id])[0])
        if row < 0:
            raise RankdeskError(f"There is no home with the id “{home_id}”.")
        return row
