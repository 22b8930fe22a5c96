"""Levers: changes to a home that could improve its rank, each measured by ranking again with it made."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from statistics import median_low
from typing import Any

import numpy as np

from rankdesk.analysis.rank_reports.causes import Failures, sort_causes
from rankdesk.analysis.rank_reports.drafts import Change
from rankdesk.analysis.rank_reports.figures import (
    Ranks,
    RankStats,
    evenly_spaced,
    ranks_over,
    searches_by_rank,
)
from rankdesk.analysis.rank_reports.price_remedies import price_cut
from rankdesk.analysis.rank_reports.remedies import Remedies
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.merchandising.priorities.edits import Edit
from rankdesk.merchandising.priorities.rank_targets import priority_weight
from rankdesk.merchandising.priorities.what_if import with_edits
from rankdesk.tracking.query_sets import WEEKS_AHEAD
from strategies.base.stays import Stay
from strategies.candidates import Candidates
from strategies.explain import exclusion_names
from strategies.filters import FILTER_OF_OPTION
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority
from strategies.search import Search
from strategies.search_areas import WholeMarket
from strategies.strategy import Strategy
from strategies.values import columns_behind, values_of

MAX_TRIED = 25  # odd, so that the search with the median rank is among them
PRIORITY_STEP = 10
MIN_COMBINED_GAIN = 2  # several changes must bring back this many times as many searches as fewer do


@dataclass(frozen=True)
class Lever:
    """A change, with the median rank and the number of searches that show the home, before and after.

    One that `opens_dates` lets guests book the home again, which searches without dates cannot measure.
    """

    change: str
    rank_before: int | None
    rank_after: int | None
    found_before: int
    found_after: int
    opens_dates: bool = False

    @property
    def improves_rank(self) -> bool:
        return bool(self.rank_before and self.rank_after and self.rank_after < self.rank_before)

    @property
    def helps(self) -> bool:
        return self.improves_rank or self.opens_dates or self.found_after > self.found_before


def levers_for(
    subject: Subject, strategy: Strategy, searches: Sequence[Search], ranks: Ranks, failed: Sequence[Failures]
) -> list[Lever]:
    """Return the levers, most helpful first, given the home's rank and failed filters in each search.

    Ranks are compared on searches that show the home today: all of them, or 25 spread from its best rank to
    its worst. A home that none shows is ranked in those that the change opens.
    """
    trial = _Trial(subject, strategy, searches, ranks, failed)
    remedied = list(trial.remedies())
    levers = [lever for _, lever in remedied]
    if trial.shown:
        offered = {name for change, _ in remedied if len(change.passes) == 1 for name in change.details}
        levers += [
            trial.measure(change)
            for change in _improvements(subject, trial.shown)
            if offered.isdisjoint(change.details) and not trial.columns_read.isdisjoint(change.details)
        ]
        if subject.is_staff_view and priority_weight(strategy):
            levers += trial.priorities()
    return sorted(levers, key=_gain, reverse=True)


def reopening_levers(subject: Subject) -> list[Lever]:
    """Return the levers that would let guests book the coming weeks at a home with no night to offer."""
    market, today = subject.market, subject.today
    nights = max(7 * WEEKS_AHEAD, subject.catalog.homes.record(subject.row)["min_nights"] or 0)
    stay = Stay(today, today + timedelta(nights))
    search = Search(market, market.centre, WholeMarket(market.id), subject.now, stay=stay)
    strategy = subject.live.strategy
    failed = exclusion_names(subject.catalog, strategy, search, subject.row)
    trial = _Trial(subject, strategy, [search], np.zeros(1, np.uint32), [failed])
    return [Lever(lever.change, None, None, 0, 0, opens_dates=True) for _, lever in trial.remedies()]


class _Trial:
    """Counterfactual ranking of one home over some searches."""

    def __init__(
        self,
        subject: Subject,
        strategy: Strategy,
        searches: Sequence[Search],
        ranks: Ranks,
        failed: Sequence[Failures],
    ) -> None:
        self.subject, self.strategy, self.searches, self.failed = subject, strategy, searches, failed
        self.before = RankStats.from_ranks(ranks, subject.market.page_size)
        self.shown = searches_by_rank(searches, ranks)
        self.columns_read = _columns_read(strategy, subject.catalog)

    def remedies(self) -> Iterator[tuple[Change, Lever]]:
        """Yield each change that brings the home back alone, and combinations that do far more."""
        remedies = Remedies(self.subject, self.strategy, self.searches, self.failed)
        counts = Counter(failed for failed in self.failed if failed and remedies.can_pass(failed))

        def reach(names: Failures) -> int:
            return sum(number for failed, number in counts.items() if failed <= names)

        best_gain = 0
        for size in sorted(set(map(len, counts))):
            sets = sorted((names for names in counts if len(names) == size), key=sort_causes)
            needed = max(MIN_COMBINED_GAIN * best_gain, 1)
            for names in sets if size == 1 else [max(sets, key=reach)]:
                if reach(names) >= needed:
                    change = remedies.change_for(names)
                    lever = self.measure(change)
                    if (gain := lever.found_after - lever.found_before) >= needed:
                        best_gain = max(best_gain, gain)
                        yield change, lever

    def measure(self, change: Change) -> Lever:
        """Measure a change by filtering and ranking again on a copy of the catalog."""
        catalog, row = change.apply_to(self.subject), self.subject.row

        def is_shown(search: Search) -> bool:
            return not exclusion_names(catalog, self.strategy, search, row)

        missing = zip(self.searches, self.failed, strict=True)
        opened = [
            search for search, failed in missing if failed and failed <= change.passes and is_shown(search)
        ]
        # A change can also fail a filter that the home passed, as a new price may leave a guest's range.
        at_risk = {
            name
            for name, filter_class in FILTER_OF_OPTION.items()
            if change.details.keys() & filter_class.reads
        }
        still_shown = [
            search for search in self.shown if at_risk.isdisjoint(search.options) or is_shown(search)
        ]
        after = self.before.median
        if not self.shown or not self.columns_read.isdisjoint(change.details):
            after = self._median_rank(catalog, self.shown or opened)
        return Lever(
            change.description, self.before.median, after, self.before.found, len(still_shown) + len(opened)
        )

    def priorities(self) -> Iterator[Lever]:
        """Yield levers for a higher priority than its median one, and for the default if it has less."""
        subject, rows = self.subject, np.array([self.subject.row])
        tried = evenly_spaced(self.shown, MAX_TRIED)
        current = median_low(
            int(Candidates(subject.catalog, search, rows).priorities()[0]) for search in tried
        )
        for score in sorted({min(current + PRIORITY_STEP, 100), max(current, DEFAULT_PRIORITY)} - {current}):
            catalog = with_edits(
                subject.catalog, [Edit(subject.id, Priority(score, live_from=tried[0].today))]
            )
            text, found = f"A priority of {score} instead of {current} (staff only)", self.before.found
            yield Lever(text, self.before.median, self._median_rank(catalog, self.shown), found, found)

    def _median_rank(self, catalog: Catalog, searches: list[Search]) -> int | None:
        ranks = ranks_over(
            catalog, self.strategy, evenly_spaced(searches, MAX_TRIED), np.array([self.subject.row])
        )
        return RankStats.from_ranks(ranks[:, 0], self.subject.market.page_size).median


def _gain(lever: Lever) -> float:
    """Return the ratio by which a lever improves how often the home is shown, times that for its rank."""
    return (
        lever.found_after / max(lever.found_before, 0.5) * (lever.rank_before or 1) / (lever.rank_after or 1)
    )


def _columns_read(strategy: Strategy, catalog: Catalog) -> set[str]:
    read = {column for name in strategy.reads for column in columns_behind(name)}
    return read.union(*(signal.model_columns(catalog) for signal in strategy.signals))


def _improvements(subject: Subject, searches: Sequence[Search]) -> Iterator[Change]:
    """Yield changes to a home's details that may earn it more points in these searches."""
    home = subject.catalog.homes.record(subject.row)
    # Where the data has no ratings, the only rated home would leap to the top, which none really can.
    good = values_of(subject.catalog, "good_reviews", subject.market.currency)
    if not np.isnan(good[subject.catalog.homes.rows_in_market(subject.market.id)]).all():
        yield Change("Ten more five-star reviews", _with_five_stars(home, 10))
    if (capacity := home["capacity"]) and not subject.market.is_monthly:  # a tenancy takes no extra beds
        yield Change(f"Sleeping {capacity + 2} instead of {capacity}", {"capacity": capacity + 2})
    if cut := price_cut(subject, searches):
        yield cut
    if home["reply_hours"] is None or home["reply_hours"] > 1:
        yield Change("Answering guests within an hour", {"reply_hours": 1})
    yield Change("Ten more photos", {"photo_count": (home["photo_count"] or 0) + 10})
    if home["confirmed_on"] != subject.today:
        yield Change("Confirming its availability today", {"confirmed_on": subject.today})


def _with_five_stars(home: dict[str, Any], more: int) -> dict[str, Any]:
    """Return the home's review fields after `more` further five-star reviews."""
    reviews, rating, five_stars = home["reviews"] or 0, home["rating"], home["five_star_reviews"]
    rated = reviews if rating else 0
    details = {"reviews": reviews + more, "rating": ((rating or 0) * rated + 5 * more) / (rated + more)}
    if five_stars is not None or rated < reviews:
        details["five_star_reviews"] = (five_stars or 0) + more
    return details
