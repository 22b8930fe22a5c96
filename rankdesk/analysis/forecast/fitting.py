"""Fitting the guests' assumptions to a market's logged searches and bookings, where there are enough.

Each place on a first page, down to the one booked, is a trial of the very chance that simulated guests go by.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from statistics import NormalDist
from typing import Any

import numpy as np
from sqlalchemy import Row, text
from sqlalchemy.orm import Session

from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.guests import BUDGET, BUDGET_SPREAD, PULL_MILES, Norms, doublings_over
from rankdesk.analysis.forecast.stage import require_bookable
from rankdesk.store.desk import Desk
from rankdesk.store.home_history import homes_as_of
from rankdesk.tracking.attribution import is_booking, is_real, is_search
from rankdesk.tracking.impressions import FIRST_PAGES
from rankdesk.tracking.query_sets import TypicalSearches
from strategies.base.arrays import Floats, Mask
from strategies.base.geo import Point, miles_from, unit_vectors
from strategies.base.markets import Market
from strategies.base.phrases import count, listing
from strategies.index.homes import columns_of

DAYS = 90
FEWEST_BOOKINGS = 200
MOST_OF_A_KIND = 3_000  # searches read, of those with a booking and of those without
SAME_FOR = timedelta(days=30)  # homes are read as they were at the start of each such stretch
LARGEST_ERROR = 0.2  # of the fade, or of a logarithm; a value less sure than this stays the usual one
NAMES = (
    "attention_fade",
    "booking_chance",
    "review_pull",
    "rating_pull",
    "distance_pull",
    "over_budget_pull",
)
# A budget is not logged, so its effect is averaged over these multiples of the usual price.
BUDGETS = BUDGET * np.exp([NormalDist(0, BUDGET_SPREAD).inv_cdf(share / 14) for share in range(1, 14, 2)])
DETAILS = ("latitude", "longitude", "price", "reviews", "rating", "capacity")

# A forecast has no cancellations, so the chance to fit is that of any booking.
SAMPLE = f"""
    SELECT searched_at, latitude, longitude, options, home_ids[1 : :page_size] AS shown,
        booking.home_id AS booked, count(*) OVER () AS total
    FROM searches JOIN {FIRST_PAGES} AS page ON page.search_id = searches.id
    LEFT JOIN LATERAL (
        SELECT home_id FROM events
        WHERE events.search_id = searches.id AND {is_booking()} AND {is_real("events")}
            AND array_position(home_ids[1 : :page_size], home_id) IS NOT NULL
        ORDER BY occurred_at LIMIT 1
    ) AS booking ON true
    WHERE market_id = :market AND {is_real("searches")} AND {is_search()}
        AND searched_at BETWEEN :start AND :end AND booking.home_id {{is_booked}}
    ORDER BY md5(searches.id) LIMIT :most
