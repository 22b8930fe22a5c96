"""`Search`, the engine's input: a guest's validated request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.base.stays import Stay
from strategies.base.taste import Taste
from strategies.search_areas import SearchArea


@dataclass(frozen=True)
class Search:
    """A valid search: where, when, for how many, and with which filters.

    `options` holds the filters' options that are given, by name, such as {"max_price": 200}. None is never a
    value; `given_options` leaves it out. Prices are in the market's currency.

    `seed` drives any random choice, such as exploration. A preview has none, so nothing in it is random.
    """

    market: Market
    centre: Point
    area: SearchArea
    now: datetime
    guests: int | None = None
    stay: Stay | None = None
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    seed: str | None = None
    taste: Taste | None = None  # of a member who has a history

    @property
    def keyword(self) -> str | None:
        """The keyword filter's text, which also decides relevance."""
        return self.options.get("keyword")

    @property
    def today(self) -> date:
        return self.market.today(self.now)

    @property
    def is_past(self) -> bool:
        """Whether the stay begins before today, in the market's time zone, however far it may be moved."""
        return self.stay is not None and (self.today - self.stay.check_in).days > self.stay.flex_days

    @property
    def priced_stay(self) -> Stay | None:
        """The stay whose total over its nights is this search's price. None where the home's own price is."""
        stay = self.stay
        return stay if stay and not stay.is_move_in and not self.market.is_monthly else None
