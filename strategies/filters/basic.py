"""The filters that follow from a search's market and party."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from strategies.base.arrays import Mask
from strategies.base.phrases import count_noun
from strategies.candidates import Candidates
from strategies.filters.base import Filter, value_of
from strategies.filters.clauses import Clause, ClauseBuilder, all_of, none_of
from strategies.index.catalog import Catalog
from strategies.search import Search


class Active(Filter):
    name = "active"
    cause = "it is deactivated"
    stage = 0

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.homes["active"].take(homes.rows)

    def clause(self, build: ClauseBuilder) -> Clause:
        return {"term": {"active": True}}

    def reason(self, home: Candidates) -> str:
        return "Deactivated, so it shows in no search"

    def none_left(self, homes: Candidates) -> str:
        return "is active"


class SameRentalPeriod(Filter):
    """Fails a home let by another period, since a night's price and a month's cannot share an order."""

    name = "lets_by"
    cause = "it is let by another period than the market searched"
    stage = 0

    def can_fail(self, catalog: Catalog) -> bool:
        return len(catalog.markets) > 1

    def keeps(self, homes: Candidates) -> Mask:
        if others := homes.catalog.markets_not_letting_by[homes.search.market.lets_by]:
            is_alike = np.ones(max(homes.catalog.markets) + 1, bool)
            is_alike[others] = False
            return is_alike.take(homes.catalog.homes["market"].take(homes.rows))
        return np.ones(len(homes), bool)

    def clause(self, build: ClauseBuilder) -> Clause:
        others = build.markets.markets_not_letting_by[build.search.market.lets_by]
        return none_of({"terms": {"market": others}}) if others else all_of()

    def reason(self, home: Candidates) -> str:
        market = home.catalog.market_of(int(home.rows[0]))
        return (
            f"Let by the {market.lets_by}; the search was for homes let by the {home.search.market.lets_by}"
        )

    def none_left(self, homes: Candidates) -> str:
        return f"is let by the {homes.search.market.lets_by}"


class Guests(Filter):
    name = "guests"
    cause = "it is not listed as large enough for the party"
    stage = 0

    def __init__(self, guests: int) -> None:
        self.guests = guests

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        # One guest fits any home, even one whose capacity is unknown.
        return (cls(search.guests),) if search.guests and search.guests > 1 else ()

    def keeps(self, homes: Candidates) -> Mask:
        return homes.values("capacity") >= self.guests

    def clause(self, build: ClauseBuilder) -> Clause:
        return build.in_range("capacity", gte=self.guests)

    @staticmethod
    def words(search: Search) -> str:
        """Describe a search's party, such as "for 6 guests". It is empty if none is given."""
        return f"for {count_noun(search.guests, 'guest')}" if search.guests else ""

    def reason(self, home: Candidates) -> str:
        capacity = value_of(home, "capacity")
        sleeps = "How many it sleeps is unknown" if capacity is None else f"Sleeps {capacity}"
        return f"{sleeps}; the search was for {self.guests}"

    def none_left(self, homes: Candidates) -> str:
        return f"is known to sleep {self.guests} guests"
