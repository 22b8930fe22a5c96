"""Changes to a home's price: one that meets guests' limits, and a cut that may earn it more points.

A home with no nightly prices for the dates searched gets a new price of its own. One that has some gets all
its prices scaled by a whole percentage. Its fees stay as they are.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rankdesk.analysis.rank_reports.drafts import Change, Draft
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import similar_rows
from strategies.booking.prices import with_fees
from strategies.index.terms import PRICE_STEPS
from strategies.search import Search

UNCHANGED_PERCENT, CUT_PERCENT = 100, 90
PROBE = 1e6  # a price of the nights at which the rounding of a total no longer shows


class _Range(NamedTuple):
    """The settings, as a price or as a percentage, that keep a home within one search's limits."""

    lowest: float
    highest: float

    def nearest(self, setting: float) -> float:
        return float(min(max(setting, self.lowest), self.highest))


def median_price_near(subject: Subject) -> float | None:
    """Return the median price of similar homes, or else of the market, as a start for a home with none."""
    homes = subject.catalog.homes
    for rows in (similar_rows(subject), homes.active_in_market(subject.market.id)):
        prices = np.sort(homes["price"][rows])
        if len(prices := prices[prices > 0]):
            return float(prices[len(prices) // 2])
    return None


def price_cut(subject: Subject, searches: Sequence[Search]) -> Change | None:
    """Return the change to a price a tenth lower, or to a usual one for a home that has no price."""
    draft = Draft(subject, searches)
    if _is_scalable(draft, searches):
        return draft.finish(_scale_prices(draft, CUT_PERCENT))
    if price := draft.home["price"]:
        return draft.finish(_set_price(draft, round(price * CUT_PERCENT / 100, 0 if price >= 20 else 2)))
    if price is None and (usual := median_price_near(subject)):
        return draft.finish(_set_price(draft, usual))
    return None


def meet_price_limit(draft: Draft, searches: Sequence[Search]) -> str:
    """Make the smallest change of price that passes over half of the searches, or else the most of them."""
    is_scaled, start = _is_scalable(draft, searches), draft.home["price"]
    if is_scaled:
        start = UNCHANGED_PERCENT
    elif start is None:
        start = median_price_near(draft.subject) or np.inf
    ranges = [_range_for(draft, search, is_scaled) for search in searches]
    settings = {allowed.nearest(start) for allowed in ranges} - {np.inf}
    majority = len(searches) // 2 + 1
    best = max(
        sorted(settings or {allowed.lowest or 1 for allowed in ranges}, key=lambda one: abs(one - start)),
        key=lambda one: min(sum(allowed.nearest(one) == one for allowed in ranges), majority),
    )
    return _scale_prices(draft, best) if is_scaled else _set_price(draft, best)


def _is_scalable(draft: Draft, searches: Sequence[Search]) -> bool:
    """Whether the home has a price for every night searched, and its calendar gives some of them."""
    if not draft.subject.catalog.calendar.prices.blocks:
        return False
    nightly = [draft.calendar.prices_during(search.priced_stay) for search in searches if search.priced_stay]
    if draft.home["price"] is None:
        return len(nightly) == len(searches) and all(prices.all() for prices in nightly)
    return any(prices.any() for prices in nightly)


def _range_for(draft: Draft, search: Search, is_scaled: bool) -> _Range:
    """Turn a search's limits on the price a night into limits on the setting, which it follows in a line."""
    limits = _Range(search.options.get("min_price", 0), search.options.get("max_price", np.inf))
    fixed, slope, nightly, own_nights = 0.0, 1.0, 0.0, 1
    if stay := search.priced_stay:
        rows = np.full(2, draft.subject.row)
        probes = with_fees(draft.subject.catalog, rows, np.array([0, PROBE]), stay.nights, search.guests)
        fixed, slope = probes.per_night[0], np.diff(probes.per_night)[0] / PROBE
        prices = draft.calendar.prices_during(stay)
        nightly, own_nights = prices.sum() / PRICE_STEPS, int(np.count_nonzero(prices == 0))
    if is_scaled:
        slope *= (nightly + own_nights * (draft.home["price"] or 0)) / UNCHANGED_PERCENT
    else:
        fixed, slope = fixed + slope * nightly, slope * own_nights
    if not is_scaled and not fixed and math.isclose(slope, 1):
        return limits
    if not slope:
        return _Range(0, np.inf)  # no setting changes anything
    lowest, highest = (round((limit - fixed) / slope, 6) for limit in limits)
    return _Range(max(math.ceil(lowest), 1), max(float(np.floor(highest)), 1))


def _set_price(draft: Draft, price: float) -> str:
    current, money = draft.home["price"], draft.subject.market.format_money
    draft.details["price"] = price
    if current is None:
        return f"setting a price of {money(price)}"
    return f"a price of {money(price)} instead of {money(current)}"


def _scale_prices(draft: Draft, percent: float) -> str:
    factor, own = percent / UNCHANGED_PERCENT, draft.home["price"]
    draft.details["price"] = own and own * factor
    scaled = (draft.calendar.terms["price"] * factor).round().astype(np.int64)
    draft.changed_calendar = draft.calendar.with_term("price", scaled)
    direction = "lower" if percent < UNCHANGED_PERCENT else "higher"
    return f"nightly prices {abs(percent - UNCHANGED_PERCENT):,.0f}% {direction}"