"""


@dataclass(frozen=True)
class Fit:
    """`values` holds the assumptions that the log settles, and `note` says what they rest on.

    `typical` has the places and party sizes that guests search for. Only a forecast needs it, and adds it.
    """

    note: str
    values: dict[str, float] = field(default_factory=dict)
    typical: TypicalSearches | None = None


@dataclass(frozen=True)
class Trials:
    """One line a place. `terms` has a column for each of `NAMES` but the last, which is `dearness`."""

    terms: Floats
    dearness: Floats
    booked: Floats
    weights: Floats


def fit_assumptions(desk: Desk, market: Market, now: datetime) -> Fit:
    """From the 90 days before `now`. Simulated searches and events are no evidence, so they never count."""
    catalog = desk.snapshot().catalog
    require_bookable(catalog, market)
    with desk.read() as session:
        booking = _searches(session, market, now, with_booking=True)
        bookings = booking[0].total if booking else 0
        if bookings < FEWEST_BOOKINGS:
            return Fit(
                f"No assumption is fitted to real guests: that takes {FEWEST_BOOKINGS} bookings from "
                f"logged first pages in {DAYS} days, and {market.name} has {bookings or 'none'}."
                + " Its simulated guests do not count."
                * market.is_demo
            )
        others = _searches(session, market, now, with_booking=False)
        if not others:
            return Fit("No assumption is fitted to real guests: every logged search ended in a booking.")
        weighted = [(one, kind[0].total / len(kind)) for kind in (booking, others) for one in kind]
        values = fitted(_trials(session, market, Norms(catalog, market), weighted, now))
    evidence = f"{count(bookings, 'booking')} from {bookings + others[0].total:,} logged searches"
    if not values:
        return Fit(f"No assumption is fitted to real guests: the {evidence} settle none.")
    titles = [f"“{Assumptions.model_fields[name].title}”" for name in values]
    return Fit(f"Fitted to {evidence}: {listing(titles)}.", values)


def fitted(trials: Trials) -> dict[str, float]:
    """The values that the trials settle and that a person could have set. The rest are held as usual."""
    usual = np.array([getattr(Assumptions(), name) for name in NAMES])
    is_log = np.array([name != "attention_fade" for name in NAMES])
    start, free = np.where(is_log, np.log(usual), usual), np.ones(len(NAMES), bool)
    while free.any() and trials.booked.any():
        found, errors = _most_likely(trials, start, free)
        values = {
            name: float(f"{value:.3g}")
            for name, value in zip(NAMES, np.where(is_log, np.exp(found), found), strict=True)
        }
        errors[[not _is_allowed(name, value) for name, value in values.items()]] = np.inf
        errors[~free] = 0
        if errors.max() <= LARGEST_ERROR:
            return {name: values[name] for name, is_free in zip(NAMES, free, strict=True) if is_free}
        free[errors.argmax()] = False
    return {}


def _is_allowed(name: str, value: float) -> bool:
    try:
        Assumptions.model_validate({name: value})
    except ValueError:
        return False
    return True


def _most_likely(trials: Trials, start: Floats, free: Mask) -> tuple[Floats, Floats]:
    """Fisher scoring of a Poisson regression, and the standard errors. A weak prior keeps it finite."""
    over = doublings_over(trials.dearness[:, None], BUDGETS)
    found, errors = start.copy(), np.zeros(len(start))
    for _ in range(50):
        pulls = np.exp(found[-1] * over)
        expected = np.exp(trials.terms @ found[:-1]) * pulls.mean(axis=1)
        slopes = np.column_stack([trials.terms, (pulls * over).sum(axis=1) / pulls.sum(axis=1)])[:, free]
        information = slopes.T @ (slopes * (trials.weights * expected)[:, None]) + np.eye(free.sum())
        gradient = slopes.T @ (trials.weights * (trials.booked - expected)) - (found - start)[free]
        step = np.linalg.solve(information, gradient)
        found[free] += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            errors[free] = np.sqrt(np.diag(np.linalg.inv(information)))
            return found, errors
    return found, np.full(len(start), np.inf)


def _searches(session: Session, market: Market, now: datetime, *, with_booking: bool) -> list[Row[Any]]:
    """A fixed sample, each with its first page, the home first booked from it and the count of its kind."""
    query = text(SAMPLE.format(is_booked="IS NOT NULL" if with_booking else "IS NULL")).bindparams(
        market=market.id,
        page_size=market.page_size,
        start=now - timedelta(DAYS),
        end=now,
        most=MOST_OF_A_KIND,
    )
    return list(session.execute(query))


def _trials(
    session: Session, market: Market, norms: Norms, searches: list[tuple[Row[Any], float]], now: datetime
) -> Trials:
    """Homes are as they were before the search, or a booking's own review would seem to have caused it."""
    lines = [np.zeros((0, len(NAMES) + 2))]
    searches = sorted(searches, key=lambda pair: pair[0].searched_at)
    for stretches, group in groupby(searches, lambda pair: (now - pair[0].searched_at) // SAME_FOR + 1):
        members = list(group)
        ids = {home_id for one, _ in members for home_id in one.shown}
        past = homes_as_of(session, ids, now - stretches * SAME_FOR)
        row_of = {home_id: row for row, home_id in enumerate(past)}
        # One more row, of unknowns, stands for every home that is not stored.
        records = [{name: one.fields[name] for name in DETAILS} for one in past.values()]
        homes = columns_of([*records, dict.fromkeys(DETAILS)])
        x, y, z = unit_vectors(homes["latitude"], homes["longitude"])
        reviews, stars = norms.reputation(homes["reviews"], homes["rating"])
        usual = [norms.price_for(int(size)) for size in np.nan_to_num(homes["capacity"])]
        prices = np.where(homes["price"] > 0, homes["price"], usual)
        for one, weight in members:
            seen = one.shown[: one.shown.index(one.booked) + 1] if one.booked else one.shown
            rows = np.array([row_of.get(home_id, -1) for home_id in seen], np.int64)
            ranks, ones = np.arange(1, len(rows) + 1), np.ones(len(rows))
            centre = market.centre if one.latitude is None else Point(one.latitude, one.longitude)
            party = (one.options or {}).get("guests")
            columns = [
                *(-np.log(ranks), ones, reviews[rows], stars[rows]),
                miles_from(centre, (x[rows], y[rows], z[rows])) / PULL_MILES,
                prices[rows] / norms.price_for(party if isinstance(party, int) else None),
                (ranks == len(rows)) & bool(one.booked),
                ones * weight,
            ]
            lines.append(np.column_stack(columns)[rows >= 0])
    table = np.concatenate(lines)
    return Trials(table[:, :-3], *table[:, -3:].T)
