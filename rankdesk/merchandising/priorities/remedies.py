"""Homes that guests see and do not book, and what to look at instead of a boost."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from rankdesk.merchandising.priorities.exposure import exposure_of
from rankdesk.merchandising.priorities.needs import DEAR, FULL, occupancy_ahead, price_words
from strategies.base.markets import Market
from strategies.base.phrases import count, figure
from strategies.candidates import Candidates
from strategies.features.similar import similar_homes, usual_among
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.search import Search
from strategies.search_areas import Circle

FEW_PHOTOS = 0.5  # of what similar homes have
RATING_GAP = 0.3
LONG_STAY = 2  # times the minimum of similar homes


@dataclass(frozen=True)
class Remedy:
    home_id: str
    evidence: str
    advice: str


def remedies(catalog: Catalog, market: Market, now: datetime) -> list[Remedy]:
    """The lowest revenue per view first. Left out are homes with few nights left to sell."""
    homes, exposure = catalog.homes, exposure_of(catalog, market, now)
    rows = np.flatnonzero(exposure.is_passed_over & homes["active"])
    if not len(rows):
        return []
    rows = rows[~(occupancy_ahead(catalog, market, now)[rows] > FULL)]
    rows = rows[np.lexsort([homes.id_order[rows], exposure.score[rows]])]
    similar = similar_homes(catalog, market, rows)
    price, photos, rating, nights = (
        np.column_stack([homes[name][rows], usual_among(homes[name], similar)])
        for name in ("price", "photo_count", "rating", "min_nights")
    )
    priorities = Candidates(catalog, Search(market, market.centre, Circle(), now), rows).priorities()

    def advice(place: int) -> str:
        causes = []
        if price[place, 0] > DEAR * price[place, 1]:
            causes.append(f"price {price_words(market, *price[place])}")
        if photos[place, 0] <= FEW_PHOTOS * photos[place, 1]:
            causes.append(f"{count(photos[place, 0], 'photo')} against their {photos[place, 1]:.0f}")
        if rating[place, 0] <= rating[place, 1] - RATING_GAP:
            causes.append(f"rating {rating[place, 0]:.2f} against their {rating[place, 1]:.2f}")
        if nights[place, 0] > LONG_STAY * nights[place, 1]:
            own, usual = nights[place]
            causes.append(f"a minimum stay of {count(own, 'night')} against their {figure(usual)}")
        words = "Check its price, photos and description."
        if causes:
            words = f"Compare it with similar homes nearby: {'; '.join(causes)}."
        return words + " Its boost is not paying off." * bool(priorities[place] > DEFAULT_PRIORITY)

    return [
        Remedy(
            homes["id"][row],
            f"{exposure.words(row)} Revenue per view: {exposure.score[row]:.2f}.",
            advice(place),
        )
        for place, row in enumerate(rows.tolist())
    ]
