"""Simulate one strategy in one world, day by day: guests search and book, and calendars and reviews follow.

The figures add up each guest's probability of booking each home (conditional Monte Carlo), which has the same
mean as counting the bookings and far less variance. The market's state changes by the bookings actually
drawn.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np

from rankdesk.analysis.forecast.guests import booked_index, booking_probabilities
from rankdesk.analysis.forecast.plans import DAYS_PER_MONTH, Contender
from rankdesk.analysis.forecast.results import Figures, Run
from rankdesk.analysis.forecast.scenario import Day, World
from rankdesk.core.fairness import gini, top_share
from rankdesk.merchandising.priorities.suggestions import suggest
from rankdesk.merchandising.priorities.what_if import with_edits
from rankdesk.store.packed_calendars import CalendarPatch, merge_calendar
from strategies.base.arrays import Column, Floats, Ints, Mask, day_of
from strategies.engine import rank
from strategies.index.calendar import PackedCalendar
from strategies.index.homes import Homes
from strategies.strategy import Strategy
from strategies.values import is_new

ALWAYS_UPDATED_FIELDS = ("active", "rating")
TOP_HOMES_FRACTION = 0.01


@dataclass
class Tally:
    """Expected totals over some days. `bookings` is by home, and `new_bookings` counts those of new homes."""

    bookings: Floats
    searches: int = 0
    revenue: float = 0
    new_bookings: float = 0

    def __add__(self, other: Self) -> "Tally":
        return Tally(
            *(left + right for left, right in zip(vars(self).values(), vars(other).values(), strict=True))
        )


class Pages(NamedTuple):
    """A day's first pages, with a row for each guest and a column for each position.

    `totals` is what the guest would pay for each home, and `starts` the first night that it offers them.
    """

    rows: Ints
    miles: Floats
    totals: Floats
    starts: Ints
    is_shown: Mask


def _confirmation_dates(homes: Homes, strategy: Strategy) -> dict[str, Column]:
    """Return the ids and confirmation dates to advance each day, so that each keeps its age.

    It is empty if the strategy does not read them.
    """
    rows = np.flatnonzero(~np.isnan(homes["confirmed_on"]))
    is_read = any("confirmed_on" in part.reads for part in (strategy, *strategy.rules))
    return {name: homes[name][rows] for name in ("id", "confirmed_on")} if is_read and len(rows) else {}


class Simulation:
    """One run of one contender.

    The engine gets a fresh catalog each morning. Guests skip a home whose nights were booked earlier that
    day.
    """

    def __init__(self, world: World, contender: Contender) -> None:
        self.world, self.contender, self.catalog = world, contender, world.catalog
        homes = world.catalog.homes
        self._columns = {
            name: homes[name].copy() for name in (*ALWAYS_UPDATED_FIELDS, *world.scenario.updated_fields)
        }
        self._calendars: dict[str, PackedCalendar] = {}
        self._changed_rows: set[int] = set()
        self._newly_booked: set[str] = set()
        self._reviews_due: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
        self._owner_is_unbooked = np.ones(world.owners.max() + 1, bool)
        self._owners_booked = 0.0
        self._confirmed = _confirmation_dates(homes, contender.strategy)

    def run(self, on_searches: Callable[[int], None] = lambda _: None) -> Run:
        """Simulate all the days. `on_searches` is called after each with its number of searches."""
        days, size = self.world.days, len(self.catalog.homes)
        months, total = [], Tally(np.zeros(size))
        for first in range(0, len(days), DAYS_PER_MONTH):
            tally = Tally(np.zeros(size))
            for number, day in enumerate(days[first : first + DAYS_PER_MONTH], first):
                self._start_day(day)
                if self.contender.accepts_suggestions and number % 7 == 0:
                    self._accept_suggestions(day)
                self._serve(day, tally)
                on_searches(len(day.guests))
            months.append(self._figures(tally))
            total += tally
        return Run(total=self._figures(total), months=tuple(months))

    def _start_day(self, day: Day) -> None:
        """Start a day: homes join, reviews appear, and the catalog gets them and yesterday's bookings."""
        self._columns["active"][day.joining] = True
        self._changed_rows.update(day.joining.tolist())
        for row, draw in self._reviews_due.pop(day.number, ()):
            self._add_review(row, draw)
        rows = np.array(sorted(self._changed_rows), np.int64)
        changes = {name: column[rows] for name, column in self._columns.items()}
        self.catalog = self.catalog.with_changes(
            homes=changes | {"id": self.catalog.homes["id"][rows]} if len(rows) else None,
            calendars={home_id: self._calendars[home_id] for home_id in self._newly_booked},
        )
        self._changed_rows, self._newly_booked = set(), set()
        if self._confirmed:
            passed = day.number - self.world.scenario.first_night
            self.catalog = self.catalog.with_changes(
                homes=self._confirmed | {"confirmed_on": self._confirmed["confirmed_on"] + passed}
            )

    def _accept_suggestions(self, day: Day) -> None:
        found = suggest(self.catalog, self.world.scenario.market, self.contender.strategy, day.now)
        self.catalog = with_edits(self.catalog, [suggestion.edit() for suggestion in found.proposed])

    def _serve(self, day: Day, tally: Tally) -> None:
        """Let the day's guests search and book in turn, and add their expected bookings to `tally`."""
        guests, model = day.guests, self.world.choice_model
        rows, miles, totals, starts, is_shown = self._pages(day)
        budgets, periods = np.array([(guest.budget, guest.periods) for guest in guests]).T
        hazards = (
            model.booking_hazards(self.catalog, budgets, rows, miles, totals / periods[:, None]) * is_shown
        )
        stops = starts + np.array([guest.stay.nights for guest in guests])[:, None]
        owners = self.world.owners[rows]
        is_first_for_owner = self._owner_is_unbooked[owners]
        for number, guest in enumerate(guests):
            if (index := booked_index(hazards[number], guest.choice_draw)) is None:
                continue
            row, later = int(rows[number, index]), slice(number + 1, None)
            start, stop = int(starts[number, index]), int(stops[number, index])
            self._book(row, start, stop, totals[number, index], *day.review_draws[number])
            hazards[later][(rows[later] == row) & (starts[later] < stop) & (start < stops[later])] = 0
            if self._owner_is_unbooked[owner := owners[number, index]]:
                self._owner_is_unbooked[owner] = False
                is_first_for_owner[later][owners[later] == owner] = False
        booked = booking_probabilities(hazards)
        tally.searches += len(guests)
        tally.bookings += np.bincount(rows.ravel(), booked.ravel(), len(tally.bookings))
        tally.revenue += float((booked * totals).sum())
        tally.new_bookings += float(booked[is_new(self.catalog.homes, rows, day_of(day.number))].sum())
        self._owners_booked += float(booked[is_first_for_owner].sum())

    def _pages(self, day: Day) -> Pages:
        """Rank and price each guest's page one. The engine's filters decide what can be booked."""
        size = self.world.scenario.market.page_size
        shape = len(day.guests), size
        rows, starts, is_shown = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape, bool)
        miles, totals = np.zeros(shape), np.ones(shape)
        page_one = cache(partial(rank, self.catalog, self.contender.strategy, depth=size))
        for number, guest in enumerate(day.guests):
            page = page_one(guest.search)
            homes, filled = page.homes, (number, slice(len(page.rows)))
            rows[filled], miles[filled], is_shown[filled] = page.rows, page.miles, True
            totals[filled], starts[filled] = self.world.choice_model.totals(guest, homes), homes.starts
        return Pages(rows, miles, totals, starts, is_shown)

    def _book(
        self, row: int, start: int, stop: int, total: float, review_draw: float, stars_draw: float
    ) -> None:
        scenario, home_id = self.world.scenario, self.catalog.homes["id"][row]
        before = self._calendars.get(home_id) or scenario.calendars.get(home_id)
        # A room that waits for its tenant is let to nobody else meanwhile.
        start = scenario.first_night if scenario.market.is_monthly else start
        self._calendars[home_id] = merge_calendar(before, CalendarPatch(start, np.ones(stop - start, bool)))
        self._newly_booked.add(home_id)
        self._increment(row, "bookings", 1)
        self._increment(row, "revenue", total)
        if review_draw < scenario.assumptions.review_chance:
            self._reviews_due[stop].append((row, stars_draw))

    def _add_review(self, row: int, draw: float) -> None:
        """Add a review, whose stars are the home's true rating rounded at random, without bias."""
        stars, ratings = np.floor(self.world.true_ratings[row] + draw), self._columns["rating"]
        earlier = 0 if np.isnan(ratings[row]) else np.fmax(self._columns["reviews"][row], 0)
        ratings[row] = (earlier * np.fmax(ratings[row], 0) + stars) / (earlier + 1)
        self._increment(row, "reviews", 1)
        self._increment(row, "five_star_reviews", stars == 5)

    def _increment(self, row: int, name: str, amount: float) -> None:
        if name in self._columns:
            column = self._columns[name]
            # An unknown count of five-star reviews goes on being worked out from the rating.
            column[row] = amount + (column[row] if name == "five_star_reviews" else np.fmax(column[row], 0))
            self._changed_rows.add(row)

    def _figures(self, tally: Tally) -> Figures:
        present = self._columns["active"]
        bookings, owners = tally.bookings[present], len(np.unique(self.world.owners[present]))
        total = float(bookings.sum())
        return Figures(
            revenue=tally.revenue,
            conversion=total / tally.searches,
            owners_booked=min(self._owners_booked / owners, 1),
            new_share=tally.new_bookings / total if total else None,
            top_share=top_share(bookings, TOP_HOMES_FRACTION) if total else None,
            gini=gini(bookings) if total else None,
        )
