"""The filters on a home's stay rules: its minimum and maximum stay, and its days of arrival and departure."""

from collections.abc import Sequence
from typing import Any, Self

from strategies.base.arrays import Column, Mask
from strategies.base.phrases import count_noun, format_figure, long_date
from strategies.booking import rules
from strategies.candidates import Candidates
from strategies.filters.clauses import Clause, ClauseBuilder, RemainingHomes, all_of, holds, none_of
from strategies.filters.stay import FixedDatesFilter
from strategies.index.catalog import Catalog
from strategies.search import Search

# In Painless, the check-in night's limit, else the home's own.
MINIMUM_STAY = "minimum(doc, params.night)"
MAXIMUM_STAY = "maximum(doc, params.night)"


def _unless(may_fail: Clause, fails: dict[str, Any]) -> Clause:
    """Match homes for which the script `fails` is false. It runs only on those that match `may_fail`."""
    return none_of(all_of(may_fail, holds(fails)))


class StayRuleFilter(FixedDatesFilter):
    """A filter that a move-in does not have, since it has no length and no day of leaving."""

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        return () if search.stay and search.stay.is_move_in else super().of(search)


class LongEnough(StayRuleFilter):
    name = "min_nights"
    cause = "the stay is shorter than its minimum"

    def _minimum(self, homes: Candidates) -> Column:
        return rules.stay_limit(homes.catalog, "min_nights", homes.rows, homes.slots, self.stay.start)

    def keeps(self, homes: Candidates) -> Mask:
        return rules.is_long_enough(homes.catalog, homes.rows, homes.slots, self.stay.start, self.stay.nights)

    def clause(self, build: ClauseBuilder) -> Clause:
        night, nights = self.stay.start, self.stay.nights
        is_too_short = build.script(f"{MINIMUM_STAY} > params.nights", night=night, nights=nights)
        return _unless(build.in_range("longest_minimum", gt=nights), is_too_short)

    def reason(self, home: Candidates) -> str:
        minimum = format_figure(float(self._minimum(home)[0]))
        return f"Takes stays of at least {minimum} nights; the search was for {self.stay.nights}"

    def none_left(self, homes: Candidates) -> str:
        shortest = format_figure(float(self._minimum(homes).min()))
        return f"takes a stay of {count_noun(self.stay.nights, 'night')}: the shortest minimum is {shortest}"

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        minimum = build.script(MINIMUM_STAY, night=self.stay.start)
        return {"min_nights": remaining.aggregate({"min": {"script": minimum}})}


class ShortEnough(StayRuleFilter):
    name = "max_nights"
    cause = "the stay is longer than its maximum"

    def _maximum(self, homes: Candidates) -> Column:
        return rules.stay_limit(homes.catalog, "max_nights", homes.rows, homes.slots, self.stay.start)

    def keeps(self, homes: Candidates) -> Mask:
        return rules.is_short_enough(
            homes.catalog, homes.rows, homes.slots, self.stay.start, self.stay.nights
        )

    def clause(self, build: ClauseBuilder) -> Clause:
        night, nights = self.stay.start, self.stay.nights
        is_too_long = build.script(f"{MAXIMUM_STAY} < params.nights", night=night, nights=nights)
        return _unless(build.in_range("shortest_maximum", lt=nights), is_too_long)

    def reason(self, home: Candidates) -> str:
        maximum = count_noun(int(self._maximum(home)[0]), "night")
        return f"Takes stays of at most {maximum}; the search was for {self.stay.nights}"

    def none_left(self, homes: Candidates) -> str:
        longest = format_figure(float(self._maximum(homes).max()))
        return f"takes a stay of {count_noun(self.stay.nights, 'night')}: the longest maximum is {longest}"

    def stand_in(self, build: ClauseBuilder, remaining: RemainingHomes) -> dict[str, Any]:
        maximum = build.script(MAXIMUM_STAY, night=self.stay.start)
        return {"max_nights": remaining.aggregate({"max": {"script": maximum}})}


class OpenToArrival(StayRuleFilter):
    name = "closed_to_arrival"
    cause = "it takes no arrivals on the check-in day"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.rules["closed_to_arrival"].is_used

    def keeps(self, homes: Candidates) -> Mask:
        return rules.may_arrive(homes.catalog, homes.slots, self.stay.start)

    def clause(self, build: ClauseBuilder) -> Clause:
        is_closed = build.script("!mayArrive(doc, params.day)", day=self.stay.start)
        return _unless({"exists": {"field": "nightly_closed_to_arrival"}}, is_closed)

    def reason(self, home: Candidates) -> str:
        return f"Takes no arrivals on {long_date(self.stay.check_in)}"

    def none_left(self, homes: Candidates) -> str:
        return f"takes arrivals on {long_date(self.stay.check_in)}"


class OpenToDeparture(StayRuleFilter):
    name = "closed_to_departure"
    cause = "it allows no departures on the check-out day"

    def can_fail(self, catalog: Catalog) -> bool:
        return catalog.calendar.rules["closed_to_departure"].is_used

    def keeps(self, homes: Candidates) -> Mask:
        return rules.may_depart(homes.catalog, homes.slots, self.stay.stop)

    def clause(self, build: ClauseBuilder) -> Clause:
        is_closed = build.script("!mayDepart(doc, params.day)", day=self.stay.stop)
        return _unless({"exists": {"field": "nightly_closed_to_departure"}}, is_closed)

    def reason(self, home: Candidates) -> str:
        return f"Allows no departures on {long_date(self.stay.check_out)}"

    def none_left(self, homes: Candidates) -> str:
        return f"allows departures on {long_date(self.stay.check_out)}"
