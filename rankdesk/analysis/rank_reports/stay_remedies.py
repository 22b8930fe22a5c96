"""The remedies for a home's calendar and stay rules."""

from collections.abc import Sequence

import numpy as np

from rankdesk.analysis.rank_reports.drafts import CalendarWindow, Draft, Remedy, stays_of, upper_median
from strategies.base.arrays import day_of
from strategies.base.phrases import count_noun, join_with_and, long_date
from strategies.index.calendar import NO_END
from strategies.index.terms import Term
from strategies.search import Search

MAX_DAYS_NAMED = 2


def _free_nights(draft: Draft, searches: Sequence[Search]) -> str:
    stays, nights = stays_of(searches), draft.calendar
    start, stop = min(stay.start for stay in stays), max(stay.stop for stay in stays)
    window, blocked = slice(start - nights.start, stop - nights.start), nights.blocked.copy()
    freed = np.flatnonzero(blocked[window]) + start
    blocked[window] = False
    draft.changed_calendar = nights._replace(blocked=blocked)
    first, last = (long_date(day_of(night)) for night in freed[[0, -1]])
    if len(freed) == 1:
        return f"freeing the night of {first}"
    return f"freeing the {len(freed):,} booked or blocked nights from {first} to {last}"


def _add_calendar(draft: Draft, searches: Sequence[Search]) -> str:
    draft.changed_calendar = draft.calendar._replace(last=NO_END, exists=True)
    return "giving it a calendar with its nights free"


def _cover_stays(draft: Draft, searches: Sequence[Search]) -> CalendarWindow:
    """Extend the calendar to cover the stays. Both ends may move, as in a calendar that covers no night."""
    stays, nights = stays_of(searches), draft.calendar
    first = min(nights.first, *(stay.start for stay in stays))
    last = max(nights.last, *(stay.stop - 1 for stay in stays))
    draft.changed_calendar = nights._replace(first=first, last=last)
    return draft.changed_calendar


def _open_earlier(draft: Draft, searches: Sequence[Search]) -> str:
    return f"opening its calendar from {long_date(day_of(_cover_stays(draft, searches).first))}"


def _open_later(draft: Draft, searches: Sequence[Search]) -> str:
    return f"opening its calendar up to {long_date(day_of(_cover_stays(draft, searches).last))}"


def _shorten_minimum(draft: Draft, searches: Sequence[Search]) -> str:
    minimum = -upper_median(-stay.nights for stay in stays_of(searches))
    if (draft.home["min_nights"] or 0) > minimum:
        draft.details["min_nights"] = minimum
    if ((nightly := draft.calendar.terms["min_nights"]) > minimum).any():
        draft.changed_calendar = draft.calendar.with_term("min_nights", nightly.clip(max=minimum))
    return f"taking stays of {count_noun(minimum, 'night')}"


def _lengthen_maximum(draft: Draft, searches: Sequence[Search]) -> str:
    maximum = upper_median(stay.nights for stay in stays_of(searches))
    if (draft.home["max_nights"] or maximum) < maximum:
        draft.details["max_nights"] = maximum
    nightly = draft.calendar.terms["max_nights"]
    if (is_short := (nightly > 0) & (nightly < maximum)).any():
        draft.changed_calendar = draft.calendar.with_term("max_nights", np.where(is_short, maximum, nightly))
    return f"taking stays of up to {count_noun(maximum, 'night')}"


def _open_days(draft: Draft, term: Term, days: set[int]) -> str:
    """Lift a closure from some days, and name them."""
    closed = draft.calendar.terms[term].copy()
    closed[[day - draft.calendar.start for day in days]] = 0
    draft.changed_calendar = draft.calendar.with_term(term, closed)
    names = [long_date(day_of(day)) for day in sorted(days)]
    if len(names) <= MAX_DAYS_NAMED:
        return join_with_and(names)
    return f"{len(names):,} more days from {names[0]} to {names[-1]}"


def _allow_arrivals(draft: Draft, searches: Sequence[Search]) -> str:
    days = {stay.start for stay in stays_of(searches)}
    return f"taking arrivals on {_open_days(draft, 'closed_to_arrival', days)}"


def _allow_departures(draft: Draft, searches: Sequence[Search]) -> str:
    days = {stay.stop for stay in stays_of(searches)}
    return f"allowing departures on {_open_days(draft, 'closed_to_departure', days)}"


STAY_REMEDIES: dict[str, Remedy] = {
    "dates": _free_nights,
    "no_calendar": _add_calendar,
    "calendar_start": _open_earlier,
    "calendar_end": _open_later,
    "min_nights": _shorten_minimum,
    "max_nights": _lengthen_maximum,
    "closed_to_arrival": _allow_arrivals,
    "closed_to_departure": _allow_departures,
}
