"""The features that learned models read: of the home, of its match with the search, and of the guest.

Training and serving both compute them here, so they cannot drift apart. No feature is an id or a location,
nor a total such as `bookings` or `revenue`, which would leak the label.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from strategies.base.arrays import Floats, Ints, day_number
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, format_figure
from strategies.candidates import Candidates
from strategies.features import cold_start
from strategies.features.affinity import FACETS, taste_similarities
from strategies.features.cache import cached_per_row
from strategies.features.prices import comparable_prices, markup_of, standard_prices
from strategies.features.similar import (
    NEIGHBOURS,
    SIMILARITY_COLUMNS,
    median_among,
    median_over,
    similar_homes,
)
from strategies.index.text import fold, label_index
from strategies.rules.price_variety import quartiles
from strategies.values import columns_behind, label_of, values_of

TYPE_PREFIX, MEMBER_PREFIX = "type.", "member."
VALUE_FEATURES = (
    *("reviews", "good_reviews", "rating", "external_rating", "photo_count", "reply_hours"),
    *("capacity", "bedrooms", "min_nights"),
)


@dataclass(frozen=True)
class Feature:
    """A model feature: its label, how to compute it, and how to put a value into words.

    One that has `columns` depends only on those, the market and the day; the others vary by search. So does
    one with the price among its columns, unless the candidates have their own prices. Those of a member's
    taste have no `compute`, because they are computed together. One that is a ratio of prices has a
    `divisor`, which gives what a home's own price is divided by.
    """

    label: str
    compute: Callable[[Candidates], Floats] | None
    columns: tuple[str, ...] = ()
    words: Callable[[float, Market], str] = lambda value, _: format_figure(value)
    divisor: Callable[[Candidates], Floats | float] | None = None


def _price_gap(homes: Candidates) -> Floats:
    """Return each home's price as a ratio to the median of similar homes nearby, for the same stay."""
    if homes.has_own_prices:
        return ratio(homes.values("price"), _similar_own_price(homes))
    catalog, market = homes.catalog, homes.search.market
    find = partial(similar_homes, catalog, market)
    similar = cached_per_row(
        catalog.homes,
        ("similar", market.id),
        None,
        SIMILARITY_COLUMNS,
        homes.rows,
        find,
        (NEIGHBOURS,),
        np.int32,
    ).astype(np.int64)
    medians = median_over(standard_prices(homes, similar.ravel()).reshape(similar.shape), similar)
    return ratio(homes.values("price"), medians * markup_of(homes).over_standard)


def _similar_own_price(homes: Candidates) -> Floats:
    """Return the median own price of each home's similar homes nearby."""
    catalog, market = homes.catalog, homes.search.market

    def medians(rows: Ints) -> Floats:
        return median_among(
            values_of(catalog, "price", market.currency), similar_homes(catalog, market, rows)
        )

    version, columns = catalog.markets_by_currency[market.currency], (*SIMILARITY_COLUMNS, "price")
    return cached_per_row(catalog.homes, ("similar price", market.id), version, columns, homes.rows, medians)


def _price_level(homes: Candidates) -> Floats:
    """Return each home's price as a ratio to the market's median, for the same stay."""
    return ratio(comparable_prices(homes), _market_own_price(homes))


def _market_own_price(homes: Candidates) -> float:
    edges = quartiles(homes.catalog.homes, homes.search.market.id)
    return float(edges[1]) if len(edges) else np.nan


def ratio(amounts: Floats, whole: Floats | float) -> Floats:
    """Divide amounts by a whole. The result is NaN unless the whole is above 0."""
    return amounts / np.where(whole > 0, whole, np.nan)


def _age(homes: Candidates) -> Floats:
    return np.maximum(day_number(homes.search.today) - homes.values("listed_on"), 0)


def _is_type(kind: str, homes: Candidates) -> Floats:
    return label_index(homes.catalog.homes, "home_type").has(kind, homes.blocks).astype(float)


def _or_nan(number: float | None) -> float:
    return np.nan if number is None else number


