"""The numbers about a home that signals, sorts and filters read: its numeric fields, and some derived."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator

from strategies.arrays import Floats, Ints, Mask, day_number
from strategies.catalog import Catalog
from strategies.fields import ATTRIBUTE_PREFIX, FIELDS
from strategies.homes import Homes

NEW_FOR_DAYS = 90
LARGEST_ATTRIBUTE = 1e18  # beyond it a number counts as unknown, so that no score can overflow


@dataclass(frozen=True)
class DerivedValue:
    label: str
    fields: tuple[str, ...]
    compute: Callable[[Homes], Floats]


def _good_reviews(homes: Homes) -> Floats:
    """Five-star reviews where supplied, else the fewest that the mean rating allows."""
    implied = homes["reviews"] * np.maximum(0, homes["rating"] - 4)
    return np.where(np.isnan(homes["five_star_reviews"]), implied, homes["five_star_reviews"])


DERIVED = {
    "good_reviews": DerivedValue("Good reviews", ("five_star_reviews", "reviews", "rating"), _good_reviews),
    "stars": DerivedValue("Stars", ("rating",), lambda homes: np.floor(homes["rating"] * 2 + 0.5 + 1e-9) / 2),
}

LABELS = {
    name: field.label
    for name, field in FIELDS.items()
    if field.is_numeric and name not in ("latitude", "longitude")
} | {name: value.label for name, value in DERIVED.items()}


def _known(name: str) -> str:
    if name not in LABELS and not (name.startswith(ATTRIBUTE_PREFIX) and name != ATTRIBUTE_PREFIX):
        raise ValueError(
            f"{name!r} is not a number that homes have; use {', '.join(LABELS)} or attributes.NAME"
        )
    return name


IS_VALUE_NAME = AfterValidator(_known)
ValueName = Annotated[str, IS_VALUE_NAME]


def label_of(name: str) -> str:
    return LABELS.get(name) or name.removeprefix(ATTRIBUTE_PREFIX)


def is_date(name: str) -> bool:
    return name in FIELDS and FIELDS[name].kind == "date"


def is_money(name: str) -> bool:
    return name in FIELDS and FIELDS[name].kind == "money"


def columns_behind(name: str) -> tuple[str, ...]:
    """The columns that a value is read from."""
    if name in DERIVED:
        return DERIVED[name].fields
    if name.startswith(ATTRIBUTE_PREFIX):
        return ("attributes",)
    return (name, "market") if is_money(name) else (name,)


def values_of(catalog: Catalog, name: str, currency: str) -> Floats:
    """One value for every home, NaN where unknown. Money in another currency counts as unknown."""
    homes = catalog.homes
    if name in DERIVED:
        return homes.derived(name, columns_behind(name), lambda: DERIVED[name].compute(homes))
    if name.startswith(ATTRIBUTE_PREFIX):
        key = name.removeprefix(ATTRIBUTE_PREFIX)
        return homes.derived(
            name,
            ["attributes"],
            lambda: np.array([_number(own, key) for own in homes["attributes"]], np.float64),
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


def _number(attributes: dict[str, Any] | None, key: str) -> float:
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if abs(number := float((attributes or {})[key])) <= LARGEST_ATTRIBUTE:
            return number
    return np.nan


def is_new(homes: Homes, rows: Ints, today: date) -> Mask:
    """Listed within 90 days or, where that date is unknown, without reviews."""
    listed = homes["listed_on"][rows]
    return np.where(
        np.isnan(listed), ~(homes["reviews"][rows] > 0), day_number(today) - listed <= NEW_FOR_DAYS
    )
