"""Fit the guest model's assumptions to a market's logged searches and bookings, where there are enough.

Each impression on a first page, down to the one booked, is a trial of the same booking probability that
simulated guests use.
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
from rankdesk.analysis.forecast.guests import (
    BUDGET_SIGMA,
    MEDIAN_BUDGET,
    PULL_MILES,
    doublings_over_budget,
)
from rankdesk.analysis.forecast.norms import MarketNorms, with_mean_rates
from rankdesk.analysis.forecast.scenario import require_bookable
from rankdesk.store.desk import Desk
from rankdesk.store.home_history import homes_as_of
from rankdesk.tracking.attribution import is_booking, is_real, is_search
from rankdesk.tracking.impressions import FIRST_PAGES
from rankdesk.tracking.query_sets import QuerySet
from strategies.base.arrays import Floats, Mask
from strategies.base.geo import Point, miles_from, unit_vectors
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, join_with_and
from strategies.features.prices import median_ratio
from strategies.index.homes import columns_of

WINDOW_DAYS = 90
MIN_BOOKINGS = 200
MAX_PER_STRATUM = 3_000  # searches sampled from each stratum: with a booking, and without
HISTORY_STEP = timedelta(days=30)  # homes are read as they were at the start of each such period
MAX_STANDARD_ERROR = 0.2  # of the bias exponent, or of a logarithm; above it, the default is used
FITTED_ASSUMPTIONS = (
    "attention_fade",
    "booking_chance",
    "review_pull",
    "rating_pull",
    "distance_pull",
    "over_budget_pull",
)
# A budget is not logged, so its effect is averaged over these quantiles, as multiples of the median price.
BUDGETS = MEDIAN_BUDGET * np.exp(
    [NormalDist(0, BUDGET_SIGMA).inv_cdf(share / 14) for share in range(1, 14, 2)]
)
HOME_FIELDS = ("latitude", "longitude", "price", "reviews", "rating", "capacity")

# A forecast has no cancellations, so the chance to fit is that of any booking.
SAMPLE_SQL = f"""
    SELECT searched_at, latitude, longitude, options, home_ids[1 : :page_size] AS shown,
        prices[1 : :page_size] AS prices, booking.home_id AS booked, count(*) OVER () AS total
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
    """The assumptions that could be estimated from the log, and a `note` on the evidence.

    `query_set` has the places and party sizes that guests search for. Only a forecast needs it, and adds it.
    """

    note: str
    values: dict[str, float] = field(default_factory=dict)
    query_set: QuerySet | None = None


@dataclass(frozen=True)
class Trials:
    """The regression's data, with a row for each impression.

    `terms` has a column for each of `FITTED_ASSUMPTIONS` but the last, whose input is `relative_prices`: the
    price over the median for the party. `weights` undo the stratified sampling.
    """

    terms: Floats
    relative_prices: Floats
    booked: Floats
    weights: Floats


def fit_assumptions(desk: Desk, market: Market, now: datetime) -> Fit:
    """Fit the assumptions to the 90 days before `now`. Simulated searches and events never count."""
    catalog = desk.snapshot().catalog
    require_bookable(catalog, market)
    with desk.read() as session:
        booked = _sample_searches(session, market, now, with_booking=True)
        bookings = booked[0].total if booked else 0
        if bookings < MIN_BOOKINGS:
            return Fit(
                f"No assumption is fitted to real guests: that takes {MIN_BOOKINGS} bookings from "
                f"logged first pages in {WINDOW_DAYS} days, and {market.name} has {bookings or 'none'}."
                + (" Its simulated guests do not count." if market.is_demo else "")
            )
        unbooked = _sample_searches(session, market, now, with_booking=False)
        if not unbooked:
            return Fit("No assumption is fitted to real guests: every logged search ended in a booking.")
        weighted = [
            (search, stratum[0].total / len(stratum)) for stratum in (booked, unbooked) for search in stratum
        ]
        norms = MarketNorms(with_mean_rates(catalog, market), market)
        values = fit_trials(_build_trials(session, market, norms, weighted, now))
    evidence = f"{count_noun(bookings, 'booking')} from {bookings + unbooked[0].total:,} logged searches"
    if not values:
        return Fit(f"No assumption is fitted to real guests: the {evidence} settle none.")
    titles = [f"“{Assumptions.model_fields[name].title}”" for name in values]
    return Fit(f"Fitted to {evidence}: {join_with_and(titles)}.", values)


def fit_trials(trials: Trials) -> dict[str, float]:
    """Return the assumptions that the trials estimate precisely and within their allowed ranges.

    This is backward elimination: the least certain one is fixed at its default, and the rest are refitted.
    """
    defaults = np.array([getattr(Assumptions(), name) for name in FITTED_ASSUMPTIONS])
    is_log = np.array([name != "attention_fade" for name in FITTED_ASSUMPTIONS])
    start, free = np.where(is_log, np.log(defaults), defaults), np.ones(len(FITTED_ASSUMPTIONS), bool)
    while free.any() and trials.booked.any():
        estimates, errors = _fisher_scoring(trials, start, free)
        values = {
            name: float(f"{value:.3g}")
            for name, value in zip(
                FITTED_ASSUMPTIONS, np.where(is_log, np.exp(estimates), estimates), strict=True
            )
        }
        errors[[not _is_allowed(name, value) for name, value in values.items()]] = np.inf
        errors[~free] = 0
        if errors.max() <= MAX_STANDARD_ERROR:
            return {
                name: values[name] for name, is_free in zip(FITTED_ASSUMPTIONS, free, strict=True) if is_free
            }
        free[errors.argmax()] = False
    return {}


