"""Find the homes that need a boost: new, booked well below similar homes nearby, or hardly seen."""

from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, zip_longest
from typing import Literal

import numpy as np

from rankdesk.merchandising.priorities.exposure import exposure_of
from strategies.base.arrays import Floats, Ints, Mask, day_number
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.features.similar import median_among, similar_homes
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.values import is_new

NIGHTS_AHEAD = 60
# An under-booked home's occupancy is at least this far below that of similar homes, and at most half of it.
MIN_OCCUPANCY_GAP = 0.2
FULL_OCCUPANCY = 0.75  # above this occupancy, a home has too few nights left to sell
POOR_RATING = 4.0
OVERPRICED_FACTOR = 1.3  # times the median price of similar homes

NeedKind = Literal["new", "under-booked", "unseen"]


@dataclass(frozen=True)
class Need:
    """Why the home at a catalog `row` needs a boost, with the evidence in words."""

    row: int
    kind: NeedKind
    evidence: str


def occupancy_ahead(catalog: Catalog, market: Market, now: datetime) -> Floats:
    """Return each home's booked or blocked share of the next 60 nights; NaN without calendar data."""
    today = day_number(market.today(now))
    return catalog.calendar.occupancy(catalog.homes["slot"], today, today + NIGHTS_AHEAD)


def homes_in_need(catalog: Catalog, market: Market, now: datetime) -> list[Need]:
    """List the homes that need a boost: the neediest first, round-robin over the kinds of need.

    Left out are homes that staff have lowered or given a dated priority, that guests rate poorly, that have
    few nights left to sell, or that guests see often and do not book.
    """
    homes, today = catalog.homes, market.today(now)
    rows = homes.rows_in_market(market.id)
    occupancy = occupancy_ahead(catalog, market, now)
    is_bookable = _has_bookable_nights(catalog, rows, today)
    has_dated = _has_dated_priority(catalog, day_number(today))[rows]
    is_untouched = (homes["priority"][rows] >= DEFAULT_PRIORITY) & ~has_dated
    exposure = exposure_of(catalog, market, now)
    is_eligible = ~((occupancy > FULL_OCCUPANCY) | (homes["rating"] < POOR_RATING) | exposure.is_passed_over)[
        rows
    ]
    # A calendar with no night free is a home taken off the market, not one that sells well.
    on_sale = rows[~(occupancy[rows] == 1)]
    rows = rows[homes["active"][rows] & is_bookable & is_untouched & is_eligible]

    similar = similar_homes(catalog, market, rows, on_sale)
    booked, peer_booked, peer_price = (
        occupancy[rows],
        median_among(occupancy, similar),
        median_among(homes["price"], similar),
    )
    new = is_new(homes, rows, today)
    behind = ~new & (peer_booked - booked >= MIN_OCCUPANCY_GAP) & (booked <= peer_booked / 2)
    is_unseen = exposure.is_unseen[rows]
    kinds: dict[NeedKind, Mask] = {
        "under-booked": behind,
        "new": new,
        "unseen": is_unseen & ~behind & ~new & ~(booked >= peer_booked),
    }

    def need(kind: NeedKind, index: int) -> Need:
        row = int(rows[index])
        facts = [_describe_age(catalog, row, day_number(today))] if new[index] else []
        if not np.isnan(booked[index]):
            peers = (
                ""
                if np.isnan(peer_booked[index])
                else f", against {peer_booked[index]:.0%} for similar homes nearby"
            )
            facts.append(f"{booked[index]:.0%} booked over the next {NIGHTS_AHEAD} days{peers}.")
        if homes["price"][row] > OVERPRICED_FACTOR * peer_price[index]:
            facts.append(
                f"Check its price too: {describe_price_gap(market, homes['price'][row], peer_price[index])}."
            )
        if is_unseen[index]:
            facts.append(exposure.describe(row))
        return Need(row, kind, " ".join(facts))

    order = np.lexsort([homes.id_order[rows], np.nan_to_num(booked - peer_booked), ~is_unseen])
    queues = (
        [need(kind, index) for index in order[is_of_kind[order]].tolist()]
        for kind, is_of_kind in kinds.items()
    )
    return [queued for queued in chain.from_iterable(zip_longest(*queues)) if queued]


def why_none_in_need(catalog: Catalog, market: Market, now: datetime) -> str:
    """Return the sentence that explains why `homes_in_need` finds no home in a market."""
    rows = catalog.homes.rows_in_market(market.id)
    rows = rows[catalog.homes["active"][rows]]
    if len(rows) and not _has_bookable_nights(catalog, rows, market.today(now)).any():
        return (
            f"No home of {market.name} has a night left on its calendar, so a boost would bring no booking. "
            "Import a newer calendar."
        )
    return (
        "No home needs a boost. Any that is new, under-booked or hardly seen is lowered, has a dated "
        "priority, has few nights to sell, or is rated poorly or passed over by guests."
    )


def _has_bookable_nights(catalog: Catalog, rows: Ints, today: date) -> Mask:
    first_nights, last_nights = catalog.bookable_nights(rows)
    offers: Mask = last_nights >= np.maximum(first_nights, day_number(today))
    return offers


def describe_price_gap(market: Market, price: float, peer_price: float) -> str:
    """Compare a home's price with that of similar homes, as in "$180 against their $120"."""
    return f"{market.format_money(price)} against their {market.format_money(round(peer_price))}"


def _has_dated_priority(catalog: Catalog, today: int) -> Mask:
    table = catalog.dated_priorities.table
    flags = np.zeros(len(catalog.homes), bool)
    flags[catalog.dated_rows[np.minimum(table["live_until"], table["stay_until"]) >= today]] = True
    return flags


def _describe_age(catalog: Catalog, row: int, today: int) -> str:
    listed, reviews = catalog.homes["listed_on"][row], np.nan_to_num(catalog.homes["reviews"][row])
    if np.isnan(listed):
        return "New: no reviews yet."
    age = f"listed {count_noun(today - listed, 'day')} ago" if today > listed else "just listed"
    return f"New: {age}, with {count_noun(reviews, 'review') if reviews else 'no reviews'}."
