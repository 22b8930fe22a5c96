"""Hard filters: nothing brings back a home that fails one. Each can say why it removed a home."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from strategies.base.arrays import Column, Mask, day_of
from strategies.base.fields import GENDERS
from strategies.base.phrases import count, figure, listing, long_date
from strategies.base.stays import Stay
from strategies.candidates import Candidates
from strategies.index.catalog import Catalog
from strategies.index.text import attribute_index, fold, label_index, words
from strategies.search import Search


class Admitted(NamedTuple):
    """What a guest asked for, and the gender rules that meet it. None stands for a home with no rule."""

    words: str
    rules: tuple[str | None, ...]


GenderFilter = Literal["women", "men", "open-to-women", "open-to-men", "any"]
GENDER_FILTERS = {
    "women": Admitted("women-only", ("women",)),
    "men": Admitted("men-only", ("men",)),
    "open-to-women": Admitted("open to women", ("women", "any", None)),
    "open-to-men": Admitted("open to men", ("men", "any", None)),
    "any": Admitted("open to everyone", ("any", None)),
}
EMPTY_CALENDAR = "Its calendar covers no nights"


class Filter(ABC):
    name: ClassVar[str]
    # Each stage sees only the homes that passed the one before, so the cheapest filters have the lowest.
    stage: ClassVar[int] = 2

    def can_fail(self, catalog: Catalog) -> bool:
        """False where every home of the catalog is known to pass, so that a search can skip the filter."""
        return True

    @abstractmethod
    def keeps(self, homes: Candidates) -> Mask:
        """Which of the homes pass."""

    @abstractmethod
    def asks_for(self, search: Search) -> str:
        """What it adds to a search's description, such as "with at least 2 bedrooms"."""

    @abstractmethod
    def reason(self, home: Candidates) -> str:
        """Why one home that failed did so."""

    @abstractmethod
    def none_left(self, homes: Candidates) -> str:
        """Why all of these homes failed, to follow "none"."""


class BasicFilter(Filter):
    """A filter that every search has, or that follows from its place, party or dates."""

    def asks_for(self, search: Search) -> str:
        return ""  # a description starts with those three


def _cell(home: Candidates, field: str) -> Any:
    return home.catalog.homes.record(int(home.rows[0]))[field]


class InArea(BasicFilter):
    name = "area"

    def keeps(self, homes: Candidates) -> Mask:
        return homes.search.area.contains(homes.catalog.homes, homes.rows, homes.miles)

    def reason(self, home: Candidates) -> str:
        market = home.search.market
        return (
            f"Outside {home.search.area.describe(market)}: {market.distance(home.miles[0])} from the centre"
        )

    def none_left(self, homes: Candidates) -> str:
        return f"is within {homes.search.area.describe(homes.search.market)}"


class Active(BasicFilter):
    name = "active"
    stage = 0

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.homes["active"].take(homes.rows)

    def reason(self, home: Candidates) -> str:
        return "Deactivated, so it shows in no search"

    def none_left(self, homes: Candidates) -> str:
        return "is active"


class LetsAlike(BasicFilter):
    """A night's price and a month's cannot share a budget or an order."""

    name = "lets_by"
    stage = 0

    def can_fail(self, catalog: Catalog) -> bool:
        return len(catalog.markets) > 1

    def keeps(self, homes: Candidates) -> Mask:
        if others := homes.catalog.markets_not_letting_by[homes.search.market.lets_by]:
            is_alike = np.ones(max(homes.catalog.markets) + 1, bool)
            is_alike[others] = False
            return is_alike.take(homes.catalog.homes["market"].take(homes.rows))
        return np.ones(len(homes), bool)

    def reason(self, home: Candidates) -> str:
        own = home.catalog.market_of(int(home.rows[0]))
        return f"Let by the {own.lets_by}; the search was for homes let by the {home.search.market.lets_by}"

    def none_left(self, homes: Candidates) -> str:
        return f"is let by the {homes.search.market.lets_by}"


class Guests(BasicFilter):
    name = "guests"
    stage = 0

    def __init__(self, guests: int) -> None:
        self.guests = guests

    def keeps(self, homes: Candidates) -> Mask:
        return homes.values("capacity") >= self.guests

    def reason(self, home: Candidates) -> str:
        capacity = _cell(home, "capacity")
        sleeps = "How many it sleeps is unknown" if capacity is None else f"Sleeps {capacity}"
        return f"{sleeps}; the search was for {self.guests}"

    def none_left(self, homes: Candidates) -> str:
        return f"is known to sleep {self.guests} guests"


