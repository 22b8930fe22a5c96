"""Plain sorts. Unknown values go last in either direction, and priority plays no part."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from strategies.base.arrays import Floats
from strategies.candidates import Candidates

SortName = Literal["distance", "capacity", "bedrooms", "price", "price-high", "newest", "reviews"]


@dataclass(frozen=True)
class Sort:
    """An order by the named `values`, the most significant first, or by distance if there are none."""

    description: str
    values: tuple[str, ...] = ()
    highest_first: bool = True

    def keys(self, homes: Candidates) -> list[Floats]:
        """Return keys to sort ascending, the most significant first."""
        sign = -1 if self.highest_first else 1
        return [np.fmin(sign * homes.values(name), np.inf) for name in self.values] or [homes.miles]


SORTS: dict[SortName, Sort] = {
    "distance": Sort("Nearest first"),
    "capacity": Sort("Homes that sleep the most first", ("capacity",)),
    "bedrooms": Sort("Most bedrooms first", ("bedrooms",)),
    "price": Sort("Cheapest first", ("price",), highest_first=False),
    "price-high": Sort("Dearest first", ("price",)),
    "newest": Sort("Latest listed first", ("listed_on",)),
    "reviews": Sort("Most stars, to the nearest half, then most good reviews", ("stars", "good_reviews")),
}
