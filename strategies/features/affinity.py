"""Personalisation features: how similar each candidate is to the homes in the searching member's taste.

The taste signal and learned models both read them.
"""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from strategies.base.arrays import Floats, Ints, find_sorted
from strategies.base.geo import EARTH_RADIUS_MILES
from strategies.base.taste import MAX_INTEREST
from strategies.candidates import Candidates
from strategies.features.prices import markup_of, standard_prices
from strategies.index.homes import BLOCK_SIZE, Homes
from strategies.index.text import fold, label_index

FACETS = {
    "price": "Price like the member's homes",
    "size": "Size like the member's homes",
    "place": "Near the member's homes",
    "type": "Type of the member's homes",
    "tags": "Tags of the member's homes",
    "own": "The member's interest in this home",
}
FACET_WEIGHTS = {"price": 0.25, "size": 0.2, "place": 0.2, "type": 0.1, "tags": 0.15, "own": 0.1}
HALF_CONFIDENCE_INTEREST = 2  # the total interest at which a taste counts half
# The least spread of a taste: however alike a member's homes are, they will look about this far from them.
PRICE_RATIO, SIZE_RATIO, SPREAD_MILES = 1.3, 1.3, 1.5
DISTINCTIVE_TAG_COUNT = 3


def taste_similarities(homes: Candidates) -> dict[str, Floats]:
    """Return each candidate's similarity on each of `FACETS`, from 0 to 1. NaN where data is missing."""
    return _similarities(homes, *_liked_homes(homes))


def _similarities(homes: Candidates, liked: Ints, interests: Floats) -> dict[str, Floats]:
    table, market = homes.catalog.homes, homes.search.market
    if not len(liked):
        return {facet: np.full(len(homes), np.nan) for facet in FACETS}

    def ratio_similarity(name: str, liked_values: Floats, ratio: float) -> Floats:
        logs, liked_logs = (np.log(values.clip(1))[None] for values in (homes.values(name), liked_values))
        return _gaussian_similarity(logs, liked_logs, interests, np.log(ratio))

    def label_overlap(field: str, shares: dict[str, float]) -> Floats:
        """Sum, for each home, the shares of the labels that it has."""
        index, total = label_index(table, field), np.full(len(homes), 0.0 if shares else np.nan)
        for label, share in shares.items():
            total += share * index.has(fold(label), homes.blocks)
        return total

    is_in_market = table["market"].take(liked) == market.id
    vectors = (
        np.array([axis.take(rows) for axis in table.vectors]) for rows in (homes.rows, liked[is_in_market])
    )
    indexes, is_liked = find_sorted(homes.rows, liked)
    own_interest = np.zeros(len(homes))
    own_interest[indexes[is_liked]] = interests[is_liked] / MAX_INTEREST
    liked_prices = standard_prices(homes, liked) * markup_of(homes).over_standard  # for the same stay
    return {
        "price": ratio_similarity("price", liked_prices, PRICE_RATIO),
        "size": ratio_similarity("capacity", table["capacity"].take(liked), SIZE_RATIO),
        "place": _gaussian_similarity(
            next(vectors), next(vectors), interests[is_in_market], SPREAD_MILES / EARTH_RADIUS_MILES
        ),
        "type": label_overlap("home_type", _type_shares(table, liked, interests)),
        "tags": label_overlap("tags", _distinctive_tags(table, market.id, liked, interests)),
        "own": own_interest,
    }


def affinity(homes: Candidates) -> Floats:
    """Combine the facets into one score from 0 to 1, shrunk when little is known. 0 with no member."""
    total, (liked, interests) = np.zeros(len(homes)), _liked_homes(homes)
    if total_interest := interests.sum():
        for facet, values in _similarities(homes, liked, interests).items():
            total += FACET_WEIGHTS[facet] * np.fmax(values, 0)
        total *= total_interest / (total_interest + HALF_CONFIDENCE_INTEREST)
    return total


def _distinctive_tags(table: Homes, market_id: int, liked: Ints, interests: Floats) -> dict[str, float]:
    """Return the tags most over-represented in the member's homes, with weights that add up to 1."""
    market_shares = _tag_shares(table, market_id)
    liked_shares: defaultdict[str, float] = defaultdict(float)
    for tags, share in zip(table["tags"].take(liked), (interests / interests.sum()).tolist(), strict=True):
        for tag in tags:
            liked_shares[tag] += share
    # A tag that hardly any home has, such as a brand of soap, tells only which home it was.
    excess = {
        tag: (share - market_shares[tag]) * market_shares[tag] ** 0.25
        for tag, share in liked_shares.items()
        if tag in market_shares
    }
    best = sorted((tag for tag in excess if excess[tag] > 1e-9), key=lambda tag: (-excess[tag], tag))
    total = sum(excess[tag] for tag in best[:DISTINCTIVE_TAG_COUNT])
    return {tag: excess[tag] / total for tag in best[:DISTINCTIVE_TAG_COUNT]}


def _liked_homes(homes: Candidates) -> tuple[Ints, Floats]:
    """Return the rows of the member's homes that are in the catalog, and the interest in each."""
    home_ids, interests = homes.search.taste or ((), ())
    rows = homes.catalog.homes.rows_of(home_ids)
    return rows[rows >= 0], np.array(interests)[rows >= 0]


def _gaussian_similarity(points: Floats, liked: Floats, interests: Floats, min_spread: float) -> Floats:
    """Score points by a Gaussian that is 1 at the liked homes' weighted mean, and as wide as they vary.

    `points` and `liked` have a row for each axis.
    """
    is_known = ~np.isnan(liked[0])
    if not is_known.any():
        return np.full(points.shape[1], np.nan)
    liked, shares = liked[:, is_known], interests[is_known] / interests[is_known].sum()
    mean = liked.dot(shares)[:, None]
    variance = np.square(liked - mean).sum(axis=0).dot(shares) + min_spread**2
    # Clipped, because further out exp is slow and its result negligible.
    return np.exp((np.square(points - mean).sum(axis=0) / (-2 * variance)).clip(-50))


def _type_shares(table: Homes, liked: Ints, interests: Floats) -> dict[str, float]:
    shares: defaultdict[str, float] = defaultdict(float)
    for name, share in zip(
        table["home_type"].take(liked), (interests / interests.sum()).tolist(), strict=True
    ):
        if name:
            shares[name] += share
    return shares


def _tag_shares(table: Homes, market_id: int) -> dict[str, float]:
    def compute() -> dict[str, float]:
        rows = table.rows_in_market(market_id)
        counts = Counter[str]()
        for start in range(
            0, len(rows), BLOCK_SIZE
        ):  # one count of them all would keep other threads waiting
            counts.update(chain.from_iterable(table["tags"].take(rows[start : start + BLOCK_SIZE])))
        return {tag: count / len(rows) for tag, count in counts.items()}

    return table.derived_per_market("tag shares", ["tags"], market_id, compute)
