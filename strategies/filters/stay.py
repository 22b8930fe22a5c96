"""The filters that follow from a search's dates."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from strategies.base.arrays import Column, Mask, day_of
from strategies.base.phrases import count_noun, format_figure, long_date
from strategies.base.stays import Stay
from strategies.candidates import Candidates
from strategies.filters.base import Filter
from strategies.filters.clauses import Clause, ClauseBuilder, RemainingHomes, all_of, holds, none_of
from strategies.index.calendar import NO_CALENDAR, NO_END, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.search import Search

EMPTY_CALENDAR = "Its calendar covers no nights"
# In Painless, the check-in night's minimum stay, else the home's own.
MINIMUM_STAY = "minimum(doc, params.night)"


class StayFilter(Filter):
    """A filter that only a search with dates has."""

    def __init__(self, stay: Stay) -> None:
        self.stay = stay

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        return (cls(search.stay),) if search.stay else ()

    @staticmethod
    def words(search: Search) -> str:
        """Describe a search's dates, such as "3 nights from 4 July 2026". It is empty if there are none."""
        if not (stay := search.stay):
            return ""
        if stay.is_move_in:
            return f"moving in on {long_date(stay.check_in)}"
        return f"{count_noun(stay.nights, 'night')} from {long_date(stay.check_in)}"


class NotPast(StayFilter):
    """Fails every home. Only a search whose stay begins before its own day has it."""

    name = "past"
    cause = None
    stage = 0

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        return (cls(search.stay),) if search.stay and search.is_past else ()

    def keeps(self, homes: Candidates) -> Mask:
        return np.zeros(len(homes), bool)

    def clause(self, build: ClauseBuilder) -> Clause:
        return {"match_none": {}}

    def why_past(self, search: Search) -> str:
        day = "The move-in date" if self.stay.is_move_in else "The check-in date"
        today = f"it is {long_date(search.today)} in {search.market.name}"
        return f"{day}, {long_date(self.stay.check_in)}, is in the past: {today}"

    def reason(self, home: Candidates) -> str:
        return self.why_past(home.search)

    def none_left(self, homes: Candidates) -> str:
        return "can be booked in the past"


class HasCalendar(StayFilter):
    """Fails a home with no calendar, if its own market requires one."""

    name = "no_calendar"
    cause = "it has no calendar, which a home needs here to be booked"

    def can_fail(self, catalog: Catalog) -> bool:
        return bool(catalog.markets_needing_calendar) and catalog.calendar.count < len(catalog.homes)

    def keeps(self, homes: Candidates) -> Mask:
        return ~homes.catalog.lacks_calendar(homes.rows, homes.slots)

    def clause(self, build: ClauseBuilder) -> Clause:
        if needing := build.markets.markets_needing_calendar:
            return none_of(all_of({"term": {"first_night": NO_CALENDAR}}, {"terms": {"market": needing}}))
        return all_of()

    def reason(self, home: Candidates) -> str:
        market = home.catalog.market_of(int(home.rows[0]))
        return f"Has no calendar, and in {market.name} a home needs one to be booked"

    def none_left(self, homes: Candidates) -> str:
        return "has a calendar, which a home needs here to be booked"


def _covers_nothing(home: Candidates) -> bool:
    calendar, slot = home.catalog.calendar, home.slots[0]
    return bool(calendar.last_night[slot] < calendar.first_night[slot])


def _covering_only(night: float) -> dict[str, Any]:
    """Describe a stand-in home whose calendar begins and ends on one night."""
    return {"calendar": PackedCalendar(int(night), int(night), b"", b"")}


class CalendarBegun(StayFilter):
    name = "calendar_start"
    cause = "its calendar starts after the dates searched"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.latest_start > self.stay.start

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.calendar.first_covered(homes.slots) <= self.stay.start

    def clause(self, build: ClauseBuilder) -> Clause:
        starts_later = build.in_range("first_night", gt=self.stay.start)
        return none_of(all_of(starts_later, build.in_range("last_night", lt=NO_END)))

    def _start(self, homes: Candidates) -> str:
        return long_date(day_of(homes.catalog.calendar.first_covered(homes.slots).min()))

    def reason(self, home: Candidates) -> str:
        if _covers_nothing(home):
            return EMPTY_CALENDAR
        return f"Its calendar starts on {self._start(home)}, so earlier nights cannot be booked"

    def none_left(self, homes: Candidates) -> str:
        return f"has a calendar that starts by those dates: the first one starts on {self._start(homes)}"

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        return _covering_only(remaining.aggregate({"min": {"field": "first_night"}}))


class CalendarReaches(StayFilter):
    name = "calendar_end"
    cause = "its calendar does not reach the dates searched"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.earliest_end < self.stay.stop - 1

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.calendar.last_night.take(homes.slots) >= self.stay.stop - 1

    def clause(self, build: ClauseBuilder) -> Clause:
        return build.in_range("last_night", gte=self.stay.stop - 1)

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

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        return _covering_only(remaining.aggregate({"max": {"field": "last_night"}}))


class Free(StayFilter):
    name = "dates"
    cause = "it is booked or blocked on the dates searched"
    stage = 1

    def keeps(self, homes: Candidates) -> Mask:
        return homes.catalog.calendar.is_free(homes.slots, self.stay.start, self.stay.stop)

    def clause(self, build: ClauseBuilder) -> Clause:
        return none_of(build.in_range("blocked", gte=self.stay.start, lt=self.stay.stop))

    def reason(self, home: Candidates) -> str:
        if self.stay.is_move_in:
            return self._next_free(home)
        first, *more = home.catalog.calendar.blocked_nights(home.slots[0], self.stay.start, self.stay.stop)
        others = f" and {count_noun(len(more), 'more night')} of the stay" if more else ""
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
    cause = "the stay is shorter than its minimum"

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        return (cls(search.stay),) if search.stay and not search.stay.is_move_in else ()

    def _minimum(self, homes: Candidates) -> Column:
        """Return each home's minimum stay: the check-in night's, else the home's own, else 0."""
        nightly = homes.catalog.calendar.minimums.on(homes.slots, self.stay.start)
        if np.count_nonzero(nightly) == len(nightly):
            return nightly
        minimum, unset = nightly.astype(np.float64), (nightly == 0).nonzero()[0]
        minimum[unset] = np.fmax(homes.catalog.homes["min_nights"].take(homes.rows.take(unset)), 0)
        return minimum

    def keeps(self, homes: Candidates) -> Mask:
        return self._minimum(homes) <= self.stay.nights

    def clause(self, build: ClauseBuilder) -> Clause:
        expression = f"{MINIMUM_STAY} <= params.nights"
        return holds(build.script(expression, night=self.stay.start, nights=self.stay.nights))

    def reason(self, home: Candidates) -> str:
        minimum = format_figure(float(self._minimum(home)[0]))
        return f"Takes stays of at least {minimum} nights; the search was for {self.stay.nights}"

    def none_left(self, homes: Candidates) -> str:
        shortest = format_figure(float(self._minimum(homes).min()))
        return f"takes a stay of {count_noun(self.stay.nights, 'night')}: the shortest minimum is {shortest}"

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        minimum = build.script(MINIMUM_STAY, night=self.stay.start)
        return {"min_nights": remaining.aggregate({"min": {"script": minimum}})}