class Bedrooms(Filter):
    name = "bedrooms"
    stage = 0

    def __init__(self, bedrooms: int) -> None:
        self.bedrooms = bedrooms

    def keeps(self, homes: Candidates) -> Mask:
        return homes.values("bedrooms") >= self.bedrooms

    def asks_for(self, search: Search) -> str:
        return f"with at least {count(self.bedrooms, 'bedroom')}"

    def reason(self, home: Candidates) -> str:
        bedrooms = _cell(home, "bedrooms")
        has = "Its bedroom count is unknown" if bedrooms is None else f"Has {count(bedrooms, 'bedroom')}"
        return f"{has}; the search was for at least {self.bedrooms}"

    def none_left(self, homes: Candidates) -> str:
        return f"is known to have at least {count(self.bedrooms, 'bedroom')}"


class Price(Filter):
    name = "price"
    stage = 0

    def __init__(self, lowest: float | None, highest: float | None) -> None:
        self.lowest, self.highest = lowest or 0, np.inf if highest is None else highest

    def keeps(self, homes: Candidates) -> Mask:
        prices = homes.values("price")
        return (prices >= self.lowest) & (prices <= self.highest)

    def _range(self, search: Search) -> str:
        market = search.market
        if self.highest == np.inf:
            return f"at least {market.price(self.lowest)}"
        start = f"{market.money(self.lowest)} to" if self.lowest else "at most"
        return f"{start} {market.price(self.highest)}"

    def asks_for(self, search: Search) -> str:
        ends = {"from": search.min_price, "up to": search.max_price}
        return " ".join(f"{word} {search.market.price(end)}" for word, end in ends.items() if end is not None)

    def reason(self, home: Candidates) -> str:
        market, price = home.search.market, home.values("price")[0]
        costs = f"Has no price in {market.currency}" if np.isnan(price) else f"Costs {market.price(price)}"
        return f"{costs}; the search was for {self._range(home.search)}"

    def none_left(self, homes: Candidates) -> str:
        return f"is known to cost {self._range(homes.search)}"


class StayFilter(BasicFilter):
    def __init__(self, stay: Stay) -> None:
        self.stay = stay


class NotPast(StayFilter):
    """Fails every home. Only a search whose stay begins before its own day has it."""

    name = "past"
    stage = 0

    def keeps(self, homes: Candidates) -> Mask:
        return np.zeros(len(homes), bool)

    def cause(self, search: Search) -> str:
        day = "The move-in date" if self.stay.is_move_in else "The check-in date"
        today = f"it is {long_date(search.today)} in {search.market.name}"
        return f"{day}, {long_date(self.stay.check_in)}, is in the past: {today}"

    def reason(self, home: Candidates) -> str:
        return self.cause(home.search)

    def none_left(self, homes: Candidates) -> str:
        return "can be booked in the past"


class HasCalendar(BasicFilter):
    """Fails a home with no calendar, if its own market requires one."""

    name = "no_calendar"

    def can_fail(self, catalog: Catalog) -> bool:
        return bool(catalog.markets_needing_calendar) and catalog.calendar.count < len(catalog.homes)

    def keeps(self, homes: Candidates) -> Mask:
        return ~homes.catalog.lacks_calendar(homes.rows, homes.slots)

    def reason(self, home: Candidates) -> str:
        market = home.catalog.market_of(int(home.rows[0]))
        return f"Has no calendar, and in {market.name} a home needs one to be booked"

    def none_left(self, homes: Candidates) -> str:
        return "has a calendar, which a home needs here to be booked"


def _covers_nothing(home: Candidates) -> bool:
    calendar, slot = home.catalog.calendar, home.slots[0]
    return bool(calendar.last_night[slot] < calendar.first_night[slot])


