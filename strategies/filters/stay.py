"""The filters on whether a home's calendar has a search's nights, and has them free."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from strategies.base.arrays import Mask, day_of
from strategies.base.phrases import count_noun, long_date
from strategies.base.stays import Stay
from strategies.booking import rules
from strategies.candidates import Candidates
from strategies.filters.base import Filter
from strategies.filters.clauses import Clause, ClauseBuilder, RemainingHomes, all_of, none_of
from strategies.index.calendar import NO_CALENDAR, NO_END, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.search import Search

EMPTY_CALENDAR = "Its calendar covers no nights"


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
        give_or_take = f", give or take {count_noun(stay.flex_days, 'day')}" if stay.flex_days else ""
        return f"{count_noun(stay.nights, 'night')} from {long_date(stay.check_in)}{give_or_take}"


class FixedDatesFilter(StayFilter):
    """A filter on the very nights that a guest asked for. `FlexibleDates` replaces all of these."""

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        return (cls(search.stay),) if search.stay and not search.stay.flex_days else ()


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


class CalendarBegun(FixedDatesFilter):
    name = "calendar_start"
    cause = "its calendar starts after the dates searched"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.latest_start > self.stay.start

    def keeps(self, homes: Candidates) -> Mask:
        return rules.has_begun(homes.catalog, homes.slots, self.stay.start)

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


class CalendarReaches(FixedDatesFilter):
    name = "calendar_end"
    cause = "its calendar does not reach the dates searched"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.earliest_end < self.stay.stop - 1

    def keeps(self, homes: Candidates) -> Mask:
        return rules.reaches(homes.catalog, homes.slots, self.stay.stop)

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


class Free(FixedDatesFilter):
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
