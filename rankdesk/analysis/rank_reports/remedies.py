"""Remedies: the smallest change to a home that gets it past the filters which remove it from searches."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rankdesk.analysis.rank_reports.causes import Failures, sort_causes
from rankdesk.analysis.rank_reports.drafts import Change, Draft, Remedy, upper_median
from rankdesk.analysis.rank_reports.price_remedies import meet_price_limit
from rankdesk.analysis.rank_reports.stay_remedies import STAY_REMEDIES
from rankdesk.analysis.rank_reports.subjects import Subject
from strategies.base.arrays import day_number
from strategies.base.phrases import count_noun, join_with_and
from strategies.booking.rules import NOT_BOOKABLE
from strategies.candidates import Candidates
from strategies.explain import exclusion_names
from strategies.filters.flexible import FlexibleDates
from strategies.filters.labels import GENDER_FILTERS
from strategies.filters.numbers import Price
from strategies.index.text import fold, tokenize
from strategies.search import Search
from strategies.strategy import Strategy


class Remedies:
    """The remedies for one home, given some searches and what it fails in each."""

    def __init__(
        self, subject: Subject, strategy: Strategy, searches: Sequence[Search], failures: Sequence[Failures]
    ) -> None:
        self._subject, self._strategy, self._searches, self._failures = subject, strategy, searches, failures
        # A guest's own words are repeated only to the person who typed them.
        self._makers = REMEDIES | (SINGLE_SEARCH_REMEDIES if len(searches) == 1 else {})
        if subject.market.is_monthly:
            del self._makers["guests"]  # a tenancy takes no extra beds

    def can_pass(self, names: Failures) -> bool:
        """Return whether each of these filters has a remedy."""
        return names - {FlexibleDates.name} <= self._makers.keys()

    def change_for(self, names: Failures) -> Change:
        """Build one change for all these filters, fitted to the searches that fail no other filter."""
        draft, pairs = Draft(self._subject, self._searches), zip(self._searches, self._failures, strict=True)
        within = [self._on_fixed_dates(search, failed) for search, failed in pairs if failed <= names]
        steps = [
            self._makers[name](draft, [search for search, failed in within if name in failed])
            for name in sort_causes(
                self._makers.keys() & frozenset().union(*(failed for _, failed in within))
            )
        ]
        return draft.finish(join_with_and(steps), names)

    def _on_fixed_dates(self, search: Search, failed: Failures) -> tuple[Search, Failures]:
        """Fix flexible dates at the stay that the home offers, or else the nearest. Also gives what fails."""
        if not (failed and search.stay and search.stay.flex_days):
            return search, failed
        catalog, row = self._subject.catalog, self._subject.row
        start = int(Candidates(catalog, search, np.array([row])).bookable_starts[0])
        if start == NOT_BOOKABLE:
            start = search.stay.possible_starts(day_number(search.today))[0]
        fixed = replace(search, stay=search.stay.moved(start - search.stay.start))
        return fixed, failed - {FlexibleDates.name, Price.name} | exclusion_names(
            catalog, self._strategy, fixed, row
        )


def _activate(draft: Draft, searches: Sequence[Search]) -> str:
    draft.details["active"] = True
    return "activating it again"


def _sleep_more(draft: Draft, searches: Sequence[Search]) -> str:
    draft.details["capacity"] = party = upper_median(search.guests for search in searches)
    current = draft.home["capacity"]
    return f"listing it as sleeping {party}" if current is None else f"sleeping {party} instead of {current}"


def _add_bedrooms(draft: Draft, searches: Sequence[Search]) -> str:
    draft.details["bedrooms"] = wanted = upper_median(search.options["bedrooms"] for search in searches)
    current, bedrooms = draft.home["bedrooms"], count_noun(wanted, "bedroom")
    return f"listing it with {bedrooms}" if current is None else f"having {bedrooms} instead of {current}"


def _confirm(draft: Draft, searches: Sequence[Search]) -> str:
    draft.details["confirmed_on"] = max(search.today for search in searches)
    return "confirming its availability today"


def _overrule_match(draft: Draft, searches: Sequence[Search]) -> str:
    draft.details["repost_group"] = np.nan
    return "having our staff overrule the match (if it is a different home)"


def _quoted(terms: Iterable[str]) -> str:
    return join_with_and([f"“{term}”" for term in terms])


def _add_tags(draft: Draft, searches: Sequence[Search]) -> str:
    tags = list(draft.home["tags"] or ())
    missing = [tag for tag in searches[0].options["tags"] if fold(tag) not in map(fold, tags)]
    draft.details["tags"] = tags + missing
    return f"tagging it {_quoted(missing)} (if that is true of it)"


def _add_keyword(draft: Draft, searches: Sequence[Search]) -> str:
    name = draft.home["name"] or ""
    tokens = tokenize(" ".join([name, *(draft.home["tags"] or ())]))
    missing = [word for word in dict.fromkeys(tokenize(searches[0].keyword or "")) if word not in tokens]
    draft.details["name"] = " ".join([name, *missing])
    return f"having {_quoted(missing)} in its name"


def _change_type(draft: Draft, searches: Sequence[Search]) -> str:
    draft.details["home_type"] = wanted = searches[0].options["home_type"]
    return f"listing it as “{wanted}” (if it is one)"


def _change_gender_rule(draft: Draft, searches: Sequence[Search]) -> str:
    rules = GENDER_FILTERS[searches[0].options["gender"]].rules
    draft.details["gender"] = rule = "any" if "any" in rules else rules[0] or "any"
    return f"making it {GENDER_FILTERS[rule].words}"


# By the filter or page rule that each is for. A filter that has none is still named as a cause, and the
# report suggests nothing for it: nothing moves a home, or brings back a day that has passed.
REMEDIES: dict[str, Remedy] = {
    "active": _activate,
    **STAY_REMEDIES,
    "guests": _sleep_more,
    "bedrooms": _add_bedrooms,
    "price": meet_price_limit,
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
