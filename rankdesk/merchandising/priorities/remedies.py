"""Advise on homes that guests see and do not book, where a boost would not help."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from rankdesk.merchandising.priorities.exposure import exposure_of
from rankdesk.merchandising.priorities.needs import (
    FULL_OCCUPANCY,
    OVERPRICED_FACTOR,
    describe_price_gap,
    occupancy_ahead,
)
from strategies.base.markets import Market
from strategies.base.phrases import count_noun, format_figure
from strategies.candidates import Candidates
from strategies.features.similar import median_among, similar_homes
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.search import Search
from strategies.search_areas import Circle

FEW_PHOTOS = 0.5  # as a share of the median count of similar homes
RATING_GAP = 0.3  # below the median rating of similar homes
LONG_STAY = 2  # times the median minimum stay of similar homes


@dataclass(frozen=True)
class Remedy:
    """Advice for one home that guests see and do not book, with the evidence in words."""

    home_id: str
    evidence: str
    advice: str


def find_remedies(catalog: Catalog, market: Market, now: datetime) -> list[Remedy]:
    """List advice for each passed-over home, the lowest revenue per view first.

    Homes with few nights left to sell are left out.
    """
    homes, exposure = catalog.homes, exposure_of(catalog, market, now)
    rows = np.flatnonzero(exposure.is_passed_over & homes["active"])
    if not len(rows):
        return []
    rows = rows[~(occupancy_ahead(catalog, market, now)[rows] > FULL_OCCUPANCY)]
    rows = rows[np.lexsort([homes.id_order[rows], exposure.score[rows]])]
    similar = similar_homes(catalog, market, rows)
    # Column 0 of each is the home's value, and column 1 the median of similar homes.
    price, photos, rating, nights = (
        np.column_stack([homes[name][rows], median_among(homes[name], similar)])
        for name in ("price", "photo_count", "rating", "min_nights")
    )
    priorities = Candidates(catalog, Search(market, market.centre, Circle(), now), rows).priorities()

    def advice(index: int) -> str:
        causes = []
        if price[index, 0] > OVERPRICED_FACTOR * price[index, 1]:
            causes.append(f"price {describe_price_gap(market, *price[index])}")
        if photos[index, 0] <= FEW_PHOTOS * photos[index, 1]:
            causes.append(f"{count_noun(photos[index, 0], 'photo')} against their {photos[index, 1]:.0f}")
        if rating[index, 0] <= rating[index, 1] - RATING_GAP:
            causes.append(f"rating {rating[index, 0]:.2f} against their {rating[index, 1]:.2f}")
        if nights[index, 0] > LONG_STAY * nights[index, 1]:
            minimum, peer_minimum = nights[index]
            causes.append(
                f"a minimum stay of {count_noun(minimum, 'night')} against their "
                f"{format_figure(peer_minimum)}"
            )
        text = "Check its price, photos and description."
        if causes:
            text = f"Compare it with similar homes nearby: {'; '.join(causes)}."
        return text + (" Its boost is not paying off." if priorities[index] > DEFAULT_PRIORITY else "")

    return [
        Remedy(
            homes["id"][row],
            f"{exposure.describe(row)} Revenue per view: {exposure.score[row]:.2f}.",
            advice(index),
        )
        for index, row in enumerate(rows.tolist())
    ]
