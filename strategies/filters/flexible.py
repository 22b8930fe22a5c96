"""The filter for flexible dates, which stands for all the filters on fixed dates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from strategies.base.arrays import Mask, day_number
from strategies.base.phrases import count_noun, long_date
from strategies.booking.rules import NOT_BOOKABLE
from strategies.candidates import Candidates
from strategies.filters import stay, stay_rules
from strategies.filters.clauses import Clause, ClauseBuilder, holds
from strategies.search import Search

FIXED_DATES_FILTERS = (
    *(stay.CalendarBegun, stay.CalendarReaches, stay.Free),
    *(stay_rules.LongEnough, stay_rules.ShortEnough, stay_rules.OpenToArrival, stay_rules.OpenToDeparture),
)


class FlexibleDates(stay.StayFilter):
    """Passes a home that takes the stay on the guest's dates, or moved by up to the flexible days."""

    name = "flexible_dates"
    cause = "it cannot be booked on or near the dates searched"
    stage = 1

    @classmethod
    def of(cls, search: Search) -> Sequence[Self]:
        return (cls(search.stay),) if search.stay and search.stay.flex_days and not search.is_past else ()

    def keeps(self, homes: Candidates) -> Mask:
        is_bookable: Mask = homes.bookable_starts != NOT_BOOKABLE
        return is_bookable

    def clause(self, build: ClauseBuilder) -> Clause:
        starts = self.stay.possible_starts(day_number(build.search.today))
        is_bookable = f"bookableStart(doc, params.starts, params.nights) != {NOT_BOOKABLE}"
        return holds(build.script(is_bookable, starts=starts, nights=self.stay.nights))

    def _stays(self) -> str:
        within = f"within {count_noun(self.stay.flex_days, 'day')} of {long_date(self.stay.check_in)}"
        return f"{count_noun(self.stay.nights, 'night')} starting {within}"

    def reason(self, home: Candidates) -> str:
        nearest = self.stay.moved(
            self.stay.possible_starts(day_number(home.search.today))[0] - self.stay.start
        )
        fixed = Candidates(home.catalog, replace(home.search, stay=nearest), home.rows)
        filters = (filter_class(nearest) for filter_class in FIXED_DATES_FILTERS)
        why = next(filter_.reason(fixed) for filter_ in filters if not filter_.keeps(fixed)[0])
        on_nearest = f"From {long_date(nearest.check_in)}: {why[0].lower()}{why[1:]}"
        return f"Cannot be booked for {self._stays()}. {on_nearest}"

    def none_left(self, homes: Candidates) -> str:
        return f"can be booked for {self._stays()}"
