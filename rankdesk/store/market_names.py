"""Finding a market by its present name or a former one, so that renaming it breaks no link or file."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from models import MarketRow
from strategies.base.markets import Market
from strategies.index.text import fold

AnyMarket = TypeVar("AnyMarket", Market, MarketRow)


class MarketNames(Generic[AnyMarket]):
    """Some markets by every name that they have had, whatever its letter case and accents.

    A present name beats a former one. A name that several markets once had means the oldest of them.
    """

    def __init__(self, markets: Iterable[AnyMarket]) -> None:
        newest_first = sorted(markets, key=lambda market: -market.id)
        former = {fold(name): market for market in newest_first for name in market.former_names}
        present = {fold(market.name): market for market in newest_first}
        self._markets: dict[str, AnyMarket] = former | present

    def find(self, name: str) -> AnyMarket | None:
        return self._markets.get(fold(name))
