"""How well homes suit the member who searches. The taste signal and a model's features both read this."""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from strategies.base.arrays import Floats, Ints, find_sorted
from strategies.base.geo import EARTH_RADIUS_MILES
from strategies.base.taste import MOST_INTEREST
from strategies.candidates import Candidates
from strategies.index.homes import BLOCK, Homes
from strategies.index.text import fold, label_index
from strategies.values import values_of

FACETS = {
    "price": "Price like the member's homes",
    "size": "Size like the member's homes",
    "place": "Near the member's homes",
    "type": "Type of the member's homes",
    "tags": "Tags of the member's homes",
    "own": "The member's interest in this home",
}
SHARES = {"price": 0.25, "size": 0.2, "place": 0.2, "type": 0.1, "tags": 0.15, "own": 0.1}
HALF_SURE = 2  # the total interest at which a taste counts half
# However alike a member's homes are, they will look about this far from them.
PRICE_RATIO, SIZE_RATIO, MILES = 1.3, 1.3, 1.5
TELLING_TAGS = 3


def likeness(homes: Candidates) -> dict[str, Floats]:
    """Each of `FACETS`, from 0 to 1. NaN where the home or the member's homes do not say."""
    return _likeness(homes, *_liked(homes))


def _likeness(homes: Candidates, liked: Ints, interests: Floats) -> dict[str, Floats]:
    table, market = homes.catalog.homes, homes.search.market
    if not len(liked):
        return {facet: np.full(len(homes), np.nan) for facet in FACETS}

    def in_ratio(name: str, ratio: float) -> Floats:
        values = values_of(homes.catalog, name, market.currency)
        own, theirs = (np.log(values.take(rows).clip(1))[None] for rows in (homes.rows, liked))
        return _bell(own, theirs, interests, np.log(ratio))

    def having(field: str, shares: dict[str, float]) -> Floats:
        """The sum of the shares of the labels that each home has."""
        index, total = label_index(table, field), np.full(len(homes), 0.0 if shares else np.nan)
        for label, share in shares.items():
            total += share * index.has(fold(label), homes.blocks)
        return total

    is_here = table["market"].take(liked) == market.id
    spots = (np.array([axis.take(rows) for axis in table.vectors]) for rows in (homes.rows, liked[is_here]))
    places, is_liked = find_sorted(homes.rows, liked)
    own = np.zeros(len(homes))
    own[places[is_liked]] = interests[is_liked] / MOST_INTEREST
    return {
        "price": in_ratio("price", PRICE_RATIO),
        "size": in_ratio("capacity", SIZE_RATIO),
        "place": _bell(next(spots), next(spots), interests[is_here], MILES / EARTH_RADIUS_MILES),
        "type": having("home_type", _types(table, liked, interests)),
        "tags": having("tags", _telling_tags(table, market.id, liked, interests)),
        "own": own,
    }


def affinity(homes: Candidates) -> Floats:
    """The facets in one number from 0 to 1, which grows with what is known of the member. 0 for no member."""
    total, (liked, interests) = np.zeros(len(homes)), _liked(homes)
    if known := interests.sum():
        for facet, values in _likeness(homes, liked, interests).items():
            total += SHARES[facet] * np.fmax(values, 0)
        total *= known / (known + HALF_SURE)
    return total


def _telling_tags(table: Homes, market_id: int, liked: Ints, interests: Floats) -> dict[str, float]:
    """The tags that the member's homes have most often beyond the market's, with shares that add up to 1."""
    usual = _tag_shares(table, market_id)
    theirs: defaultdict[str, float] = defaultdict(float)
    for tags, share in zip(table["tags"].take(liked), (interests / interests.sum()).tolist(), strict=True):
        for tag in tags:
            theirs[tag] += share
    # A tag that hardly any home has, such as a brand of soap, tells only which home it was.
    excess = {tag: (share - usual[tag]) * usual[tag] ** 0.25 for tag, share in theirs.items() if tag in usual}
    best = sorted((tag for tag in excess if excess[tag] > 1e-9), key=lambda tag: (-excess[tag], tag))
    total = sum(excess[tag] for tag in best[:TELLING_TAGS])
    return {tag: excess[tag] / total for tag in best[:TELLING_TAGS]}


def _liked(homes: Candidates) -> tuple[Ints, Floats]:
    """The rows of the member's homes that are in the catalog, and the interest in each."""
    home_ids, interests = homes.search.taste or ((), ())
    rows = homes.catalog.homes.rows_of(home_ids)
    return rows[rows >= 0], np.array(interests)[rows >= 0]


def _bell(own: Floats, theirs: Floats, interests: Floats, least_spread: float) -> Floats:
    """1 at the mean of the member's homes, and wider the more those differ. Arrays have a row an axis."""
    is_known = ~np.isnan(theirs[0])
    if not is_known.any():
        return np.full(own.shape[1], np.nan)
    theirs, shares = theirs[:, is_known], interests[is_known] / interests[is_known].sum()
    mean = theirs.dot(shares)[:, None]
    variance = np.square(theirs - mean).sum(axis=0).dot(shares) + least_spread**2
    # Further out, exp is slow and the result is nothing.
    return np.exp((np.square(own - mean).sum(axis=0) / (-2 * variance)).clip(-50))


def _types(table: Homes, liked: Ints, interests: Floats) -> dict[str, float]:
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
        for start in range(0, len(rows), BLOCK):  # one count of them all would keep other threads waiting
            counts.update(chain.from_iterable(table["tags"].take(rows[start : start + BLOCK])))
        return {tag: count / len(rows) for tag, count in counts.items()}

    return table.of_market("tag shares", ["tags"], market_id, compute)
