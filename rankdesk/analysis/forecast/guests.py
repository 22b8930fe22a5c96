"""The guest model: who arrives, what they examine from the top of the page down, and what they book.

Guests see what a real guest sees: a list of homes with prices, reviews and distances. They know nothing of
the strategy, of scores or of priority. Nothing here reads a database or a clock, or changes a catalog.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.norms import MarketNorms
from rankdesk.core.fairness import position_bias
from rankdesk.tracking.query_sets import FRIDAY, STAY_WEIGHTS, WEEKS_AHEAD, QuerySet, generate_query_set
from strategies.base.arrays import Floats, Ints
from strategies.base.markets import NIGHTS_PER_MONTH, Market
from strategies.base.stays import Stay
from strategies.candidates import Candidates
from strategies.index.catalog import Catalog
from strategies.search import Search

QUERY_SET_SIZE = 1_000
STAY_SHAPES = {shape: share for shape, share in STAY_WEIGHTS.items() if shape}
# Budgets are log-normal: the median as a multiple of the median price for the party and the dates, and the
# logarithm's sigma.
MEDIAN_BUDGET, BUDGET_SIGMA = 1.25, 0.4
PULL_MILES = 5
# These shape the events around a booking, and play no part in who books what.
CLICKS_PER_BOOKING = 8
# By event type: its probability after a click, and its delay in seconds.
EVENTS_AFTER_CLICK = {"long_view": (0.45, 30), "favorite": (0.12, 45), "owner_contact": (0.06, 150)}
MONTHLY_EVENTS_AFTER_CLICK = EVENTS_AFTER_CLICK | {"visit_request": (0.1, 180)}
CANCELLATION_RATE = 0.1


@dataclass(frozen=True, slots=True)
class Guest:
    """One simulated guest, with their search and the `stay` that they would book, or move if it is flexible.

    `budget` is for a night with its share of the fees, or for a month in a monthly market. `choice_draw` is a
    uniform draw from 0 to 1 that decides their choice on any page, so that strategies are compared on common
    random numbers.
    """

    search: Search
    stay: Stay
    place: str
    budget: float
    choice_draw: float

    @property
    def periods(self) -> float:
        """How many times the guest would pay the price: nights, or months in a monthly market."""
        return self.stay.nights / self.search.market.nights_per_price


class GuestEvent(NamedTuple):
    """A simulated event, `seconds` after the search. Only a booking has revenue."""

    type: str
    home_id: str
    seconds: float
    revenue: float | None = None


class GuestPopulation:
    """A market's guests: places, parties and flexibility from a query set, with random dates and budgets.

    Without a query set, such as a sample of logged searches, one is generated.
    """

    def __init__(
        self, catalog: Catalog, market: Market, now: datetime, query_set: QuerySet | None = None
    ) -> None:
        self.market, self.norms = market, MarketNorms(catalog, market)
        self._query_set = query_set or generate_query_set(catalog, market, now, QUERY_SET_SIZE)

    @property
    def notes(self) -> list[str]:
        """Sentences for the forecast's notes on what is assumed of the guests."""
        notes = []
        if self._query_set.are_logged:
            notes.append(f"Places and party sizes are those of {len(self._query_set):,} logged searches.")
        elif self._query_set.searches[0].guests is None:
            notes.append("Most homes do not say how many they sleep, so guests name no party size.")
        if self.market.is_monthly:
            months = round(self.norms.shortest_stay / NIGHTS_PER_MONTH)
            notes.append(f"Guests stay {months} months, and a booking is worth the rent of all of them.")
        elif self.norms.shortest_stay > 2:
            notes.append(f"Guests stay at least {self.norms.shortest_stay} nights, the usual minimum here.")
        return notes

    @property
    def furthest_night(self) -> int:
        """The most days after its search that a stay can end."""
        flex_days = max(map(self._flex_days, self._query_set.searches))
        return (
            7 * WEEKS_AHEAD
            + flex_days
            + max(start + max(nights, self.norms.shortest_stay) for start, nights in STAY_SHAPES)
        )

    def _flex_days(self, template: Search) -> int:
        return template.priced_stay.flex_days if template.priced_stay else 0

    def draw_guests(self, random: Generator, moments: Sequence[datetime]) -> list[Guest]:
        """Draw a guest for each moment, who wants one of the next eight weekends, or to move in by then."""
        size, shapes, shares = len(moments), list(STAY_SHAPES), np.array(list(STAY_SHAPES.values()))
        draws = zip(
            moments,
            random.integers(len(self._query_set), size=size).tolist(),
            random.choice(len(shapes), size, p=shares / shares.sum()).tolist(),
            random.integers(WEEKS_AHEAD, size=size).tolist(),
            random.lognormal(np.log(MEDIAN_BUDGET), BUDGET_SIGMA, size).tolist(),
            random.random(size).tolist(),
            strict=True,
        )
        guests = []
        for now, query_index, shape, week, budget_ratio, choice_draw in draws:
            template, today, (start, nights) = (
                self._query_set.searches[query_index],
                self.market.today(now),
                shapes[shape],
            )
            check_in = today + timedelta((FRIDAY - today.weekday() - 1) % 7 + 1 + 7 * week + start)
            check_out = check_in + timedelta(max(nights, self.norms.shortest_stay))
            stay = Stay(check_in, check_out, flex_days=self._flex_days(template))
            search = Search(self.market, template.centre, template.area, now, template.guests, stay)
            budget = budget_ratio * self.norms.median_price_for(template.guests, search.priced_stay)
            if self.market.is_monthly:
                moving = Stay.moving_in(check_in)
                search = replace(search, stay=moving, options=template.options)
            guests.append(Guest(search, stay, self._query_set.places[query_index], budget, choice_draw))
        return guests


