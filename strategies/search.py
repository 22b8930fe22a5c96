"""What a guest asks for."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from strategies.arrays import day_number
from strategies.geo import Point
from strategies.markets import NIGHTS_A_MONTH, Market
from strategies.search_areas import SearchArea
from strategies.taste import Taste


@dataclass(frozen=True)
class Stay:
    """A move-in has no end. It stands for its first month, and meets any minimum stay."""

    check_in: date
    check_out: date
    is_move_in: bool = False

    @classmethod
    def moving_in(cls, day: date) -> Self:
        return cls(day, day + timedelta(NIGHTS_A_MONTH), is_move_in=True)

    @property
    def start(self) -> int:
        return day_number(self.check_in)

    @property
    def stop(self) -> int:
        return day_number(self.check_out)

    @property
    def nights(self) -> int:
        return (self.check_out - self.check_in).days


@dataclass(frozen=True)
class Search:
    """A valid search. Prices are in the market's currency, and `bedrooms` is a minimum.

    `seed` decides whatever is left to chance. A preview has none, and nothing in it is.
    """

    market: Market
    centre: Point
    area: SearchArea
    now: datetime
    guests: int | None = None
    stay: Stay | None = None
    min_price: float | None = None
    max_price: float | None = None
    bedrooms: int | None = None
    home_type: str | None = None
    gender: str | None = None
    tags: tuple[str, ...] = ()
    keyword: str | None = None
    attributes: tuple[tuple[str, str], ...] = ()
    seed: str | None = None
    taste: Taste | None = None  # of a member who has a history

    @property
    def today(self) -> date:
        return self.market.today(self.now)

    @property
    def is_past(self) -> bool:
        """Whether its stay begins before its own day, on the market's clock."""
        return self.stay is not None and self.stay.check_in < self.today
