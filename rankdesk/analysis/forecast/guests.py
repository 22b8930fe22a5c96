"""Simulated guests: who comes, what they look at and what they choose.

They see what a real guest sees: a list of homes with prices, reviews and distances. They know nothing of
the strategy, of scores or of priority. Nothing here reads a database or a clock, or changes a catalog.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.core.fairness import attention
from rankdesk.tracking.query_sets import FRIDAY, STAYS, WEEKS_AHEAD, TypicalSearches, typical_searches
from strategies.base.arrays import Floats, Ints
from strategies.base.geo import miles_from
from strategies.base.markets import NIGHTS_A_MONTH, Market
from strategies.base.stays import Stay
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.values import values_of

KINDS_OF_SEARCH = 1_000
SHAPES = {shape: share for shape, share in STAYS.items() if shape}
# The middle budget is this many times the usual price for the party, and the spread is of its logarithm.
BUDGET, BUDGET_SPREAD = 1.25, 0.4
FEWEST_PRICES = 5
TENANCY_MONTHS = 6
PULL_MILES = 5
# These shape the events around a booking, and play no part in who books what.
CLICKS_A_BOOKING = 8
AFTER_A_CLICK = {"long_view": (0.45, 30), "favorite": (0.12, 45), "owner_contact": (0.06, 150)}
FOR_A_ROOM = AFTER_A_CLICK | {"visit_request": (0.1, 180)}
CANCELS = 0.1


@dataclass(frozen=True, slots=True)
class Guest:
    """`budget` is for a night, or a month where homes are let so. `stay` is what they would book.

    `luck`, from 0 to 1, settles what they choose, whatever they are shown.
    """

    search: Search
    stay: Stay
    place: str
    budget: float
    luck: float

    @property
    def periods(self) -> float:
        """How many times they would pay the price."""
        return self.stay.nights / self.search.market.nights_a_price


class Deed(NamedTuple):
    """An event, so many seconds after the search. Only a booking has revenue."""

    type: str
    home_id: str
    seconds: float
    revenue: float | None = None


class Norms:
    """What is usual among a market's active homes, at least one of which has a price."""

    def __init__(self, catalog: Catalog, market: Market) -> None:
        homes, self._currency = catalog.homes, market.currency
        rows = catalog.homes.active_in_market(market.id)
        prices = values_of(catalog, "price", market.currency)[rows]
        self._prices, self._sizes = prices[prices > 0], homes["capacity"][rows][prices > 0]
        self._by_party: dict[int | None, float] = {}
        ratings = homes["rating"][rows]
        self.ratings: Floats = ratings[~np.isnan(ratings)]
        self.rating = float(np.median(self.ratings)) if len(self.ratings) else np.nan
        shortest = TENANCY_MONTHS * NIGHTS_A_MONTH if market.is_monthly else 1
        self.shortest_stay = int(np.median(np.fmax(homes["min_nights"][rows], shortest)))

    def price_for(self, party: int | None) -> float:
        """The middle price of homes with room for the party and at most two more, else of all homes."""
        if party not in self._by_party:
            snug = self._prices[(self._sizes >= party) & (self._sizes <= party + 2)] if party else ()
            self._by_party[party] = float(np.median(snug if len(snug) >= FEWEST_PRICES else self._prices))
        return self._by_party[party]

    def prices(self, catalog: Catalog) -> Floats:
        """Every home's price; for one that has none, the usual price for its size."""
        prices, sizes = values_of(catalog, "price", self._currency).copy(), catalog.homes["capacity"]
        lacking = np.flatnonzero(~(prices > 0))
        prices[lacking] = [self.price_for(int(size)) for size in np.nan_to_num(sizes[lacking])]
        return prices

    def reputation(self, reviews: Floats, ratings: Floats) -> tuple[Floats, Floats]:
        """Tenfolds of reviews beyond 9, and half stars above the usual rating. No rating counts as usual."""
        return np.log10(1 + np.fmax(reviews, 0)) - 1, np.nan_to_num(2 * (ratings - self.rating))


