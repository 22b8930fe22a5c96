"""Why searches miss a home: the filters and page rules that remove it, and which is the true cause."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from rankdesk.analysis.rank_reports.subjects import Subject
from strategies.base.arrays import day_number, day_of
from strategies.base.phrases import long_date
from strategies.explain import Exclusion

# The names of all the filters and page rules that remove a home from one search. Empty where it is shown.
Failures = frozenset[str]

# In the order in which they are named together, which also settles a tie.
CAUSES = {
    "active": "it is deactivated",
    "dates": "it is booked or blocked on the dates searched",
    "no_calendar": "it has no calendar, which a home needs here to be booked",
    "calendar_start": "its calendar starts after the dates searched",
    "calendar_end": "its calendar does not reach the dates searched",
    "min_nights": "the stay is shorter than its minimum",
    "area": "it is too far from the place searched",
    "lets_by": "it is let by another period than the market searched",
    "guests": "it is not listed as large enough for the party",
    "price": "its price is outside the guest's range",
    "bedrooms": "it is not listed with that many bedrooms",
    "home_type": "the guest asked for another type of home",
    "gender": "it is not for the gender that the guest asked for",
    "tags": "it lacks a tag that the guest asked for",
    "keyword": "it does not match the guest's keyword",
    "stale": "its availability has not been confirmed lately",
    "reposts": "an older listing of the same home is shown instead",
}
OTHER_CAUSE = "it fails another of the guest's filters"
POSITIONS = {name: position for position, name in enumerate(CAUSES)}
CALENDAR_FILTERS = frozenset({"dates", "no_calendar", "calendar_start", "calendar_end", "min_nights"})
HIDING_RULES = frozenset({"stale", "reposts"})
NIGHTS_AHEAD = 365  # a home with no free night among so many is closed, whatever comes after


def in_order(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (POSITIONS.get(name, len(POSITIONS)), name))


def exclusions_in_order(exclusions: Iterable[Exclusion]) -> list[Exclusion]:
    """What removes a home from one search, in the order in which causes are named together."""
    return sorted(exclusions, key=lambda exclusion: POSITIONS.get(exclusion.filter, len(POSITIONS)))


def main_causes(failures: Iterable[Failures]) -> list[str]:
    """The one cause whose removal brings a home back in the most searches.

    Where no removal does so alone, the fewest that do together. Empty if no search misses the home.
    """
    counts = Counter(filter(None, failures))

    def merit(names: Failures) -> tuple[int, int, list[int]]:
        return len(names), -counts[names], sorted(POSITIONS.get(name, len(POSITIONS)) for name in names)

    return in_order(min(counts, key=merit, default=()))


def calendar_closure(subject: Subject) -> str | None:
    """The filter that keeps a home out of every stay in the coming year, if it has no night to offer."""
    catalog, rows, today = subject.catalog, np.array([subject.row]), day_number(subject.today)
    if catalog.lacks_calendar(rows)[0]:
        return "no_calendar"
    first, last = (int(nights[0]) for nights in catalog.bookable_nights(rows))
    if last < max(first, today):
        return "calendar_end"
    booked = catalog.calendar.occupancy(catalog.homes["slot"][rows], today, today + NIGHTS_AHEAD)
    return "dates" if booked[0] == 1 else None


def cause_words(subject: Subject) -> dict[str, str]:
    """Each cause as it is true of this home, to follow "because"."""
    words, rows = dict(CAUSES), np.array([subject.row])
    if np.isnan(subject.catalog.homes["price"][subject.row]):
        words["price"] = "it has no price, and the guest set a limit"
    first, last = (int(nights[0]) for nights in subject.catalog.bookable_nights(rows))
    if first <= last < day_number(subject.today):
        words["calendar_end"] = f"its calendar ended on {long_date(day_of(last))}"
    return words