class ChoiceModel:
    """How likely guests are to book each home of one catalog, or of any later one with the same rows."""

    def __init__(
        self, catalog: Catalog, norms: MarketNorms, assumptions: Assumptions, random: Generator
    ) -> None:
        self.norms, self.assumptions = norms, assumptions
        sigma = np.log(assumptions.charm)
        # Each home's latent quality. Its mean is 1, so that a wider spread does not mean more bookings.
        self.charm = random.lognormal(-(sigma**2) / 2, sigma, len(catalog.homes))[catalog.homes.id_order]

    def totals(self, guest: Guest, homes: Candidates) -> Floats:
        """Return what a guest would pay in all for each home of their search.

        A home with no price costs the median for its size.
        """
        quotes, stay = homes.quotes(), homes.search.priced_stay
        totals = quotes.totals if quotes else homes.values("price") * guest.periods
        if len(unpriced := (~(totals > 0)).nonzero()[0]):
            sizes = np.fmax(homes.catalog.homes["capacity"].take(homes.rows.take(unpriced)), 0).tolist()
            totals[unpriced] = [
                self.norms.median_price_for(int(size), stay) * guest.periods for size in sizes
            ]
        return totals

    def booking_hazards(
        self, catalog: Catalog, budgets: Floats, rows: Ints, miles: Floats, prices: Floats
    ) -> Floats:
        """Return the chance that a guest who has not booked yet examines a position and books its home.

        `rows`, `miles` and `prices` have a row for each guest and a column for each position. A price is for
        the same period as the budget.
        """
        appeal = self._appeal(catalog, budgets, rows, miles, prices)
        return np.minimum(appeal, 1) * position_bias(rows.shape[1], self.assumptions.attention_fade)

    def simulate_events(
        self, random: Generator, catalog: Catalog, guest: Guest, home_ids: Sequence[str]
    ) -> Iterator[GuestEvent]:
        """Yield a guest's events on a list of homes, read from its top. A guest who books stops looking."""
        rows = catalog.homes.rows_of(home_ids)
        homes = Candidates(catalog, guest.search, rows)
        totals, budgets = self.totals(guest, homes), np.array([guest.budget])
        [hazards] = self.booking_hazards(
            catalog, budgets, rows[None], homes.miles[None], totals[None] / guest.periods
        )
        booked = booked_index(hazards, guest.choice_draw)
        examination = position_bias(len(rows), self.assumptions.attention_fade)
        clicked = random.random(len(rows)) < np.minimum(hazards * CLICKS_PER_BOOKING, examination)
        if booked is not None:
            clicked[booked], clicked[booked + 1 :] = True, False
        seconds, follow_ups = (
            0.0,
            MONTHLY_EVENTS_AFTER_CLICK if guest.search.market.is_monthly else EVENTS_AFTER_CLICK,
        )
        for index in np.flatnonzero(clicked).tolist():
            seconds += random.uniform(5, 200)
            yield GuestEvent("click", home_ids[index], seconds)
            for kind, (chance, delay) in follow_ups.items():
                if random.random() < chance:
                    yield GuestEvent(kind, home_ids[index], seconds + delay)
        if booked is not None:
            yield GuestEvent("booking", home_ids[booked], seconds + 400, float(totals[booked]))
            if random.random() < CANCELLATION_RATE:
                yield GuestEvent("cancellation", home_ids[booked], random.uniform(1, 10) * 86_400)

    def _appeal(self, catalog: Catalog, budgets: Floats, rows: Ints, miles: Floats, prices: Floats) -> Floats:
        """Return the chance of booking each home once it is examined, before it is capped at 1."""
        homes, assumed = catalog.homes, self.assumptions
        reviews, stars = self.norms.reputation(homes["reviews"][rows], homes["rating"][rows])
        pulls = (
            np.log(assumed.review_pull) * reviews
            + np.log(assumed.rating_pull) * stars
            + np.log(assumed.over_budget_pull) * doublings_over_budget(prices, budgets[:, None])
            + np.log(assumed.distance_pull) / PULL_MILES * miles
        )
        return assumed.booking_chance * self.charm[rows] * np.exp(pulls)


def doublings_over_budget(prices: Floats, budgets: Floats) -> Floats:
    """Return how many doublings each price is above the budget, or 0 if it is within it."""
    return np.maximum(np.log2(prices / budgets), 0)


def booking_probabilities(hazards: Floats) -> Floats:
    """Return the probability that each position is the one booked, given that a guest books at most one."""
    still_looking = np.cumprod(1 - hazards, axis=-1)
    return hazards * np.concatenate([np.ones_like(hazards[..., :1]), still_looking[..., :-1]], axis=-1)


def booked_index(hazards: Floats, draw: float) -> int | None:
    """Return the index in the page of the home that a guest books, or None, given a uniform `draw`."""
    index = int((1 - (1 - hazards).cumprod()).searchsorted(draw, "right"))
    return index if index < len(hazards) else None
