"""Comparing a search's prices with those of other homes, like with like.

A dated price has fees and the season in it, and a home's own price has neither. Features cannot compare it
with other homes' calendars, because past calendars are not kept and training could not do the same. So they
take those homes' own prices and fees, whose history is kept, and scale them by the typical markup: the median
ratio of the search's prices to them.
"""

import weakref
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from strategies.base.arrays import Floats, Ints
from strategies.booking.prices import FEE_FIELDS, quote
from strategies.candidates import Candidates
from strategies.features.cache import cached_per_market
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.values import values_of

MARKUP_SAMPLE_SIZE = 600  # the most homes of a market that are priced to find its markup
MIN_FREE_HOMES = 20  # with fewer in the sample, the booked ones count too
NIGHT_WITHOUT_RATES = 0  # in 1970, long before any calendar


class Markup(NamedTuple):
    """The median ratio of a search's prices to homes' own prices, and to their `standard_prices`."""

    over_own: float
    over_standard: float


class ShownHomes(Candidates):
    """The homes that a logged search showed, at the prices that its guest saw.

    Its markup is measured on those homes, which are the only record of the market's rates at the time.
    """

    __slots__ = ("_prices", "markup")

    def __init__(
        self, catalog: Catalog, search: Search, rows: Ints, prices: Floats, markup: Markup | None = None
    ) -> None:
        super().__init__(catalog, search, rows)
        self._prices = prices
        self.markup: Markup = markup or _measure_markup(self)

    def take(self, indexes: Ints) -> "ShownHomes":
        rows, prices = self.rows.take(indexes), self._prices.take(indexes)
        return ShownHomes(self.catalog, self.search, rows, prices, self.markup)

    @property
    def has_own_prices(self) -> bool:
        return False

    def values(self, name: str) -> Floats:
        return self._prices.copy() if name == "price" else super().values(name)


def at_own_prices(homes: Candidates) -> Candidates:
    """Return the same homes in the same search without its dates, so that it `has_own_prices`."""
    if homes.has_own_prices:
        return homes
    return Candidates(homes.catalog, replace(homes.search, stay=None), homes.rows)


def own_prices(homes: Candidates, rows: Ints) -> Floats:
    """Return the own price of any of the catalog's `rows`, or NaN if it is not in the search's currency."""
    return values_of(homes.catalog, "price", homes.search.market.currency).take(rows)


def standard_prices(homes: Candidates, rows: Ints) -> Floats:
    """Price the search's stay in any `rows` at each home's own price, with its fees and discounts, by night.

    The market's service fee is left to the markup, since its history is not kept.
    """
    catalog, stay, own = homes.catalog, homes.search.priced_stay, own_prices(homes, rows)
    if stay is None:
        return own
    slots = catalog.homes["slot"].take(rows)
    quotes = quote(catalog, rows, slots, NIGHT_WITHOUT_RATES, stay.nights, homes.search.guests)
    return np.where(np.isnan(own), np.nan, quotes.before_service_fee / stay.nights)


def comparable_prices(homes: Candidates) -> Floats:
    """Return the candidates' prices with the typical markup taken out, on the scale of homes' own prices."""
    prices = homes.values("price")
    return prices if homes.has_own_prices else prices / markup_of(homes).over_own


def markup_of(homes: Candidates) -> Markup:
    """Return a search's markup: on its logged homes, or else on its market's that are free on its dates."""
    if isinstance(homes, ShownHomes):
        return homes.markup
    catalog, search, table = homes.catalog, homes.search, homes.catalog.homes
    if (stay := search.priced_stay) is None:
        return Markup(1, 1)

    def sample() -> Ints:
        rows = table.active_in_market(search.market.id)
        by_id = rows.take(table.id_order.take(rows).argsort())
        return np.sort(by_id[:: len(rows) // MARKUP_SAMPLE_SIZE + 1])

    def measure() -> Markup:
        rows = table.derived_per_market("markup sample", ["active"], search.market.id, sample)
        free = rows[catalog.calendar.is_free(table["slot"].take(rows), stay.start, stay.stop)]
        rows = free if len(free) >= MIN_FREE_HOMES else rows
        return _measure_markup(Candidates(catalog, replace(search, stay=stay.moved(0)), rows))

    # Only the latest is cached, for the several features of one search. It must not keep old rates alive.
    version = weakref.ref(catalog.calendar), search.market, stay, search.guests
    columns = ("active", "price", *FEE_FIELDS)
    markup: Markup = cached_per_market(table, ("markup", search.market.id), version, columns, measure)
    return markup


def median_ratio(prices: Floats, bases: Floats) -> float:
    """Return the median of `prices` over `bases` where both are above 0, or 1 if they nowhere are."""
    is_known = (prices > 0) & (bases > 0)
    ratios = np.sort(prices[is_known] / bases[is_known])
    return float(ratios[(len(ratios) - 1) // 2] + ratios[len(ratios) // 2]) / 2 if len(ratios) else 1.0


def _measure_markup(homes: Candidates) -> Markup:
    prices = homes.values("price")
    return Markup(
        *(median_ratio(prices, bases(homes, homes.rows)) for bases in (own_prices, standard_prices))
    )
