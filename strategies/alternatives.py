"""What to offer when a search finds few homes or none: the nearest dates with more, and a filter to drop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from strategies.base.arrays import day_number
from strategies.base.stays import Stay, moves_within
from strategies.booking.rules import meets_stay_rules
from strategies.engine import Ranking, count_results, find_candidates
from strategies.filters import OPTION_FILTERS
from strategies.filters.basic import Guests
from strategies.filters.labels import Gender
from strategies.filters.numbers import Price
from strategies.search import Search

FEW_RESULTS = 5  # a search with fewer gets alternatives
MAX_MOVE_DAYS = 14
MAX_OTHER_DATES = 3

# Gives the number of results of each of some searches.
ResultCounter = Callable[[Sequence[Search]], list[int]]


@dataclass(frozen=True)
class OtherDates:
    """A stay of the same length on other dates, and how many results the search has with it."""

    stay: Stay
    total: int


@dataclass(frozen=True)
class Relaxation:
    """A search without one of its filters, and how many results it then has.

    `options` names the request's options to leave out. For a list, such as tags, only `value` is left out.
    `asked_for` is the filter in words, such as "up to $200".
    """

    filter: str
    options: tuple[str, ...]
    value: str | None
    asked_for: str
    search: Search
    total: int = 0


@dataclass(frozen=True)
class Alternatives:
    """The nearest dates with more results, the nearest first, and the filter whose removal adds the most."""

    dates: list[OtherDates]
    without: Relaxation | None


def alternatives_to(ranking: Ranking) -> Alternatives | None:
    """Find the alternatives to a search that ran on a whole catalog. None if it has enough results."""
    if ranking.total >= FEW_RESULTS:
        return None

    def count(searches: Sequence[Search]) -> list[int]:
        return [count_results(ranking.catalog, ranking.strategy, search) for search in searches]

    return find_alternatives(ranking.search, ranking.total, count, _promising_stays(ranking))


def find_alternatives(
    search: Search, total: int, count: ResultCounter, stays: Sequence[Stay]
) -> Alternatives:
    """Find the alternatives to a search with `total` results. `stays` are those of `nearby_stays` to try."""
    dates: list[OtherDates] = []
    while stays and (wanted := MAX_OTHER_DATES - len(dates)):
        tried, stays = stays[:wanted], stays[wanted:]
        totals = count([replace(search, stay=stay) for stay in tried])
        dates += [OtherDates(stay, found) for stay, found in zip(tried, totals, strict=True) if found > total]
    # A party seldom shrinks, so leaving its size out is offered only when nothing else helps.
    without = _best_of(list(_relaxations(search)), total, count)
    if not without and not dates and Guests.of(search):
        any_size = Relaxation(
            Guests.name, ("guests",), None, Guests.words(search), replace(search, guests=None)
        )
        without = _best_of([any_size], total, count)
    return Alternatives(dates, without)


def nearby_stays(search: Search) -> list[Stay]:
    """List the stay moved by up to two weeks, nearest first, but not into the past or its flexible days."""
    if not (stay := search.stay):
        return []
    today = day_number(search.today)
    moves = (days for days in moves_within(MAX_MOVE_DAYS) if abs(days) > stay.flex_days)
    return [stay.moved(days) for days in moves if stay.start + days >= today]


def _promising_stays(ranking: Ranking) -> list[Stay]:
    """Keep the `nearby_stays` that more homes take than the search has results, whatever their price."""
    catalog, search = ranking.catalog, ranking.search
    if not (stays := nearby_stays(search)):
        return []
    prices = [option.name for option in Price.options]
    homes = find_candidates(catalog, replace(_without(search, prices), stay=None), later_passes=len(stays))
    starts, nights = np.array([stay.start for stay in stays])[:, None], stays[0].nights
    is_bookable = catalog.calendar.is_free(homes.slots, starts, starts + nights)
    if not stays[0].is_move_in:
        is_bookable &= meets_stay_rules(catalog, homes.rows, homes.slots, starts, nights)
    counts = np.count_nonzero(is_bookable, axis=1).tolist()
    return [stay for stay, count in zip(stays, counts, strict=True) if count > ranking.total]


def _relaxations(search: Search) -> Iterator[Relaxation]:
    """Yield the search without each filter in turn, but for the gender rule, which a guest cannot give up."""
    for filter_class in OPTION_FILTERS:
        given = tuple(option.name for option in filter_class.options if option.name in search.options)
        if not given or filter_class is Gender:
            continue
        rest = _without(search, given)
        if not filter_class.options[0].is_list:
            for filter_ in filter_class.of(search):
                yield Relaxation(filter_.name, given, None, filter_.asks_for(search), rest)
            continue
        values = search.options[given[0]]
        for value in dict.fromkeys(values):
            alone = replace(search, options={given[0]: (value,)})
            others = tuple(other for other in values if other != value)
            relaxed = replace(rest, options={**rest.options, given[0]: others}) if others else rest
            yield Relaxation(
                filter_class.name, given, value, filter_class.of(alone)[0].asks_for(alone), relaxed
            )


def _without(search: Search, options: Sequence[str]) -> Search:
    return replace(
        search, options={name: value for name, value in search.options.items() if name not in options}
    )


def _best_of(relaxations: list[Relaxation], total: int, count: ResultCounter) -> Relaxation | None:
    """Return the relaxation with the most results, the first of equals, if it has more than `total`."""
    if not relaxations:
        return None
    totals = count([relaxation.search for relaxation in relaxations])
    most = max(totals)
    return replace(relaxations[totals.index(most)], total=most) if most > total else None
