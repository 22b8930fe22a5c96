"""Searches that all differ, in a form that every peer can take."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from random import Random

from benchmarks.peers.stock import DAYS_MOVED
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
MOST_GUESTS = 8
FIRST_NIGHT = date(2025, 9, 23) + timedelta(DAYS_MOVED)  # of the Asheville calendars


@dataclass(frozen=True)
class Question:
    strategy: str
    market: Market
    centre: Point
    guests: int
    miles: float = 15
    max_price: float | None = None
    bedrooms: int | None = None
    stay: Stay | None = None
    keyword: str | None = None


# Gives the ids of the first page.
Answerer = Callable[[Question], list[str]]


def usual(random: Random, catalog: Catalog, strategy: str) -> Question:
    """15 miles and a party, from within about two miles of the middle of a city."""
    market = random.choice(list(catalog.markets.values()))
    latitude, longitude = (degrees + random.uniform(-0.03, 0.03) for degrees in market.centre)
    return Question(strategy, market, Point(latitude, longitude), random.randint(2, MOST_GUESTS))


def varied(random: Random, catalog: Catalog, strategy: str) -> Question:
    """From up to ten miles out, over 2 to 40 miles, often with a highest price or a number of bedrooms."""
    market = random.choice(list(catalog.markets.values()))
    latitude, longitude = (degrees + random.uniform(-0.12, 0.12) for degrees in market.centre)
    return Question(
        strategy,
        market,
        Point(latitude, longitude),
        guests=random.randint(1, MOST_GUESTS),
        miles=random.choice([2, 5, 10, 25, 40]),
        max_price=random.choice([None, random.randrange(80, 600)]),
        bedrooms=random.choice([None, None, 1, 2, 3]),
    )


MIXES = {"usual": usual, "varied": varied}


def with_stay(random: Random, question: Question) -> Question:
    """Two to seven nights, at any time of the calendars' year."""
    check_in = FIRST_NIGHT + timedelta(random.randrange(355))
    return replace(question, stay=Stay(check_in, check_in + timedelta(random.randint(2, 7))))


def ranked(catalog: Catalog, asked: Question, depth: int | None) -> Ranking:
    search = Search(
        asked.market,
        asked.centre,
        Circle(asked.miles),
        datetime.now(UTC),
        guests=asked.guests,
        stay=asked.stay,
        options=given_options(vars(asked), ("max_price", "bedrooms", "keyword")),
    )
    return rank(catalog, BUILT_IN[asked.strategy][1], search, depth)


def engine(catalog: Catalog) -> Answerer:
    return lambda asked: ranked(catalog, asked, PAGE_SIZE).home_ids
