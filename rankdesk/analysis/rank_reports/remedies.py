"""Remedies: the smallest change to a home that gets it past the filters which remove it from searches."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rankdesk.analysis.rank_reports.causes import Failures, sort_causes
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.analysis.rank_reports.survey import similar_rows
from rankdesk.store.packed_calendars import pack_calendar
from strategies.base.arrays import Ints, Mask, day_of
from strategies.base.phrases import count_noun, join_with_and, long_date
from strategies.base.stays import Stay
from strategies.filters.labels import GENDER_FILTERS
from strategies.index.calendar import NO_END, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.index.homes import columns_of
from strategies.index.text import fold, tokenize
from strategies.search import Search

T = TypeVar("T")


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


class _Nights(NamedTuple):
    """A calendar that covers `first` to `last`, with each night's flag and minimum stay from `start`."""

    start: int
    first: int
    last: int
    blocked: Mask
    minimums: Ints

    def packed(self) -> PackedCalendar:
        covered = slice(self.first - self.start, None)
        last = None if self.last == NO_END else self.last
        return pack_calendar(self.first, self.blocked[covered], last, self.minimums[covered])


class Remedies:
    """The remedies for one home, given some searches and what it fails in each."""

    def __init__(self, subject: Subject, searches: Sequence[Search], failures: Sequence[Failures]) -> None:
        self.subject, self.home = subject, subject.catalog.homes.record(subject.row)
        self._searches, self._failures = searches, failures
        # A guest's own words are repeated only to the person who typed them.
        self._makers = REMEDIES | (SINGLE_SEARCH_REMEDIES if len(searches) == 1 else {})
        if subject.market.is_monthly:
            del self._makers["guests"]  # a tenancy takes no extra beds

    def can_pass(self, names: Failures) -> bool:
        """Return whether each of these filters has a remedy."""
        return names <= self._makers.keys()

    def change_for(self, names: Failures) -> Change:
        """Build one change for all these filters, fitted to the searches that fail no other filter."""
        draft = _Draft(self)
        within = [pair for pair in zip(self._searches, self._failures, strict=True) if pair[1] <= names]
        steps = [
            self._makers[name](draft, [search for search, failed in within if name in failed])
            for name in sort_causes(names)
        ]
        sentence = join_with_and(steps)
        calendar = draft.nights.packed() if draft.nights else None
        return Change(sentence[0].upper() + sentence[1:], draft.details, calendar, names)

    @cached_property
    def nights(self) -> _Nights:
        """The home's calendar, as far as these searches read it."""
        stays, calendar = _stays(self._searches), self.subject.catalog.calendar
        slot = self.subject.catalog.homes["slot"][[self.subject.row]]
        start, stop = min(stay.start for stay in stays), max(stay.stop for stay in stays)
        blocked = np.isin(np.arange(start, stop), calendar.blocked_nights(slot[0], start, stop))
        minimums = np.zeros(stop - start, np.int64)
        for night in {stay.start for stay in stays}:
            minimums[night - start] = calendar.rules["min_nights"].on(slot, night)[0]
        first = int(calendar.first_covered(slot)[0].clip(start, stop))
        return _Nights(start, first, int(calendar.last_night[slot[0]]), blocked, minimums)


class _Draft:
    """A change that is being put together. Each remedy adds to it, and returns a phrase for its part."""

    def __init__(self, remedies: Remedies) -> None:
        self._remedies, self.subject, self.home = remedies, remedies.subject, remedies.home
        self.details: dict[str, Any] = {}
        self.nights: _Nights | None = None

    @property
    def calendar(self) -> _Nights:
        return self.nights or self._remedies.nights


def _stays(searches: Iterable[Search]) -> list[Stay]:
    return [search.stay for search in searches if search.stay]


def _first_passing_most(
    options: Iterable[T], searches: Sequence[Search], passes: Callable[[T, Search], bool]
) -> T:
    """Return the first option that passes over half of the searches, or else the one that passes the most."""
    majority = len(searches) // 2 + 1
    return max(options, key=lambda option: min(sum(passes(option, search) for search in searches), majority))


