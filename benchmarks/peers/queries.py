"""Random queries that all differ, in a form that every peer can run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from random import Random

from benchmarks.peers.stock import DAYS_SHIFTED
from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.base.stays import Stay
from strategies.builtin import BUILT_IN
from strategies.engine import Ranking, rank
from strategies.filters.options import given_options
from strategies.index.catalog import Catalog
from strategies.search import Search
from strategies.search_areas import Circle

STRATEGIES = ("onion", "priority")
PAGE_SIZE = 50  # the homes that every contender is asked for
MAX_GUESTS = 8
FIRST_NIGHT = date(2025, 9, 23) + timedelta(DAYS_SHIFTED)  # of the Asheville calendars


@dataclass(frozen=True)
class PeerQuery:
    """A search that every peer can run. `miles` is its radius."""

    strategy: str
    market: Market
    centre: Point
    guests: int
    miles: float = 15
    max_price: float | None = None
    bedrooms: int | None = None
    stay: Stay | None = None
    keyword: str | None = None


# Runs a query on one backend, and returns the ids of the first page.
Searcher = Callable[[PeerQuery], list[str]]


def usual_query(random: Random, catalog: Catalog, strategy: str) -> PeerQuery:
    """Draw a query of 15 miles and a party size, from within about two miles of a city's centre."""
    market = random.choice(list(catalog.markets.values()))
    latitude, longitude = (degrees + random.uniform(-0.03, 0.03) for degrees in market.centre)
    return PeerQuery(strategy, market, Point(latitude, longitude), random.randint(2, MAX_GUESTS))


def varied_query(random: Random, catalog: Catalog, strategy: str) -> PeerQuery:
    """Draw a query from up to ten miles out, over 2 to 40 miles, often with a price or bedrooms filter."""
    market = random.choice(list(catalog.markets.values()))
    latitude, longitude = (degrees + random.uniform(-0.12, 0.12) for degrees in market.centre)
    return PeerQuery(
        strategy,
        market,
        Point(latitude, longitude),
        guests=random.randint(1, MAX_GUESTS),
        miles=random.choice([2, 5, 10, 25, 40]),
        max_price=random.choice([None, random.randrange(80, 600)]),
        bedrooms=random.choice([None, None, 1, 2, 3]),
    )


MIXES = {"usual": usual_query, "varied": varied_query}


def with_stay(random: Random, query: PeerQuery) -> PeerQuery:
    """Add a stay of two to seven nights to a query, at any time of the calendars' year."""
    check_in = FIRST_NIGHT + timedelta(random.randrange(355))
    return replace(query, stay=Stay(check_in, check_in + timedelta(random.randint(2, 7))))


def rank_query(catalog: Catalog, query: PeerQuery, depth: int | None) -> Ranking:
    """Rank a query with the engine, down to `depth` results, or all if it is None."""
    search = Search(
        query.market,
        query.centre,
        Circle(query.miles),
        datetime.now(UTC),
        guests=query.guests,
        stay=query.stay,
        options=given_options(vars(query), ("max_price", "bedrooms", "keyword")),
    )
    return rank(catalog, BUILT_IN[query.strategy][1], search, depth)


def engine_searcher(catalog: Catalog) -> Searcher:
    """Return a function that runs a query on the engine, in this process."""
    return lambda query: rank_query(catalog, query, PAGE_SIZE).home_ids
