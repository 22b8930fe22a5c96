"""What a guest asks for."""

from dataclasses import dataclass
from datetime import date, datetime

from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.base.stays import Stay
from strategies.base.taste import Taste
from strategies.search_areas import SearchArea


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
