"""The filters on a home's numbers. A home whose number is unknown fails."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np

from strategies.base.arrays import Mask
from strategies.base.phrases import count_noun
from strategies.candidates import Candidates
from strategies.filters.base import OptionFilter, value_of
from strategies.filters.clauses import Clause, ClauseBuilder
from strategies.filters.options import Objection, Option
from strategies.search import Search


class Bedrooms(OptionFilter):
    name = "bedrooms"
    cause = "it is not listed with that many bedrooms"
    options = (
        Option(
            "bedrooms",
            "whole",
            "Bedrooms, at least",
            "At least this many.",
            highest=10_000,
            headers=("min bedrooms", "bedrooms"),
        ),
    )
    reads = ("bedrooms",)
    missing_data = "a bedroom count"
    stage = 0

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        # Any home has at least no bedrooms, even one whose count is unknown.
        return (cls(bedrooms),) if (bedrooms := search.options["bedrooms"]) else ()

    def keeps(self, homes: Candidates) -> Mask:
        return homes.values("bedrooms") >= self.wanted

    def clause(self, build: ClauseBuilder) -> Clause:
        return build.in_range("bedrooms", gte=self.wanted)

    def asks_for(self, search: Search) -> str:
        return f"with at least {count_noun(self.wanted, 'bedroom')}"

    def reason(self, home: Candidates) -> str:
        bedrooms = value_of(home, "bedrooms")
        has = "Its bedroom count is unknown" if bedrooms is None else f"Has {count_noun(bedrooms, 'bedroom')}"
        return f"{has}; the search was for at least {self.wanted}"

    def none_left(self, homes: Candidates) -> str:
        return f"is known to have at least {count_noun(self.wanted, 'bedroom')}"


class Price(OptionFilter):
    name = "price"
    cause = "its price is outside the guest's range"
    options = (
        Option(
            "min_price",
            "money",
            "Lowest price",
            "In the market's currency, a night or a month. With dates, the total with fees over the nights.",
            headers=("price min",),
        ),
        Option(
            "max_price",
            "money",
            "Highest price",
            "The budget, in the same terms.",
            flags=("--max-price", "--budget"),
            headers=("price max",),
        ),
    )
    reads = ("price",)
    missing_data = "a price"
    stage: Literal[0, 2] = 0

    def __init__(self, lowest: float | None, highest: float | None) -> None:
        self.lowest, self.highest = lowest or 0, np.inf if highest is None else highest

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        (price,) = super().of(search)
        if search.priced_stay:
            price.stage = 2  # pricing a stay takes several steps, so only homes that are free get them
        return (price,)

    @classmethod
    def objection(cls, options: Mapping[str, Any]) -> Objection | None:
        if options.get("min_price", 0) > options.get("max_price", np.inf):
            return Objection(
                "min_price", "is above the highest price", "the lowest price is above the highest"
            )
        return None

    def keeps(self, homes: Candidates) -> Mask:
        prices = homes.values("price")
        return (prices >= self.lowest) & (prices <= self.highest)

    def clause(self, build: ClauseBuilder) -> Clause:
        return build.in_range("price", gte=self.lowest, lte=self.highest)

    def _range(self, search: Search) -> str:
        market = search.market
        if self.highest == np.inf:
            return f"at least {market.format_price(self.lowest)}"
        start = f"{market.format_money(self.lowest)} to" if self.lowest else "at most"
        return f"{start} {market.format_price(self.highest)}"

    def asks_for(self, search: Search) -> str:
        ends = {"from": search.options.get("min_price"), "up to": search.options.get("max_price")}
        limits = " ".join(
            f"{word} {search.market.format_price(end)}" for word, end in ends.items() if end is not None
        )
        return f"{limits} a night" if search.priced_stay else limits  # its results show totals

    def reason(self, home: Candidates) -> str:
        market, price = home.search.market, home.values("price")[0]
        if np.isnan(price):
            on_dates = " for every night of the stay" if home.search.priced_stay else ""
            costs = f"Has no price in {market.currency}{on_dates}"
        elif quotes := home.quotes():
            total = market.format_money(quotes.totals[0])
            costs = f"Costs {market.format_price(price)} a night on those dates, {total} in all"
        else:
            costs = f"Costs {market.format_price(price)}"
        return f"{costs}; the search was for {self._range(home.search)}"

    def none_left(self, homes: Candidates) -> str:
        with_fees = " a night on those dates, with fees" if homes.search.priced_stay else ""
        return f"is known to cost {self._range(homes.search)}{with_fees}"
