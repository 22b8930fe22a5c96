"""The starting state of a simulated market, and the random draws of one run: its guests and joining homes."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.guests import ChoiceModel, Guest, GuestPopulation
from rankdesk.analysis.forecast.norms import with_mean_rates
from rankdesk.analysis.forecast.plans import DAYS_PER_MONTH
from rankdesk.core.errors import RankdeskError
from rankdesk.core.fairness import owner_numbers
from rankdesk.search.searches import moment_on
from rankdesk.store.packed_calendars import pack_calendar, with_nights
from rankdesk.tracking.query_sets import QuerySet
from strategies.base.arrays import Column, Floats, Ints, Mask, day_number, day_of
from strategies.base.fields import object_array
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, long_date
from strategies.index.calendar import NO_CALENDAR, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.terms import PRICE_STEPS, TERMS, Term, pack_runs

# The fields of a home's track record. Apart from reviews, one that the whole market lacks stays unknown.
TRACK_RECORD_FIELDS = ("reviews", "five_star_reviews", "bookings", "revenue", "favorites")
JITTER_DEGREES = 0.002
PRIOR_REVIEWS = 5


def require_bookable(catalog: Catalog, market: Market) -> None:
    """Refuse a market that cannot be forecast: it has no active home, no required calendar or no price."""
    rows = catalog.homes.active_in_market(market.id)
    if not len(rows):
        raise RankdeskError(f"{market.name} has no active homes, so there is nothing to forecast.")
    if catalog.lacks_calendar(rows).all():
        raise RankdeskError(
            f"No home in {market.name} has a calendar, and the market requires one, so nothing can be "
            "booked. Import a calendar."
        )
    if not (with_mean_rates(catalog, market).homes["price"][rows] > 0).any():
        raise RankdeskError(
            f"No home in {market.name} has a price, so revenue cannot be forecast. Import homes with prices."
        )


@dataclass(frozen=True, eq=False)
class Day:
    """One simulated day: its guests, and the rows of the homes that join.

    `review_draws` has two uniform draws for each guest: whether they would leave a review, and its stars.
    """

    number: int
    now: datetime
    guests: list[Guest]
    review_draws: Floats
    joining: Ints


@dataclass(frozen=True, eq=False)
class World:
    """All the random draws of one run, shared by every strategy (common random numbers).

    Homes that join are in the catalog from the start, inactive, so that rows never move. `true_ratings` has
    the mean of the stars that each home's guests will give. `owners` is -1 for a home of another market.
    """

    scenario: "Scenario"
    catalog: Catalog
    choice_model: ChoiceModel
    days: list[Day]
    true_ratings: Floats
    owners: Ints


class Scenario:
    """A market prepared for simulation, from which each run draws its world.

    Calendars keep their blocked nights, prices and stay rules, and are open beyond their ends, because owners
    extend them as the months pass. Nights before a calendar's first stay unbookable, as do all nights of a
    home that lacks a calendar which it needs.
    """

    def __init__(
        self,
        catalog: Catalog,
        market: Market,
        now: datetime,
        assumptions: Assumptions,
        months: int,
        query_set: QuerySet | None = None,
    ) -> None:
        require_bookable(catalog, market)
        stored, catalog = catalog, with_mean_rates(catalog, market)
        self.market, self.now, self.assumptions, self.months = market, now, assumptions, months
        self.rows, self.population = (
            catalog.homes.active_in_market(market.id),
            GuestPopulation(catalog, market, now, query_set),
        )
        self.first_night = day_number(market.today(now))
        self.nights = months * DAYS_PER_MONTH + self.population.furthest_night
        openings = catalog.bookable_nights(self.rows)[0]
        if (earliest := int(openings.min())) >= self.first_night + self.nights:
            raise RankdeskError(
                f"The calendars of {market.name} start on {long_date(day_of(earliest))}, after this forecast "
                "ends, so nothing can be booked. Start it on a later day."
            )
        self.updated_fields = [
            name for name in TRACK_RECORD_FIELDS if name == "reviews" or self._has_values(catalog, name)
        ]
        self.notes = [*self._notes(catalog), *self._price_notes(stored, catalog), *self.population.notes]
        self.calendars = self._open_calendars(catalog, openings)
        # Other markets' homes have their own guests, so they are left out of these results.
        others = catalog.homes["id"][(catalog.homes["market"] != market.id) & catalog.homes["active"]]
        closed = {"id": others, "active": np.zeros(len(others), bool)} if len(others) else None
        self.catalog = catalog.with_changes(homes=closed, calendars=self.calendars)

    def _open_calendars(self, catalog: Catalog, openings: Column) -> dict[str, PackedCalendar]:
        """Copy each home's calendar over the simulated nights, with no end and blocked until its opening."""
        calendar, slots = catalog.calendar, catalog.homes["slot"][self.rows]
        start, stop = self.first_night, self.first_night + self.nights

        def packed(term: Term) -> list[bytes]:
            table = calendar.term_table(term, slots, start, stop).T * (PRICE_STEPS if term == "price" else 1)
            runs = [b""] * len(slots)
            for index in np.flatnonzero(table.any(axis=1)).tolist():
                runs[index] = pack_runs(term, start, np.rint(table[index]).astype(np.int64))
            return runs

        blocked = calendar.blocked_table(slots, start, stop).T | (np.arange(start, stop) < openings[:, None])
        return {
            home_id: PackedCalendar._make([*pack_calendar(start, home_blocked, None)[:3], *terms])
            for home_id, home_blocked, *terms in zip(
                catalog.homes["id"][self.rows], blocked, *map(packed, TERMS), strict=True
            )
        }

    def draw_world(self, seed: tuple[int, ...], searches_a_month: int) -> World:
        """Draw one run's world.

        Each source of randomness has its own stream, so that changing one assumption leaves the other draws
        alike.
        """
        for_guests, for_joiners, for_quality, for_stars = np.random.default_rng(seed).spawn(4)
        joiners, calendars = self._draw_joiners(for_joiners)
        catalog = self.catalog.with_changes(homes=joiners, calendars=calendars)
        homes = catalog.homes
        joining = homes.rows_of(joiners["id"])
        days = []
        cumulative_searches = np.arange(self.months * DAYS_PER_MONTH + 1) * searches_a_month // DAYS_PER_MONTH
        for number, (before, after) in enumerate(pairwise(cumulative_searches.tolist()), self.first_night):
            now = moment_on(day_of(number), self.market, self.now)
            guests = self.population.draw_guests(for_guests, [now] * (after - before))
            draws = for_guests.random((len(guests), 2))
            days.append(Day(number, now, guests, draws, joining[joiners["listed_on"] == number]))
        market_rows = np.concatenate([catalog.homes.active_in_market(self.market.id), joining])
        owners = np.full(len(homes), -1)
        owners[market_rows] = owner_numbers(homes, market_rows)
        choice_model = ChoiceModel(catalog, self.population.norms, self.assumptions, for_quality)
        return World(self, catalog, choice_model, days, self._draw_true_ratings(catalog, for_stars), owners)

    def _draw_joiners(self, random: Generator) -> tuple[dict[str, Column], dict[str, PackedCalendar]]:
        """Draw the homes that join: each is a nearby copy of a present home, with no track record.

        It has the same owner, prices and stay rules, and its calendar is free.
        """
        size = round(len(self.rows) * self.assumptions.joining * self.months)
        template_rows = random.choice(self.rows, size)
        columns = {
            name: column[template_rows]
            for name, column in self.catalog.homes.columns.items()
            if name != "slot"
        }
        days = self.first_night + random.integers(self.months * DAYS_PER_MONTH, size=size).astype(float)
        for name, edge in (("latitude", 90), ("longitude", 180)):
            columns[name] = np.clip(columns[name] + random.normal(0, JITTER_DEGREES, size), -edge, edge)
        for name in (*TRACK_RECORD_FIELDS, "rating", "external_rating", "confirmed_on"):
            columns[name] = np.full(size, 0.0 if name in self.updated_fields else np.nan)
        free = pack_calendar(self.first_night, np.zeros(0, bool), None)
        calendars = {
            # No imported id holds a control character, so these cannot collide with one.
            f"{home_id}\n{number}": with_nights(self.calendars[home_id], free)
            for number, home_id in enumerate(columns["id"])
        }
        columns |= {
            "id": object_array(calendars),
            "building": object_array([None] * size),
            "address": object_array([None] * size),
            "repost_group": np.full(size, np.nan),
            "listed_on": days,
            "active": np.zeros(size, bool),
            "priority": np.full(size, float(DEFAULT_PRIORITY)),
        }
        return columns, calendars

    def _draw_true_ratings(self, catalog: Catalog, random: Generator) -> Floats:
        """Draw each home's true rating: its own, shrunk towards a random home's if it has few reviews."""
        homes, ratings = catalog.homes, self.population.norms.ratings
        if not len(ratings):
            return np.full(len(homes), np.nan)
        prior = random.choice(ratings, len(homes))[homes.id_order]
        review_counts = np.where(np.isnan(homes["rating"]), 0, np.fmax(homes["reviews"], 0))
        return (review_counts * np.nan_to_num(homes["rating"]) + PRIOR_REVIEWS * prior) / (
            review_counts + PRIOR_REVIEWS
        )

    def _has_values(self, catalog: Catalog, name: str) -> bool:
        return not np.isnan(catalog.homes[name][self.rows]).all()

    def _notes(self, catalog: Catalog) -> list[str]:
        """Return sentences on how gaps in the market's data are filled."""
        homes, rows, notes = catalog.homes, self.rows, []
        slots = homes["slot"][rows]
        no_calendar: Mask = catalog.calendar.first_night[slots] == NO_CALENDAR
        ends = catalog.calendar.last_night[slots]
        period = "day" if self.market.is_monthly else "night"
        if self.market.needs_calendar and no_calendar.any():
            notes.append(
                f"Nothing can be booked in {count_noun(no_calendar.sum(), 'home')} with no calendar."
            )
        elif no_calendar.all():
            notes.append(f"There are no calendars here, so every {period} starts free.")
        elif no_calendar.any():
            notes.append(
                f"Every {period} starts free in {count_noun(no_calendar.sum(), 'home')} with no calendar."
            )
        if starting_later := int((catalog.calendar.first_covered(slots) > self.first_night).sum()):
            notes.append(
                f"{period.capitalize()}s before the start of the calendar cannot be booked in "
                f"{count_noun(starting_later, 'home')}."
            )
        if expired := int((ends < self.first_night).sum()):
            notes.append(
                f"Every {period} starts free in {count_noun(expired, 'home')} whose calendar has run out."
            )
        if too_short := int((ends < self.first_night + self.nights - 1).sum()) - expired:
            notes.append(
                f"{period.capitalize()}s after the end of the calendar are free in "
                f"{count_noun(too_short, 'home')}."
            )
        if not self._has_values(catalog, "rating"):
            notes.append("No home has a rating, so guests go by the number of reviews, and give no stars.")
        if not self._has_values(catalog, "reviews"):
            notes.append("No home says how many reviews it has, so all start with none.")
        return notes

    def _price_notes(self, stored: Catalog, catalog: Catalog) -> list[str]:
        """Return sentences on the prices that stand in for missing ones. `catalog` has the mean rates."""
        homes, rows, notes = catalog.homes, self.rows, []
        start, stop = self.first_night, self.first_night + self.nights
        if (rates := catalog.calendar.prices.between(homes["slot"][rows], start, stop)) and (
            partly_priced := int(((rates[1] > 0) & (rates[1] < self.nights)).sum())
        ):
            notes.append(
                f"Nights with no rate in the calendar cost the home's own price in "
                f"{count_noun(partly_priced, 'home')}."
            )
        if averaged := int((np.isnan(stored.homes["price"][rows]) & (homes["price"][rows] > 0)).sum()):
            notes.append(
                f"The mean of its nightly rates stands in for the price of "
                f"{count_noun(averaged, 'home')} with none."
            )
        if unpriced := int((~(homes["price"][rows] > 0)).sum()):
            notes.append(
                f"The usual price for its size stands in for {count_noun(unpriced, 'home')} with none."
            )
        return notes