def _nights(homes: Candidates) -> Floats:
    stay = homes.search.stay
    return np.full(len(homes), stay.nights if stay else np.nan, float)


def _days_ahead(homes: Candidates) -> Floats:
    stay = homes.search.stay
    return np.full(len(homes), (stay.check_in - homes.search.today).days if stay else np.nan, float)


def _format_gap(gap: float, _: Market) -> str:
    percent = round(100 * (gap - 1))
    return f"{abs(percent):,}% {'above' if percent > 0 else 'below'}" if percent else "level"


def _format_rate(rate: float, _: Market) -> str:
    return f"{rate:.1f} times the average"


def _format_flag(value: float, _: Market) -> str:
    return "yes" if value else "no"


def _format_percent(share: float, _: Market) -> str:
    return f"{share:.0%}"


def _format_days(days: float, _: Market) -> str:
    return count_noun(days, "day")


def _engagement(label: str, column: int) -> Feature:
    return Feature(
        label, lambda homes: cold_start.engagement_rates(homes)[:, column], cold_start.COLUMNS, _format_rate
    )


COMPUTED_FEATURES = {
    "price_gap": Feature(
        "Price against similar homes nearby",
        _price_gap,
        (*SIMILARITY_COLUMNS, "price"),
        _format_gap,
        _similar_own_price,
    ),
    "price_level": Feature(
        "Price against the market",
        _price_level,
        ("price", "market", "active"),
        _format_gap,
        _market_own_price,
    ),
    "age": Feature("Time since listing", _age, ("listed_on",), _format_days),
    "click_rate": _engagement("Clicks lately", 0),
    "booking_rate": _engagement("Bookings lately", 1),
    "distance": Feature(
        "Distance", lambda homes: homes.miles, words=lambda miles, market: market.format_distance(miles)
    ),
    "spare_beds": Feature(
        "Spare beds", lambda homes: homes.values("capacity") - _or_nan(homes.search.guests)
    ),
    "spare_bedrooms": Feature(
        "Spare bedrooms",
        lambda homes: homes.values("bedrooms") - _or_nan(homes.search.options.get("bedrooms")),
    ),
    "budget_share": Feature(
        "Share of the budget",
        lambda homes: ratio(homes.values("price"), _or_nan(homes.search.options.get("max_price"))),
        words=_format_percent,
    ),
    "party": Feature(
        "Size of the party", lambda homes: np.full(len(homes), _or_nan(homes.search.guests), float)
    ),
    "nights": Feature("Nights of the stay", _nights),
    "days_ahead": Feature("Time until the stay", _days_ahead, words=_format_days),
}
COMPUTED_FEATURES |= {
    MEMBER_PREFIX + facet: Feature(label, None, words=_format_percent) for facet, label in FACETS.items()
}
STANDARD_FEATURES = (*VALUE_FEATURES, *COMPUTED_FEATURES)


@lru_cache(maxsize=1024)
def feature_named(name: str) -> Feature:
    """Look up one of `STANDARD_FEATURES`, `attributes.COLUMN` or `type.HOME TYPE`, or raise `KeyError`."""
    if name in VALUE_FEATURES or name.startswith(ATTRIBUTE_PREFIX):
        return Feature(label_of(name), lambda homes: homes.values(name), columns_behind(name))
    if name.startswith(TYPE_PREFIX):
        kind = name.removeprefix(TYPE_PREFIX)
        return Feature(f"Type “{kind}”", partial(_is_type, fold(kind)), ("home_type",), _format_flag)
    return COMPUTED_FEATURES[name]


def feature_matrix(homes: Candidates, names: Sequence[str]) -> Floats:
    """Return the feature matrix: a row for each home and a column for each name, NaN where unknown."""
    table, facets = np.full((len(homes), len(names)), np.nan, order="F"), None
    for column_index, name in enumerate(names):
        if compute := feature_named(name).compute:
            table[:, column_index] = compute(homes)
        elif homes.search.taste:
            facets = facets or taste_similarities(homes)
            table[:, column_index] = facets[name.removeprefix(MEMBER_PREFIX)]
    return table
