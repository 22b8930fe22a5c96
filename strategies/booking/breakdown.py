"""One stay's total as the lines of a bill, which add up to it exactly."""

from typing import Literal

import numpy as np

from strategies.booking.prices import ROUNDING_OFFSET, Quotes

Line = Literal["nights", "discount", "extra_guests", "cleaning", "service"]


def breakdown(quotes: Quotes) -> dict[Line, float]:
    """Return the lines of a single home's quote in order, without those that are 0. Empty with no total.

    It rounds the running subtotal and not each line, so the lines add up to the total, and none is out by
    more than the currency's smallest unit. The discount is negative.
    """
    [total], [scale] = quotes.steps, np.atleast_1d(quotes.scale)
    if np.isnan(total):
        return {}
    parts = (quotes.accommodation, quotes.discount, quotes.extra_guest_fees, quotes.cleaning_fee)
    amounts = np.array([0.0 if part is None else part[0] for part in parts]) * (1, -1, 1, 1)
    subtotals = np.floor(amounts.cumsum() * scale + ROUNDING_OFFSET)
    steps = np.diff(subtotals, prepend=0, append=total)
    lines: tuple[Line, ...] = ("nights", "discount", "extra_guests", "cleaning", "service")
    return {line: float(step / scale) for line, step in zip(lines, steps, strict=True) if step}