class CalendarBegun(StayFilter):
    name = "calendar_start"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.latest_start > self.stay.start

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.calendar.first_covered(homes.slots) <= self.stay.start

    def _start(self, homes: Candidates) -> str:
        return long_date(day_of(homes.catalog.calendar.first_covered(homes.slots).min()))

    def reason(self, home: Candidates) -> str:
        if _covers_nothing(home):
            return EMPTY_CALENDAR
        return f"Its calendar starts on {self._start(home)}, so earlier nights cannot be booked"

    def none_left(self, homes: Candidates) -> str:
        return f"has a calendar that starts by those dates: the first one starts on {self._start(homes)}"


class CalendarReaches(StayFilter):
    name = "calendar_end"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.earliest_end < self.stay.stop - 1

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.calendar.last_night.take(homes.slots) >= self.stay.stop - 1

    def _end(self, homes: Candidates) -> str:
        return long_date(day_of(homes.catalog.calendar.last_night.take(homes.slots).max()))

    def reason(self, home: Candidates) -> str:
        if _covers_nothing(home):
            return EMPTY_CALENDAR
        if self.stay.is_move_in:
            return f"Its calendar ends on {self._end(home)}, before the first month does"
        return f"Its calendar ends on {self._end(home)}, so later nights cannot be booked"

    def none_left(self, homes: Candidates) -> str:
        return f"has a calendar that reaches those dates: the last one ends on {self._end(homes)}"


class Free(StayFilter):
    name = "dates"
    stage = 1

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.calendar.is_free(homes.slots, self.stay.start, self.stay.stop)

    def reason(self, home: Candidates) -> str:
        if self.stay.is_move_in:
            return self._next_free(home)
        first, *more = home.catalog.calendar.blocked_nights(home.slots[0], self.stay.start, self.stay.stop)
        others = f" and {count(len(more), 'more night')} of the stay" if more else ""
        return f"Booked or blocked on {long_date(day_of(first))}{others}"

    def _next_free(self, home: Candidates) -> str:
        calendar, start = home.catalog.calendar, self.stay.start
        while blocked := calendar.blocked_nights(home.slots[0], start, start + self.stay.nights):
            start = blocked[-1] + 1
        if start + self.stay.nights - 1 > calendar.last_night[home.slots[0]]:
            return f"Has no free month from {long_date(self.stay.check_in)} to the end of its calendar"
        wanted = long_date(self.stay.check_in)
        return f"Available from {long_date(day_of(start))}; the search was to move in on {wanted}"

    def none_left(self, homes: Candidates) -> str:
        if self.stay.is_move_in:
            return f"is free to move into on {long_date(self.stay.check_in)}"
        return f"is free from {long_date(self.stay.check_in)} to {long_date(self.stay.check_out)}"


class LongEnough(StayFilter):
    name = "min_nights"

    def _minimum(self, homes: Candidates) -> Column:
        """The check-in night's minimum, else the home's own, else 0."""
        nightly = homes.catalog.calendar.minimums.on(homes.slots, self.stay.start)
        if np.count_nonzero(nightly) == len(nightly):
            return nightly
        minimum, unset = nightly.astype(np.float64), (nightly == 0).nonzero()[0]
        minimum[unset] = np.fmax(homes.catalog.homes["min_nights"].take(homes.rows.take(unset)), 0)
        return minimum

    def keeps(self, homes: Candidates) -> Mask:
        return self._minimum(homes) <= self.stay.nights

    def reason(self, home: Candidates) -> str:
        minimum = figure(float(self._minimum(home)[0]))
        return f"Takes stays of at least {minimum} nights; the search was for {self.stay.nights}"

    def none_left(self, homes: Candidates) -> str:
        shortest = figure(float(self._minimum(homes).min()))
        return f"takes a stay of {count(self.stay.nights, 'night')}: the shortest minimum is {shortest}"


class HomeType(Filter):
    name = "home_type"

    def __init__(self, wanted: str) -> None:
        self.wanted = wanted

    def keeps(self, homes: Candidates) -> Mask:
        return label_index(homes.catalog.homes, self.name).has(fold(self.wanted), homes.blocks)

    def asks_for(self, search: Search) -> str:
        return f"of the type “{self.wanted}”"

    def reason(self, home: Candidates) -> str:
        return f"Its home type is {_cell(home, self.name) or 'unknown'}; the search was for {self.wanted}"

    def none_left(self, homes: Candidates) -> str:
        return f"has the home type “{self.wanted}”"


