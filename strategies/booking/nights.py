"""One home's calendar night by night, with its own price and stay limits where the calendar gives none."""

from datetime import date
from typing import Literal, NamedTuple

import numpy as np

from strategies.base.arrays import day_of
from strategies.booking import rules
from strategies.booking.prices import quote
from strategies.index.catalog import Catalog

State = Literal["free", "blocked", "not_covered"]


class Night(NamedTuple):
    """A night, and the rules of the day on which it begins. A price or a maximum is None if there is none."""

    day: date
    state: State
    price: float | None
    min_nights: int
    max_nights: int | None
    may_arrive: bool
    may_depart: bool


def nights_of(catalog: Catalog, row: int, start: int, stop: int) -> list[Night]:
    """List a home's nights from `start` up to `stop`, as a search sees them."""
    days = np.arange(start, stop)
    rows = np.full(len(days), row)
    slots, (first, last) = catalog.homes["slot"].take(rows), catalog.bookable_nights(rows)
    states = np.where(catalog.calendar.is_free(slots, days, days + 1), "free", "blocked")
    prices = quote(catalog, rows, slots, days, 1, None).accommodation.round(3)
    minimums = np.fmax(rules.stay_limit(catalog, "min_nights", rows, slots, days), 1)
    maximums = rules.stay_limit(catalog, "max_nights", rows, slots, days)
    columns = (
        map(day_of, days.tolist()),
        np.where((days >= first) & (days <= last), states, "not_covered").tolist(),
        (None if np.isnan(price) else price for price in prices.tolist()),
        map(int, minimums),
        (None if np.isnan(maximum) else int(maximum) for maximum in maximums),
        rules.may_arrive(catalog, slots, days).tolist(),
        rules.may_depart(catalog, slots, days).tolist(),
    )
    return [Night(*values) for values in zip(*columns, strict=True)]
