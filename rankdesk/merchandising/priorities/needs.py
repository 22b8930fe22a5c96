"""Which homes need help: new ones, those booked well below similar ones nearby, and those hardly seen."""

from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, zip_longest
from typing import Literal

import numpy as np

from rankdesk.merchandising.priorities.exposure import exposure_of
from strategies.base.arrays import Floats, Ints, Mask, day_number
from strategies.base.markets import Market
from strategies.base.phrases import count
from strategies.features.similar import similar_homes, usual_among
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.values import is_new

NIGHTS_AHEAD = 60
SMALLEST_GAP = 0.2  # of the nights ahead; the home must also have at most half of what its peers have
FULL = 0.75
POOR_RATING = 4.0
DEAR = 1.3

Kind = Literal["new", "under-booked", "unseen"]


@dataclass(frozen=True)
class Need:
    row: int
    kind: Kind
    evidence: str


def occupancy_ahead(catalog: Catalog, market: Market, now: datetime) -> Floats:
    """For every home, the booked or blocked share of the next 60 nights; NaN where the calendar is silent."""
    today = day_number(market.today(now))
    return catalog.calendar.occupancy(catalog.homes["slot"], today, today + NIGHTS_AHEAD)


def homes_in_need(catalog: Catalog, market: Market, now: datetime) -> list[Need]:
    """The neediest first, the kinds taking turns.

    Left out are homes that staff have lowered or given a dated priority, that guests rate poorly, that
    have few nights left to sell, or that guests see often and do not book.
    """
    homes, today = catalog.homes, market.today(now)
    rows = homes.rows_in_market(market.id)
    occupancy = occupancy_ahead(catalog, market, now)
    is_bookable = _offers_nights(catalog, rows, today)
    is_unsteered = (homes["priority"][rows] >= DEFAULT_PRIORITY) & ~_has_dated(catalog, day_number(today))[
        rows
    ]
    exposure = exposure_of(catalog, market, now)
    is_worthy = ~((occupancy > FULL) | (homes["rating"] < POOR_RATING) | exposure.is_passed_over)[rows]
    # A calendar with no night free is a home taken off the market, not one that sells well.
    on_sale = rows[~(occupancy[rows] == 1)]
    rows = rows[homes["active"][rows] & is_bookable & is_unsteered & is_worthy]

    similar = similar_homes(catalog, market, rows, on_sale)
    own, usual, usual_price = (
        occupancy[rows],
        usual_among(occupancy, similar),
        usual_among(homes["price"], similar),
    )
    new = is_new(homes, rows, today)
    behind = ~new & (usual - own >= SMALLEST_GAP) & (own <= usual / 2)
    is_unseen = exposure.is_unseen[rows]
    kinds: dict[Kind, Mask] = {
        "under-booked": behind,
        "new": new,
        "unseen": is_unseen & ~behind & ~new & ~(own >= usual),
    }

    def need(kind: Kind, place: int) -> Need:
        row = int(rows[place])
        facts = [_age_words(catalog, row, day_number(today))] if new[place] else []
        if not np.isnan(own[place]):
            peers = "" if np.isnan(usual[place]) else f", against {usual[place]:.0%} for similar homes nearby"
            facts.append(f"{own[place]:.0%} booked over the next {NIGHTS_AHEAD} days{peers}.")
        if homes["price"][row] > DEAR * usual_price[place]:
            facts.append(
                f"Check its price too: {price_words(market, homes['price'][row], usual_price[place])}."
            )
        if is_unseen[place]:
            facts.append(exposure.words(row))
        return Need(row, kind, " ".join(facts))

    order = np.lexsort([homes.id_order[rows], np.nan_to_num(own - usual), ~is_unseen])
    queues = ([need(kind, place) for place in order[is_of[order]].tolist()] for kind, is_of in kinds.items())
    return [one for one in chain.from_iterable(zip_longest(*queues)) if one]


def why_none_in_need(catalog: Catalog, market: Market, now: datetime) -> str:
    """The sentence for a market in which `homes_in_need` finds none."""
    rows = catalog.homes.rows_in_market(market.id)
    rows = rows[catalog.homes["active"][rows]]
    if len(rows) and not _offers_nights(catalog, rows, market.today(now)).any():
        return (
            f"No home of {market.name} has a night left on its calendar, so a boost would bring no booking. "
            "Import a newer calendar."
        )
    return (
        "No home needs a boost. Any that is new, under-booked or hardly seen is lowered, has a dated "
        "priority, has few nights to sell, or is rated poorly or passed over by guests."
    )


def _offers_nights(catalog: Catalog, rows: Ints, today: date) -> Mask:
    first_nights, last_nights = catalog.bookable_nights(rows)
    offers: Mask = last_nights >= np.maximum(first_nights, day_number(today))
    return offers


def price_words(market: Market, own: float, usual: float) -> str:
    return f"{market.money(own)} against their {market.money(round(usual))}"


def _has_dated(catalog: Catalog, today: int) -> Mask:
    table = catalog.dated.table
    flags = np.zeros(len(catalog.homes), bool)
    flags[catalog.dated_rows[np.minimum(table["live_until"], table["stay_until"]) >= today]] = True
    return flags


def _age_words(catalog: Catalog, row: int, today: int) -> str:
    listed, reviews = catalog.homes["listed_on"][row], np.nan_to_num(catalog.homes["reviews"][row])
    if np.isnan(listed):
        return "New: no reviews yet."
    age = f"listed {count(today - listed, 'day')} ago" if today > listed else "just listed"
    return f"New: {age}, with {count(reviews, 'review') if reviews else 'no reviews'}."