def _upper_median(numbers: Iterable[int | None]) -> int:
    """Return the upper median, the least value that covers over half of these, ignoring None and 0."""
    ordered = sorted(filter(None, numbers))
    return ordered[len(ordered) // 2]


def _activate(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.details["active"] = True
    return "activating it again"


def _free_nights(draft: _Draft, searches: Sequence[Search]) -> str:
    stays, nights = _stays(searches), draft.calendar
    start, stop = min(stay.start for stay in stays), max(stay.stop for stay in stays)
    window, blocked = slice(start - nights.start, stop - nights.start), nights.blocked.copy()
    freed = np.flatnonzero(blocked[window]) + start
    blocked[window] = False
    draft.nights = nights._replace(blocked=blocked)
    first, last = (long_date(day_of(night)) for night in freed[[0, -1]])
    if len(freed) == 1:
        return f"freeing the night of {first}"
    return f"freeing the {len(freed):,} booked or blocked nights from {first} to {last}"


def _add_calendar(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.nights = draft.calendar._replace(last=NO_END)
    return "giving it a calendar with its nights free"


def _cover_stays(draft: _Draft, searches: Sequence[Search]) -> _Nights:
    """Extend the calendar to cover the stays. Both ends may move, as in a calendar that covers no night."""
    stays, nights = _stays(searches), draft.calendar
    first = min(nights.first, *(stay.start for stay in stays))
    draft.nights = nights._replace(first=first, last=max(nights.last, *(stay.stop - 1 for stay in stays)))
    return draft.nights


def _open_earlier(draft: _Draft, searches: Sequence[Search]) -> str:
    return f"opening its calendar from {long_date(day_of(_cover_stays(draft, searches).first))}"


def _open_later(draft: _Draft, searches: Sequence[Search]) -> str:
    return f"opening its calendar up to {long_date(day_of(_cover_stays(draft, searches).last))}"


def _shorten_minimum(draft: _Draft, searches: Sequence[Search]) -> str:
    minimum = -_upper_median(-stay.nights for stay in _stays(searches))
    if (draft.home["min_nights"] or 0) > minimum:
        draft.details["min_nights"] = minimum
    if (draft.calendar.minimums > minimum).any():
        draft.nights = draft.calendar._replace(minimums=draft.calendar.minimums.clip(max=minimum))
    return f"taking stays of {count_noun(minimum, 'night')}"


def _sleep_more(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.details["capacity"] = party = _upper_median(search.guests for search in searches)
    current = draft.home["capacity"]
    return f"listing it as sleeping {party}" if current is None else f"sleeping {party} instead of {current}"


def _add_bedrooms(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.details["bedrooms"] = wanted = _upper_median(search.options["bedrooms"] for search in searches)
    current, bedrooms = draft.home["bedrooms"], count_noun(wanted, "bedroom")
    return f"listing it with {bedrooms}" if current is None else f"having {bedrooms} instead of {current}"


def median_price_near(subject: Subject) -> float | None:
    """Return the median price of similar homes, or else of the market, as a start for a home with none."""
    homes = subject.catalog.homes
    for rows in (similar_rows(subject), homes.active_in_market(subject.market.id)):
        prices = np.sort(homes["price"][rows])
        if len(prices := prices[prices > 0]):
            return float(prices[len(prices) // 2])
    return None


def _meet_price_limit(draft: _Draft, searches: Sequence[Search]) -> str:
    current, money = draft.home["price"], draft.subject.market.format_money
    start = (median_price_near(draft.subject) or np.inf) if current is None else current

    def nearest(price: float, search: Search) -> float:
        lowest, highest = search.options.get("min_price", 0), search.options.get("max_price", np.inf)
        return float(min(max(price, lowest), highest))

    limits = {nearest(start, search) for search in searches} - {np.inf}
    options = sorted(
        limits or {search.options.get("min_price") or 1 for search in searches},
        key=lambda limit: abs(limit - start),
    )
    draft.details["price"] = price = _first_passing_most(
        options, searches, lambda limit, search: nearest(limit, search) == limit
    )
    return (
        f"setting a price of {money(price)}"
        if current is None
        else f"a price of {money(price)} instead of {money(current)}"
    )


def _confirm(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.details["confirmed_on"] = max(search.today for search in searches)
    return "confirming its availability today"


def _overrule_match(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.details["repost_group"] = np.nan
    return "having our staff overrule the match (if it is a different home)"


def _quoted(terms: Iterable[str]) -> str:
    return join_with_and([f"“{term}”" for term in terms])


def _add_tags(draft: _Draft, searches: Sequence[Search]) -> str:
    tags = list(draft.home["tags"] or ())
    missing = [tag for tag in searches[0].options["tags"] if fold(tag) not in map(fold, tags)]
    draft.details["tags"] = tags + missing
    return f"tagging it {_quoted(missing)} (if that is true of it)"


def _add_keyword(draft: _Draft, searches: Sequence[Search]) -> str:
    name = draft.home["name"] or ""
    tokens = tokenize(" ".join([name, *(draft.home["tags"] or ())]))
    missing = [word for word in dict.fromkeys(tokenize(searches[0].keyword or "")) if word not in tokens]
    draft.details["name"] = " ".join([name, *missing])
    return f"having {_quoted(missing)} in its name"


def _change_type(draft: _Draft, searches: Sequence[Search]) -> str:
    draft.details["home_type"] = wanted = searches[0].options["home_type"]
    return f"listing it as “{wanted}” (if it is one)"


def _change_gender_rule(draft: _Draft, searches: Sequence[Search]) -> str:
    rules = GENDER_FILTERS[searches[0].options["gender"]].rules
    draft.details["gender"] = rule = "any" if "any" in rules else rules[0] or "any"
    return f"making it {GENDER_FILTERS[rule].words}"


Remedy = Callable[[_Draft, Sequence[Search]], str]

# By the filter or page rule that each is for. A filter that has none is still named as a cause, and the
# report suggests nothing for it: nothing moves a home, or brings back a day that has passed.
REMEDIES: dict[str, Remedy] = {
    "active": _activate,
    "dates": _free_nights,
    "no_calendar": _add_calendar,
    "calendar_start": _open_earlier,
    "calendar_end": _open_later,
    "min_nights": _shorten_minimum,
    "guests": _sleep_more,
    "bedrooms": _add_bedrooms,
    "price": _meet_price_limit,
    "stale": _confirm,
    "reposts": _overrule_match,
}
# These quote what the guest asked for, so they are offered only for a single search.
SINGLE_SEARCH_REMEDIES: dict[str, Remedy] = {
    "tags": _add_tags,
    "keyword": _add_keyword,
    "home_type": _change_type,
    "gender": _change_gender_rule,
}