class Gender(Filter):
    name = "gender"

    def __init__(self, wanted: str) -> None:
        self.words, self.rules = GENDER_FILTERS[wanted]

    def keeps(self, homes: Candidates) -> Mask:
        index, kept = label_index(homes.catalog.homes, "gender"), np.full(len(homes), None in self.rules)
        for rule in GENDERS:
            if (rule in self.rules) != (None in self.rules):
                kept ^= index.has(rule, homes.blocks)
        return kept

    def asks_for(self, search: Search) -> str:
        return self.words

    def reason(self, home: Candidates) -> str:
        rule = _cell(home, "gender")
        own = f"It is {GENDER_FILTERS[fold(rule)].words}" if rule else "It has no gender rule"
        return f"{own}; the search was for homes that are {self.words}"

    def none_left(self, homes: Candidates) -> str:
        return f"is {self.words}"


class AllTerms(Filter):
    """Passes homes that have every one of some terms."""

    def __init__(self, terms: list[str]) -> None:
        self.terms = terms

    @abstractmethod
    def has(self, homes: Candidates, term: str) -> Mask: ...

    def keeps(self, homes: Candidates) -> Mask:
        kept = np.ones(len(homes), bool)
        for term in self.terms:
            kept &= self.has(homes, term)
        return kept

    def lacking(self, homes: Candidates) -> str:
        """The terms that none of the homes has, else all of them."""
        absent = [term for term in self.terms if not self.has(homes, term).any()]
        return listing([f"“{term}”" for term in absent or self.terms])


class Tags(AllTerms):
    name = "tags"

    def has(self, homes: Candidates, term: str) -> Mask:
        return label_index(homes.catalog.homes, "tags").has(fold(term), homes.blocks)

    def asks_for(self, search: Search) -> str:
        return "tagged " + listing([f"“{term}”" for term in self.terms])

    def reason(self, home: Candidates) -> str:
        return f"Not tagged {self.lacking(home)}"

    def none_left(self, homes: Candidates) -> str:
        return f"is tagged {self.lacking(homes)}"


class Keyword(AllTerms):
    name = "keyword"

    def has(self, homes: Candidates, term: str) -> Mask:
        return homes.word_counts(term) > 0

    def asks_for(self, search: Search) -> str:
        return f"matching “{search.keyword}”"

    def reason(self, home: Candidates) -> str:
        return f"Its name and tags lack {self.lacking(home)}"

    def none_left(self, homes: Candidates) -> str:
        return f"has {self.lacking(homes)} in its name or tags"


class Attribute(Filter):
    name = "attribute"

    def __init__(self, attribute: str, wanted: str) -> None:
        self.attribute, self.wanted = attribute, wanted

    def keeps(self, homes: Candidates) -> Mask:
        return attribute_index(homes.catalog.homes, self.attribute).has(fold(self.wanted), homes.blocks)

    def asks_for(self, search: Search) -> str:
        return f"whose {self.attribute} is “{self.wanted}”"

    def reason(self, home: Candidates) -> str:
        return f"Its {self.attribute} is not “{self.wanted}”"

    def none_left(self, homes: Candidates) -> str:
        return f"has “{self.wanted}” as its {self.attribute}"


def filters_of(search: Search) -> list[Filter]:
    """The search's filters, in the order in which they are explained."""
    filters: list[Filter] = [InArea(), Active(), LetsAlike()]
    if search.stay and search.is_past:
        filters.insert(1, NotPast(search.stay))
    if search.guests and search.guests > 1:
        filters.append(Guests(search.guests))
    if search.bedrooms:
        filters.append(Bedrooms(search.bedrooms))
    if search.min_price is not None or search.max_price is not None:
        filters.append(Price(search.min_price, search.max_price))
    if search.stay:
        filters += [
            HasCalendar(),
            CalendarBegun(search.stay),
            CalendarReaches(search.stay),
            Free(search.stay),
        ]
    filters += [Attribute(name, wanted) for name, wanted in search.attributes]
    if search.home_type:
        filters.append(HomeType(search.home_type))
    if search.gender:
        filters.append(Gender(search.gender))
    if search.tags:
        filters.append(Tags(list(search.tags)))
    if search.keyword:
        filters.append(Keyword(words(search.keyword)))
    if search.stay and not search.stay.is_move_in:
        filters.append(LongEnough(search.stay))
    return filters
