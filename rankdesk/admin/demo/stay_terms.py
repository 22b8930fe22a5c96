"""What a stay costs in the Nashville demo and which stays its homes take: fees, rates and stay rules."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.random import Generator

from strategies.base.arrays import Floats, Ints, Mask, day_number
from strategies.index.calendar import PackedCalendar
from strategies.index.terms import PRICE_STEPS, Term, pack_runs

SERVICE_FEE = 12.0
THURSDAY, FRIDAY, SATURDAY = 3, 4, 5
# Each month's rate as a multiple of a home's own price. Spring and autumn are Nashville's high seasons.
SEASONS = (0.74, 0.8, 0.98, 1.08, 1.14, 1.1, 1.0, 0.94, 1.06, 1.16, 0.98, 0.86)
# A holiday's first night is the first such weekday from a month and day on, or that day itself.
# Then come its nights and its rate as a multiple of the season's.
HOLIDAYS = (
    (5, 22, FRIDAY, 3, 1.35),  # Memorial Day weekend
    (6, 4, THURSDAY, 4, 1.9),  # a country music festival
    (7, 3, None, 2, 1.6),
    (8, 29, FRIDAY, 3, 1.35),  # Labor Day weekend
    (11, 22, THURSDAY, 3, 1.4),  # Thanksgiving
    (12, 23, None, 4, 1.4),
    (12, 30, None, 2, 2.2),
)
HOLIDAY_MIN_NIGHTS = 3


def generate_fields(random: Generator, home: dict[str, Any]) -> dict[str, Any]:
    """Generate a home's fees, discounts, maximum stay and bathrooms."""
    bedrooms, capacity = home["bedrooms"], home["capacity"]
    cleans, charges_extra, weekly, monthly, limits = (random.random(5) < (0.92, 0.3, 0.5, 0.6, 0.3)).tolist()
    charges_extra &= capacity > 2

    def one_of(*choices: int) -> int:
        return choices[random.integers(len(choices))]

    return {
        "bathrooms": max(1.0, round(2 * bedrooms * random.uniform(0.55, 1.05)) / 2),
        "cleaning_fee": 5 * round((7 + 6 * bedrooms) * random.lognormal(0, 0.2)) if cleans else None,
        "guests_included": max(2, capacity // 4 * 2) if charges_extra else None,
        "extra_guest_fee": one_of(10, 15, 20, 25) if charges_extra else None,
        "weekly_discount": one_of(5, 10, 10, 15) if weekly else None,
        "monthly_discount": one_of(20, 25, 30, 35) if monthly else None,
        "max_nights": one_of(7, 14, 28, 28) if limits and home["min_nights"] < 7 else None,
    }


class RatePlanner:
    """Generates homes' nightly prices and stay rules, for a number of nights from `first` on."""

    def __init__(self, random: Generator, first: date, nights: int) -> None:
        days = [first + timedelta(ahead) for ahead in range(nights)]
        self._random, self._first_night = random, day_number(first)
        weekdays = np.array([day.weekday() for day in days])
        self._is_weekend, self._is_saturday = np.isin(weekdays, (FRIDAY, SATURDAY)), weekdays == SATURDAY
        self._is_christmas = np.array([(day.month, day.day) == (12, 25) for day in days])
        holidays = _holiday_rates(days)
        self._is_holiday = holidays > 1
        self._demand = holidays * [SEASONS[day.month - 1] for day in days]

    def with_terms(self, calendar: PackedCalendar, home: dict[str, Any], blocked: Mask) -> PackedCalendar:
        """Add a home's prices and rules to its calendar. Some owners charge one price all year."""
        habits = self._random.random(6) < (0.85, 0.4, 0.25, 0.1, 0.06, 0.15)
        varies, holds_out, fills_gaps, no_arrivals, no_departures, keeps_christmas = habits
        minimums = np.zeros(len(blocked), np.int64)
        if holds_out and home["min_nights"] < HOLIDAY_MIN_NIGHTS:
            minimums[self._is_holiday] = HOLIDAY_MIN_NIGHTS
        if fills_gaps and home["min_nights"] <= HOLIDAY_MIN_NIGHTS:
            _allow_short_gaps(minimums, blocked, home["min_nights"])
        christmas = self._is_christmas & keeps_christmas
        terms: dict[Term, Any] = {
            "min_nights": minimums,
            "closed_to_arrival": self._is_saturday & no_arrivals | christmas,
            "closed_to_departure": self._is_saturday & no_departures | christmas,
        }
        if varies:
            terms["price"] = self._prices(home["price"])
        packed: dict[str, Any] = {
            term: pack_runs(term, self._first_night, values) for term, values in terms.items() if values.any()
        }
        return calendar._replace(**packed)

    def _prices(self, own_price: int) -> Ints:
        """Return whole-dollar nightly prices, in thousandths. An ordinary week averages the season's rate."""
        swing, premium = self._random.uniform((0.6, 0.15), (1.2, 0.5))
        week = np.where(self._is_weekend, 1 + premium, 1) / (1 + premium * 2 / 7)
        prices: Ints = np.rint(own_price * self._demand**swing * week).astype(np.int64) * PRICE_STEPS
        return prices


def _holiday_rates(days: Sequence[date]) -> Floats:
    rates = np.ones(len(days))
    for year in range(days[0].year, days[-1].year + 1):
        for month, day, weekday, nights, rate in HOLIDAYS:
            earliest = date(year, month, day)
            start = (earliest - days[0]).days + (0 if weekday is None else (weekday - earliest.weekday()) % 7)
            rates[max(start, 0) : max(start + nights, 0)] = rate
    return rates


def _allow_short_gaps(minimums: Ints, blocked: Mask, own_minimum: int) -> None:
    """Lower the minimum stay to the length of each shorter gap between bookings, as pricing tools do."""
    edges = np.flatnonzero(blocked[1:] != blocked[:-1]) + 1
    for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
        if not blocked[start] and stop - start < (minimums[start] or own_minimum):
            minimums[start:stop] = stop - start
