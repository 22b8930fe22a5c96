"""A change to one home that a report tries out, and the draft in which remedies put one together."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rankdesk.analysis.rank_reports.causes import Failures
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.store.packed_calendars import pack_calendar
from strategies.base.arrays import Ints, Mask
from strategies.base.stays import Stay
from strategies.index.calendar import NO_CALENDAR, NO_END, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of
from strategies.index.terms import PRICE_STEPS, TERMS, Term, pack_runs
from strategies.search import Search


@dataclass(frozen=True)
class Change:
    """A change to one home, in words and as new values. `passes` names the filters that it is meant for."""

    description: str
    details: Mapping[str, Any] = field(default_factory=dict)
    calendar: PackedCalendar | None = None
    passes: Failures = frozenset()

    def apply_to(self, subject: Subject) -> Catalog:
        """Return a copy of the subject's catalog with the change made."""
        return subject.catalog.with_changes(
            homes=columns_of([{"id": subject.id, **self.details}]) if self.details else None,
            calendars={subject.id: self.calendar} if self.calendar else None,
        )


class CalendarWindow(NamedTuple):
    """Part of a home's calendar, with each night's flag and terms from `start`. It covers `first` to `last`.

    Without `exists`, the home has only terms, and no calendar that says which nights are free.
    """

    start: int
    first: int
    last: int
    exists: bool
    blocked: Mask
    terms: Mapping[Term, Ints]

    @classmethod
    def around(cls, subject: Subject, stays: Sequence[Stay]) -> Self:
        """Read as much of the subject's calendar as searches for these stays read."""
        calendar, slot = subject.catalog.calendar, subject.catalog.homes["slot"][[subject.row]]
        start = min(stay.start - stay.flex_days for stay in stays)
        stop = max(stay.stop + stay.flex_days for stay in stays) + 1  # a check-out day has terms too
        terms = {term: calendar.term_table(term, slot, start, stop)[:, 0] for term in TERMS}
        terms["price"] = terms["price"] * PRICE_STEPS
        return cls(
            start,
            int(calendar.first_covered(slot)[0].clip(start, stop)),
            int(calendar.last_night[slot[0]]),
            bool(calendar.first_night[slot[0]] != NO_CALENDAR),
            calendar.blocked_table(slot, start, stop)[:, 0],
            {term: values.round().astype(np.int64) for term, values in terms.items()},
        )

    def with_term(self, term: Term, values: Ints) -> Self:
        return self._replace(terms={**self.terms, term: values})

    def prices_during(self, stay: Stay) -> Ints:
        """Return the stored price of each night of a stay, or 0 for none."""
        return self.terms["price"][stay.start - self.start : stay.stop - self.start]

    def packed(self) -> PackedCalendar:
        nights = PackedCalendar(NO_CALENDAR, None, b"")
        if self.exists:
            last = None if self.last == NO_END else self.last
            nights = pack_calendar(self.first, self.blocked[self.first - self.start :], last)
        return PackedCalendar(*nights[:3], *(pack_runs(term, self.start, self.terms[term]) for term in TERMS))


class Draft:
    """A change that is being put together for some searches. Each remedy adds to `details` or `calendar`."""

    def __init__(self, subject: Subject, searches: Sequence[Search]) -> None:
        self.subject, self.home = subject, subject.catalog.homes.record(subject.row)
        self.details: dict[str, Any] = {}
        self.changed_calendar: CalendarWindow | None = None
        self._searches = searches

    @cached_property
    def _stored_calendar(self) -> CalendarWindow:
        return CalendarWindow.around(self.subject, stays_of(self._searches))

    @property
    def calendar(self) -> CalendarWindow:
        """The home's calendar with the changes so far. Only a draft for searches with dates has one."""
        return self.changed_calendar or self._stored_calendar

    def finish(self, sentence: str, passes: Failures = frozenset()) -> Change:
        calendar = self.changed_calendar.packed() if self.changed_calendar else None
        return Change(sentence[0].upper() + sentence[1:], self.details, calendar, passes)


# Adds to a draft what gets the home past one filter in these searches, and returns a phrase for that.
Remedy = Callable[[Draft, Sequence[Search]], str]


def stays_of(searches: Iterable[Search]) -> list[Stay]:
    return [search.stay for search in searches if search.stay]


def upper_median(numbers: Iterable[int | None]) -> int:
    """Return the upper median, the least value that covers over half of these, ignoring None and 0."""
    ordered = sorted(filter(None, numbers))
    return ordered[len(ordered) // 2]
