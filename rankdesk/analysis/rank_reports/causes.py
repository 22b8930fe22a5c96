"""Why searches miss a home: the filters and page rules that remove it, and which is the main cause."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from rankdesk.analysis.rank_reports.subjects import Subject
from strategies.base.arrays import day_number, day_of
from strategies.base.phrases import long_date
from strategies.explain import Exclusion
from strategies.filters import FILTERS, OPTION_FILTERS
from strategies.filters.area import InArea
from strategies.filters.base import Filter
from strategies.filters.basic import Active, Guests, SameRentalPeriod
from strategies.filters.flexible import FlexibleDates
from strategies.filters.stay import CalendarBegun, CalendarReaches, Free, HasCalendar
from strategies.filters.stay_rules import LongEnough, OpenToArrival, OpenToDeparture, ShortEnough

# The names of all the filters and page rules that remove a home from one search. Empty where it is shown.
Failures = frozenset[str]

# What keeps a home out of whole seasons is named first. The other filters follow as forms list them.
_CALENDAR_CLASSES: list[type[Filter]] = [
    *(Free, HasCalendar, CalendarBegun, CalendarReaches),
    *(LongEnough, ShortEnough, OpenToArrival, OpenToDeparture, FlexibleDates),
]
_ORDER: list[type[Filter]] = [
    Active,
    *_CALENDAR_CLASSES,
    InArea,
    SameRentalPeriod,
    Guests,
    *OPTION_FILTERS,
    *FILTERS,
]
# The wording of each cause, in the order in which causes are listed, which also breaks ties.
CAUSES = {filter_class.name: filter_class.cause for filter_class in _ORDER if filter_class.cause} | {
    "stale": "its availability has not been confirmed lately",
    "reposts": "an older listing of the same home is shown instead",
}
OTHER_CAUSE = "it fails another of the guest's filters"
CAUSE_ORDER = {name: position for position, name in enumerate(CAUSES)}
CALENDAR_FILTERS = frozenset(filter_class.name for filter_class in _CALENDAR_CLASSES)
HIDING_RULES = frozenset({"stale", "reposts"})
NIGHTS_AHEAD = 365  # a home with no free night this far ahead counts as closed


def sort_causes(names: Iterable[str]) -> list[str]:
    """Sort names of filters and page rules into the order of `CAUSES`, with unknown ones last."""
    return sorted(names, key=lambda name: (CAUSE_ORDER.get(name, len(CAUSE_ORDER)), name))


def sort_exclusions(exclusions: Iterable[Exclusion]) -> list[Exclusion]:
    """Sort what removes a home from one search into the order of `CAUSES`."""
    return sorted(exclusions, key=lambda exclusion: CAUSE_ORDER.get(exclusion.filter, len(CAUSE_ORDER)))


def main_causes(failures: Iterable[Failures]) -> list[str]:
    """Return the one cause whose removal brings a home back in the most searches.

    Where no removal does so alone, return the fewest that do together. Empty if no search misses the home.
    """
    counts = Counter(filter(None, failures))

    def sort_key(names: Failures) -> tuple[int, int, list[int]]:
        return len(names), -counts[names], sorted(CAUSE_ORDER.get(name, len(CAUSE_ORDER)) for name in names)

    return sort_causes(min(counts, key=sort_key, default=()))


def calendar_closure(subject: Subject) -> str | None:
    """Return the name of the filter that keeps a home out of every stay in the coming year, if any."""
    catalog, rows, today = subject.catalog, np.array([subject.row]), day_number(subject.today)
    if catalog.lacks_calendar(rows)[0]:
        return "no_calendar"
    first, last = (int(nights[0]) for nights in catalog.bookable_nights(rows))
    if last < max(first, today):
        return "calendar_end"
    booked = catalog.calendar.occupancy(catalog.homes["slot"][rows], today, today + NIGHTS_AHEAD)
    return "dates" if booked[0] == 1 else None


def describe_causes(subject: Subject) -> dict[str, str]:
    """Return the wording of each cause as it applies to this home, to follow "because"."""
    phrases, rows = dict(CAUSES), np.array([subject.row])
    if np.isnan(subject.catalog.homes["price"][subject.row]):
        today, slots = day_number(subject.today), subject.catalog.homes["slot"][rows]
        nightly = subject.catalog.calendar.prices.between(slots, today, today + NIGHTS_AHEAD)
        if not (nightly and nightly[1][0]):
            phrases["price"] = "it has no price, and the guest set a limit"
    first, last = (int(nights[0]) for nights in subject.catalog.bookable_nights(rows))
    if first <= last < day_number(subject.today):
        phrases["calendar_end"] = f"its calendar ended on {long_date(day_of(last))}"
    return phrases