def _is_allowed(name: str, value: float) -> bool:
    try:
        Assumptions.model_validate({name: value})
    except ValueError:
        return False
    return True


def _fisher_scoring(trials: Trials, start: Floats, free: Mask) -> tuple[Floats, Floats]:
    """Fit a Poisson regression by Fisher scoring, and return the estimates and their standard errors.

    Only the `free` parameters move. A weak prior around `start` keeps them finite. The errors are infinite if
    it does not converge.
    """
    doublings = doublings_over_budget(trials.relative_prices[:, None], BUDGETS)
    estimates, errors = start.copy(), np.zeros(len(start))
    for _ in range(50):
        pulls = np.exp(estimates[-1] * doublings)
        expected = np.exp(trials.terms @ estimates[:-1]) * pulls.mean(axis=1)
        jacobian = np.column_stack([trials.terms, (pulls * doublings).sum(axis=1) / pulls.sum(axis=1)])[
            :, free
        ]
        information = jacobian.T @ (jacobian * (trials.weights * expected)[:, None]) + np.eye(free.sum())
        gradient = jacobian.T @ (trials.weights * (trials.booked - expected)) - (estimates - start)[free]
        step = np.linalg.solve(information, gradient)
        estimates[free] += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            errors[free] = np.sqrt(np.diag(np.linalg.inv(information)))
            return estimates, errors
    return estimates, np.full(len(start), np.inf)


def _sample_searches(
    session: Session, market: Market, now: datetime, *, with_booking: bool
) -> list[Row[Any]]:
    """Return a repeatable sample of one stratum of the logged searches.

    Each row has the first page, the home first booked from it, and the size of the stratum.
    """
    query = text(SAMPLE_SQL.format(is_booked="IS NOT NULL" if with_booking else "IS NULL")).bindparams(
        market=market.id,
        page_size=market.page_size,
        start=now - timedelta(WINDOW_DAYS),
        end=now,
        most=MAX_PER_STRATUM,
    )
    return list(session.execute(query))


def _comparable_prices(search: Row[Any], own: Floats, is_stored: Mask) -> Floats:
    """Return a page's logged prices on the scale of its homes' `own`, which stand in where none is logged.

    Budgets follow the fees and the season, so the page's typical markup is taken out, and the nights with it.
    """
    if search.prices is None:
        return own
    logged = np.array(search.prices, float)
    is_dated = "check_in" in (search.options or {})
    return np.where(
        logged > 0, logged / (median_ratio(logged[is_stored], own[is_stored]) if is_dated else 1), own
    )


def _build_trials(
    session: Session,
    market: Market,
    norms: MarketNorms,
    searches: list[tuple[Row[Any], float]],
    now: datetime,
) -> Trials:
    """Build the trials from searches and their sampling weights.

    Homes are as they were before the search, or a booking's own review would seem to have caused it.
    """
    blocks = [np.zeros((0, len(FITTED_ASSUMPTIONS) + 2))]
    searches = sorted(searches, key=lambda pair: pair[0].searched_at)
    for steps_back, group in groupby(searches, lambda pair: (now - pair[0].searched_at) // HISTORY_STEP + 1):
        period_searches = list(group)
        ids = {home_id for search, _ in period_searches for home_id in search.shown}
        past = homes_as_of(session, ids, now - steps_back * HISTORY_STEP)
        row_of = {home_id: row for row, home_id in enumerate(past)}
        # A last row of unknown values stands in for every home that is not stored.
        records = [{name: home.fields[name] for name in HOME_FIELDS} for home in past.values()]
        homes = columns_of([*records, dict.fromkeys(HOME_FIELDS)])
        x, y, z = unit_vectors(homes["latitude"], homes["longitude"])
        reviews, stars = norms.reputation(homes["reviews"], homes["rating"])
        median_prices = [norms.median_price_for(int(size)) for size in np.nan_to_num(homes["capacity"])]
        prices = np.where(homes["price"] > 0, homes["price"], median_prices)
        for search, weight in period_searches:
            examined = (
                search.shown[: search.shown.index(search.booked) + 1] if search.booked else search.shown
            )
            page = np.array([row_of.get(home_id, -1) for home_id in search.shown], np.int64)
            rows, page_prices = page[: len(examined)], _comparable_prices(search, prices[page], page >= 0)
            positions, ones = np.arange(1, len(rows) + 1), np.ones(len(rows))
            centre = market.centre if search.latitude is None else Point(search.latitude, search.longitude)
            party = (search.options or {}).get("guests")
            columns = [
                *(-np.log(positions), ones, reviews[rows], stars[rows]),
                miles_from(centre, (x[rows], y[rows], z[rows])) / PULL_MILES,
                page_prices[: len(rows)] / norms.median_price_for(party if isinstance(party, int) else None),
                (positions == len(rows)) & bool(search.booked),
                ones * weight,
            ]
            blocks.append(np.column_stack(columns)[rows >= 0])
    table = np.concatenate(blocks)
    return Trials(table[:, :-3], *table[:, -3:].T)
