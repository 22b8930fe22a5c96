"""Which homes need help: new ones, and those booked well below similar ones nearby."""

from dataclasses import dataclass
from datetime import datetime
from itertools import chain, zip_longest
from typing import Literal

import numpy as np

from rankdesk.similar import similar_homes, usual_among
from strategies.arrays import Floats, Mask, day_number
from strategies.catalog import Catalog
from strategies.homes import DEFAULT_PRIORITY
from strategies.markets import Market
from strategies.phrases import count
from strategies.values import is_new

NIGHTS_AHEAD = 60
SMALLEST_GAP = 0.2  # of the nights ahead; the home must also have at most half of what its peers have
FULL = 0.75
POOR_RATING = 4.0
DEAR = 1.3


@dataclass(frozen=True)
class Need:
    row: int
    kind: Literal["new", "under-booked"]
    evidence: str


def occupancy_ahead(catalog: Catalog, market: Market, now: datetime) -> Floats:
    """For every home, the booked or blocked share of the next 60 nights; NaN where the calendar is silent."""
    today = day_number(market.today(now))
    return catalog.calendar.occupancy(catalog.homes["slot"], today, today + NIGHTS_AHEAD)


def homes_in_need(catalog: Catalog, market: Market, now: datetime) -> list[Need]:
    """The neediest first, the two kinds taking turns.

    Left out are homes that staff have lowered or given a dated priority, that guests rate poorly, or that
    have few nights left to sell.
    """
    homes, today = catalog.homes, market.today(now)
    rows = homes.rows_in_market(market.id)
    occupancy = occupancy_ahead(catalog, market, now)
    is_bookable = catalog.calendar.last_night[homes["slot"][rows]] >= day_number(today)
    is_unsteered = (homes["priority"][rows] >= DEFAULT_PRIORITY) & ~_has_dated(catalog, day_number(today))[
        rows
    ]
    is_worthy = ~(occupancy[rows] > FULL) & ~(homes["rating"][rows] < POOR_RATING)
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

    def need(place: int) -> Need:
        row = int(rows[place])
        facts = [_age_words(catalog, row, day_number(today))] if new[place] else []
        if not np.isnan(own[place]):
            peers = "" if np.isnan(usual[place]) else f", against {usual[place]:.0%} for similar homes nearby"
            facts.append(f"{own[place]:.0%} booked over the next {NIGHTS_AHEAD} nights{peers}.")
        if homes["price"][row] > DEAR * usual_price[place]:
            prices = (
                f"{market.money(homes['price'][row])} against their {market.money(round(usual_price[place]))}"
            )
            facts.append(f"Check its price too: {prices}.")
        return Need(row, "new" if new[place] else "under-booked", " ".join(facts))

    order = np.lexsort([homes.id_order[rows], np.nan_to_num(own - usual)])
    turns = zip_longest(order[behind[order]].tolist(), order[new[order]].tolist())
    return [need(place) for place in chain.from_iterable(turns) if place is not None]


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