class Crowd:
    """Who comes to a market: its typical places and party sizes, with dates and budgets of their own.

    Without `typical`, such as a sample of logged searches, the places and sizes are the generated ones.
    """

    def __init__(
        self, catalog: Catalog, market: Market, now: datetime, typical: TypicalSearches | None = None
    ) -> None:
        self.market, self.norms = market, Norms(catalog, market)
        self._typical = typical or typical_searches(catalog, market, now, KINDS_OF_SEARCH)

    @property
    def notes(self) -> list[str]:
        notes = []
        if self._typical.are_logged:
            notes.append(f"Places and party sizes are those of {len(self._typical):,} logged searches.")
        elif self._typical.searches[0].guests is None:
            notes.append("Most homes do not say how many they sleep, so guests name no party size.")
        if self.market.is_monthly:
            months = round(self.norms.shortest_stay / NIGHTS_A_MONTH)
            notes.append(f"Guests stay {months} months, and a booking is worth the rent of all of them.")
        elif self.norms.shortest_stay > 2:
            notes.append(f"Guests stay at least {self.norms.shortest_stay} nights, the usual minimum here.")
        return notes

    @property
    def furthest_night(self) -> int:
        """No stay ends more days than this after its search."""
        return 7 * WEEKS_AHEAD + max(
            start + max(nights, self.norms.shortest_stay) for start, nights in SHAPES
        )

    def arrivals(self, random: Generator, moments: Sequence[datetime]) -> list[Guest]:
        """One guest for each moment, who wants one of the next eight weekends, or to move in by then."""
        size, shapes, shares = len(moments), list(SHAPES), np.array(list(SHAPES.values()))
        draws = zip(
            moments,
            random.integers(len(self._typical), size=size).tolist(),
            random.choice(len(shapes), size, p=shares / shares.sum()).tolist(),
            random.integers(WEEKS_AHEAD, size=size).tolist(),
            random.lognormal(np.log(BUDGET), BUDGET_SPREAD, size).tolist(),
            random.random(size).tolist(),
            strict=True,
        )
        guests = []
        for now, kind, shape, week, means, luck in draws:
            like, today, (start, nights) = self._typical.searches[kind], self.market.today(now), shapes[shape]
            check_in = today + timedelta((FRIDAY - today.weekday() - 1) % 7 + 1 + 7 * week + start)
            stay = Stay(check_in, check_in + timedelta(max(nights, self.norms.shortest_stay)))
            search = Search(self.market, like.centre, like.area, now, like.guests, stay)
            budget = means * self.norms.price_for(like.guests)
            if self.market.is_monthly:
                moving = Stay.moving_in(check_in)
                search = replace(search, stay=moving, options=like.options)
            guests.append(Guest(search, stay, self._typical.places[kind], budget, luck))
        return guests


class Taste:
    """How guests judge the homes of one catalog, or of any later one that has the same rows."""

    def __init__(self, catalog: Catalog, norms: Norms, assumptions: Assumptions, random: Generator) -> None:
        self.norms, self.assumptions, self.prices = norms, assumptions, norms.prices(catalog)
        spread = np.log(assumptions.charm)
        # It averages 1, so that more charm does not mean more bookings.
        self.charm = random.lognormal(-(spread**2) / 2, spread, len(catalog.homes))[catalog.homes.id_order]

    def urges(self, catalog: Catalog, budgets: Floats, rows: Ints, miles: Floats) -> Floats:
        """The chance that a guest who has not booked yet looks at a place, and books the home there.

        `rows` and `miles` have a line for each guest and a column for each place.
        """
        appeal = self._appeal(catalog, budgets, rows, miles)
        return np.minimum(appeal, 1) * attention(rows.shape[1], self.assumptions.attention_fade)

    def deeds(
        self, random: Generator, catalog: Catalog, guest: Guest, home_ids: Sequence[str]
    ) -> Iterator[Deed]:
        """What a guest does with a list of homes, from its top. One who books stops looking."""
        rows = catalog.homes.rows_of(home_ids)
        x, y, z = catalog.homes.vectors
        miles = miles_from(guest.search.centre, (x[rows], y[rows], z[rows]))
        urges = self.urges(catalog, np.array([guest.budget]), rows[None], miles[None])[0]
        booked = choice(urges, guest.luck)
        looks = attention(len(rows), self.assumptions.attention_fade)
        clicked = random.random(len(rows)) < np.minimum(urges * CLICKS_A_BOOKING, looks)
        if booked is not None:
            clicked[booked], clicked[booked + 1 :] = True, False
        seconds, afterwards = 0.0, FOR_A_ROOM if guest.search.market.is_monthly else AFTER_A_CLICK
        for place in np.flatnonzero(clicked).tolist():
            seconds += random.uniform(5, 200)
            yield Deed("click", home_ids[place], seconds)
            for kind, (chance, after) in afterwards.items():
                if random.random() < chance:
                    yield Deed(kind, home_ids[place], seconds + after)
        if booked is not None:
            revenue = float(self.prices[rows[booked]] * guest.periods)
            yield Deed("booking", home_ids[booked], seconds + 400, revenue)
            if random.random() < CANCELS:
                yield Deed("cancellation", home_ids[booked], random.uniform(1, 10) * 86_400)

    def _appeal(self, catalog: Catalog, budgets: Floats, rows: Ints, miles: Floats) -> Floats:
        homes, assumed = catalog.homes, self.assumptions
        reviews, stars = self.norms.reputation(homes["reviews"][rows], homes["rating"][rows])
        pulls = (
            np.log(assumed.review_pull) * reviews
            + np.log(assumed.rating_pull) * stars
            + np.log(assumed.over_budget_pull) * doublings_over(self.prices[rows], budgets[:, None])
            + np.log(assumed.distance_pull) / PULL_MILES * miles
        )
        return assumed.booking_chance * self.charm[rows] * np.exp(pulls)


def doublings_over(prices: Floats, budgets: Floats) -> Floats:
    return np.maximum(np.log2(prices / budgets), 0)


def chances(urges: Floats) -> Floats:
    """The chance that each place is the one booked, given that a guest books at most one."""
    still_looking = np.cumprod(1 - urges, axis=-1)
    return urges * np.concatenate([np.ones_like(urges[..., :1]), still_looking[..., :-1]], axis=-1)


def choice(urges: Floats, luck: float) -> int | None:
    """The place that one guest books, if any, counted from 0."""
    place = int((1 - (1 - urges).cumprod()).searchsorted(luck, "right"))
    return place if place < len(urges) else None
