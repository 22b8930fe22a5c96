"""Home values: the numbers that signals, sorts and filters read, either numeric fields or derived ones."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from strategies.base.arrays import Floats, Ints, Mask, day_number
from strategies.base.fields import ATTRIBUTE_PREFIX, FIELDS
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.index.catalog import Catalog
from strategies.index.homes import RPV_DAYS, Homes

NEW_FOR_DAYS = 90
PRIOR_REVIEWS = 5  # the weight of the market's mean in the Bayesian average rating
NEUTRAL_RPV = 1.0
RPV_CAP = 5  # one large booking on thin traffic can score 200
MAX_ATTRIBUTE = 1e18  # beyond it a number counts as unknown, so that no score can overflow


@dataclass(frozen=True)
class DerivedValue:
    """A value that is computed from the columns in `fields`."""

    label: str
    fields: tuple[str, ...]
    compute: Callable[[Homes], Floats]


def _good_reviews(homes: Homes) -> Floats:
    """Return five-star reviews where supplied, else the fewest that the mean rating allows."""
    implied = homes["reviews"] * np.maximum(0, homes["rating"] - 4)
    return np.where(np.isnan(homes["five_star_reviews"]), implied, homes["five_star_reviews"])


def market_mean_rating(homes: Homes) -> Floats:
    """Return, for each home, the mean rating of its market's active homes that have one."""
    markets, counted = homes["market"], homes["active"] & ~np.isnan(homes["rating"])
    sums = np.bincount(markets, np.where(counted, homes["rating"], 0))
    with np.errstate(invalid="ignore"):
        return (sums / np.bincount(markets, counted)).take(markets)


def _bayesian_rating(homes: Homes) -> Floats:
    reviews = homes["reviews"]
    return (PRIOR_REVIEWS * market_mean_rating(homes) + reviews * homes["rating"]) / (PRIOR_REVIEWS + reviews)


def _external_or_mean_rating(homes: Homes) -> Floats:
    return np.where(np.isnan(homes["external_rating"]), market_mean_rating(homes), homes["external_rating"])


_MEAN_RATING_COLUMNS = ("rating", "market", "active")
DERIVED_VALUES = {
    "good_reviews": DerivedValue("Good reviews", ("five_star_reviews", "reviews", "rating"), _good_reviews),
    "stars": DerivedValue("Stars", ("rating",), lambda homes: np.floor(homes["rating"] * 2 + 0.5 + 1e-9) / 2),
    "bayesian_rating": DerivedValue(
        "Rating, weighed by reviews", (*_MEAN_RATING_COLUMNS, "reviews"), _bayesian_rating
    ),
    "external_or_mean_rating": DerivedValue(
        "External or mean rating", (*_MEAN_RATING_COLUMNS, "external_rating"), _external_or_mean_rating
    ),
}

VALUE_LABELS = {
    name: field.label
    for name, field in FIELDS.items()
    if field.is_numeric and name not in ("latitude", "longitude")
} | {name: value.label for name, value in DERIVED_VALUES.items()}
VALUE_LABELS |= {name: f"Revenue per view, {count_noun(days, 'day')}" for name, days in RPV_DAYS.items()}


def is_value(name: str) -> bool:
    """Return whether `name` is a home value: a numeric field, a derived value or `attributes.NAME`."""
    return name in VALUE_LABELS or (name.startswith(ATTRIBUTE_PREFIX) and name != ATTRIBUTE_PREFIX)


def _require_value_name(name: str) -> str:
    if not is_value(name):
        raise ValueError(
            f"{name!r} is not a number that homes have; use {', '.join(VALUE_LABELS)} or attributes.NAME"
        )
    return name


IS_VALUE_NAME = AfterValidator(_require_value_name)
ValueName = Annotated[str, IS_VALUE_NAME]


def label_of(name: str) -> str:
    return VALUE_LABELS.get(name) or name.removeprefix(ATTRIBUTE_PREFIX)


def is_date(name: str) -> bool:
    return name in FIELDS and FIELDS[name].kind == "date"


def is_money(name: str) -> bool:
    return name in FIELDS and FIELDS[name].kind == "money"


def columns_behind(name: str) -> tuple[str, ...]:
    """Return the columns that a value is read from."""
    if name in DERIVED_VALUES:
        return DERIVED_VALUES[name].fields
    if name.startswith(ATTRIBUTE_PREFIX):
        return ("attributes",)
    return (name, "market") if is_money(name) or name in RPV_DAYS else (name,)


def values_of(catalog: Catalog, name: str, currency: str, now: datetime | None = None) -> Floats:
    """Return a value for every home, NaN where unknown. Money in another currency counts as unknown.

    Revenue per view is neutral where there is none, or where it is too old by `now`.
    """
    homes = catalog.homes
    if name in RPV_DAYS:
        expired = catalog.markets_with_expired_rpv(now) if now else frozenset()
        return homes.derived((name, expired), columns_behind(name), lambda: _rpv(homes, name, expired))
    if name in DERIVED_VALUES:
        return homes.derived(name, columns_behind(name), lambda: DERIVED_VALUES[name].compute(homes))
    if name.startswith(ATTRIBUTE_PREFIX):
        key = name.removeprefix(ATTRIBUTE_PREFIX)
        return homes.derived(
            name,
            ["attributes"],
            lambda: np.fromiter(
                (attribute_number(attributes, key) for attributes in homes["attributes"]), np.float64
            ),
        )
    if is_money(name):
        markets = catalog.markets_by_currency[currency]
        if len(markets) == len(catalog.markets):
            return homes[name]
        return homes.derived(
            (name, markets),
            columns_behind(name),
            lambda: np.where(np.isin(homes["market"], list(markets)), homes[name], np.nan),
        )
    return homes[name]


def known_values(catalog: Catalog, market: Market, name: str) -> tuple[Floats, int]:
    """Return a value for each of the market's active homes that has it, and the number of active homes."""
    rows = catalog.homes.active_in_market(market.id)
    values = values_of(catalog, name, market.currency)[rows]
    return values[~np.isnan(values)], len(values)


def _rpv(homes: Homes, name: str, expired: frozenset[int]) -> Floats:
    return np.where(np.isnan(homes[name]) | np.isin(homes["market"], list(expired)), NEUTRAL_RPV, homes[name])


def attribute_number(attributes: dict[str, Any] | None, key: str) -> float:
    """Read a custom attribute as a number. NaN if it is missing, not a number or too large."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if abs(number := float((attributes or {})[key])) <= MAX_ATTRIBUTE:
            return number
    return np.nan


def is_new(homes: Homes, rows: Ints, today: date) -> Mask:
    """Mark the homes listed within 90 days or, where that date is unknown, without reviews."""
    listed = homes["listed_on"][rows]
    return np.where(
        np.isnan(listed), ~(homes["reviews"][rows] > 0), day_number(today) - listed <= NEW_FOR_DAYS
    )
