"""The price of a stay before taxes: its nights, less any discount, plus the mandatory fees."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from strategies.base.arrays import Column, Floats, Ints
from strategies.index.catalog import Catalog
from strategies.index.columns import is_all_nan
from strategies.index.homes import Homes
from strategies.index.nights import Nights

NIGHTS_FOR_WEEKLY, NIGHTS_FOR_MONTHLY = 7, 28
FEE_FIELDS = ("cleaning_fee", "guests_included", "extra_guest_fee", "weekly_discount", "monthly_discount")
# Added before rounding down: a half rounds up, even where floating point has left it a little short.
ROUNDING_OFFSET = 0.5 + 1e-6


@dataclass(frozen=True, eq=False)
class Quotes:
    """What one stay costs in each of some homes, step by step, in each home's own currency.

    A fee is None where no home in the catalog has it. `steps` is the total in the currency's smallest unit,
    of which `scale` make one, and NaN if a night has no price. Nothing else is rounded.
    """

    nights: int
    accommodation: Floats
    discount: Floats | None
    extra_guest_fees: Floats | None
    cleaning_fee: Floats | None
    before_service_fee: Floats
    steps: Floats
    scale: Any

    @property
    def totals(self) -> Floats:
        totals: Floats = self.steps / self.scale
        return totals

    @property
    def per_night(self) -> Floats:
        # One division of whole numbers, so that 599.97 over three nights is exactly 199.99.
        prices: Floats = self.steps / (self.scale * self.nights)
        return prices


def discount_field(nights: int) -> str | None:
    """Name the home field whose discount a stay of this length gets, if any."""
    if nights < NIGHTS_FOR_WEEKLY:
        return None
    return "monthly_discount" if nights >= NIGHTS_FOR_MONTHLY else "weekly_discount"


def quote(
    catalog: Catalog, rows: Ints, slots: Ints, start: Nights, nights: int, guests: int | None
) -> Quotes:
    """Price a stay in each home."""
    return with_fees(catalog, rows, _accommodation(catalog, rows, slots, start, nights), nights, guests)


def with_fees(catalog: Catalog, rows: Ints, accommodation: Floats, nights: int, guests: int | None) -> Quotes:
    """Apply each home's discount and fees to the sum of its nights. A party of unknown size counts as one."""
    fees = catalog.homes.derived("fees", FEE_FIELDS, lambda: _known_fees(catalog.homes))
    amount = accommodation
    discount = extras = cleaning = None
    if (percent := fees.get(discount_field(nights) or "")) is not None:
        discount = accommodation * percent.take(rows) / 100
        amount = amount - discount
    if "extra_guest_fee" in fees and "guests_included" in fees:
        extra_guests = np.maximum((guests or 1) - fees["guests_included"].take(rows), 0.0)
        extras = fees["extra_guest_fee"].take(rows) * extra_guests * nights
        amount = amount + extras
    if "cleaning_fee" in fees:
        cleaning = fees["cleaning_fee"].take(rows)
        amount = amount + cleaning
    scale, factor = _market_terms(catalog, rows)
    steps = np.floor(amount * (factor * scale) + ROUNDING_OFFSET)
    return Quotes(nights, accommodation, discount, extras, cleaning, amount, steps, scale)


def _known_fees(homes: Homes) -> dict[str, Column]:
    """Return the fee columns that any home has. Unknown is 0, or everyone for the guests included."""
    return {
        name: np.nan_to_num(homes[name], nan=np.inf if name == "guests_included" else 0)
        for name in FEE_FIELDS
        if not is_all_nan(homes[name])
    }


def _accommodation(catalog: Catalog, rows: Ints, slots: Ints, start: Nights, nights: int) -> Floats:
    """Sum the nights' prices: the calendar's, else the home's own."""
    priced = catalog.calendar.prices.between(slots, start, start + nights) if len(slots) else None
    if priced is None:
        return _own_prices(catalog.homes, rows) * nights
    sums, counts = priced
    if len(lacking := (counts != nights).nonzero()[0]):
        sums[lacking] += _own_prices(catalog.homes, rows.take(lacking)) * (nights - counts.take(lacking))
    return sums


def _own_prices(homes: Homes, rows: Ints) -> Floats:
    """Return the homes' own prices. 0 is a placeholder, as in a calendar, so it is unknown and not free."""
    prices: Floats = homes["price"].take(rows)
    prices[prices == 0] = np.nan
    return prices


def _market_terms(catalog: Catalog, rows: Ints) -> tuple[Any, Any]:
    """Return the smallest units in one unit of each home's currency, and 1 plus its market's service fee.

    They are plain numbers where all markets agree.
    """
    scales, factors = catalog.price_terms_by_market
    if isinstance(scales, float) and isinstance(factors, float):
        return scales, factors
    markets = catalog.homes["market"].take(rows)
    return (
        scales if isinstance(scales, float) else scales.take(markets),
        factors if isinstance(factors, float) else factors.take(markets),
    )
