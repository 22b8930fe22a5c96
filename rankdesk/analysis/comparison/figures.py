"""The metrics of one strategy's first pages. A figure that the data cannot give is None, never 0."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankdesk.analysis.comparison.sample import FirstPages, Sample
from rankdesk.core.fairness import gini, lorenz_curve, top_share
from strategies.base.arrays import QUANTUM, Floats, Ints
from strategies.base.markets import Market
from strategies.base.stays import Stay
from strategies.candidates import Candidates
from strategies.values import values_of

BAND_EDGES = {"mi": (1, 2, 5, 10), "km": (1, 3, 8, 15)}


@dataclass(frozen=True)
class Figures:
    """The metrics of a set of first pages. Shares are from 0 to 1.

    Price is the median over impressions, each at its search's price; capacity, rating and distance are means.
    A median distance would jump from one ring to the next on the smallest change.

    `distance_bands` are shares of the impressions, and the other shares are of exposure. The largest owner is
    the one with the most homes.
    """

    price: float | None
    capacity: float | None
    rating: float | None
    new_homes_share: float | None
    top_tenth_share: float
    largest_owner_share: float | None
    most_seen_owner_share: float | None
    evenness: float | None
    homes_reached: int
    owners_reached: int | None
    distance_miles: float | None = None
    distance_bands: tuple[float, ...] = ()


def figures_of(pages: FirstPages) -> Figures:
    """Compute the figures, counting each impression as often as its search was made."""
    return _figures(
        pages.sample,
        pages.rows.repeat(pages.frequencies),
        pages.exposure,
        pages.prices.repeat(pages.frequencies),
        pages.miles.repeat(pages.frequencies),
    )


def equal_exposure_figures(sample: Sample) -> Figures:
    """Compute the baseline: the figures if every home of the portfolio got equal exposure."""
    exposure = np.full(len(sample.portfolio), 1 / len(sample.portfolio))
    return _figures(sample, sample.portfolio, exposure, _portfolio_prices(sample))


def _portfolio_prices(sample: Sample) -> Floats:
    """Return, for each search, the portfolio's median price on its dates, or NaN if most have none."""
    medians: dict[tuple[Stay | None, int | None], float | None] = {}
    prices = []
    for search in sample.query_set.searches:
        stay = search.priced_stay and search.priced_stay.moved(0)
        if (key := (stay, search.guests if stay else None)) not in medians:
            homes = Candidates(sample.catalog, replace(search, stay=stay), sample.portfolio)
            medians[key] = _of_known(np.median, homes.values("price"))
        prices.append(medians[key])
    return np.array(prices, float)


def _of_known(statistic: Callable[[Floats], Any], values: Floats) -> float | None:
    """Return a statistic of the known values, or None if most are unknown."""
    known = values[~np.isnan(values)]
    return None if 2 * len(known) < len(values) else float(statistic(known))


def band_edges(market: Market) -> list[float]:
    """Return the edges of the distance bands, in miles. An edge belongs to the band inside it."""
    return [edge / market.units_per_mile for edge in BAND_EDGES[market.distance_unit]]


def pool_by_owner(sample: Sample, exposure: Floats) -> Floats:
    """Return each home's exposure if every owner shared theirs out equally among their homes."""
    return (np.bincount(sample.owners, exposure) / sample.homes_per_owner)[sample.owners]


def evenness(sample: Sample, exposure: Floats) -> float:
    """Return 1 minus the Gini coefficient of exposure among owners, weighted by their homes.

    It is 1 when every owner gets exposure in proportion to their homes, and near 0 when a few get it all.
    """
    return 1 - gini(np.bincount(sample.owners, exposure).astype(np.float64), sample.homes_per_owner)


def lorenz_curves(pages: FirstPages) -> dict[str, list[float] | None]:
    """Return the share of exposure that the least-seen 0%, 1%, ... 100% of homes get, singly and by owner."""

    def curve(amounts: Floats) -> list[float]:
        return np.interp(np.linspace(0, 1, 101), *lorenz_curve(amounts)).tolist()

    sample = pages.sample
    owners = curve(pool_by_owner(sample, pages.exposure)) if sample.has_owners else None
    return {"owners": owners, "homes": curve(pages.exposure)}


def _figures(
    sample: Sample, shown_rows: Ints, exposure: Floats, prices: Floats, miles: Floats | None = None
) -> Figures:
    def average(name: str) -> float | None:
        return _of_known(np.mean, values_of(sample.catalog, name, sample.market.currency)[shown_rows])

    by_owner, has_owners = np.bincount(sample.owners, exposure), sample.has_owners
    largest = by_owner[sample.homes_per_owner == sample.homes_per_owner.max()].max()
    edges = np.array(band_edges(sample.market)) + QUANTUM / 2
    bands = np.zeros(0)
    if miles is not None:
        bands = np.bincount(edges.searchsorted(miles), None, len(edges) + 1) / len(miles)
    return Figures(
        price=_of_known(np.median, prices),
        capacity=average("capacity"),
        rating=average("rating"),
        new_homes_share=None if sample.new_mask is None else float(exposure[sample.new_mask].sum()),
        top_tenth_share=top_share(exposure),
        largest_owner_share=float(largest) if has_owners else None,
        most_seen_owner_share=float(by_owner.max()) if has_owners else None,
        evenness=evenness(sample, exposure) if has_owners else None,
        homes_reached=int(np.count_nonzero(exposure)),
        owners_reached=int(np.count_nonzero(by_owner)) if has_owners else None,
        distance_miles=None if miles is None else float(miles.mean()),
        distance_bands=tuple(map(float, bands)),
    )
