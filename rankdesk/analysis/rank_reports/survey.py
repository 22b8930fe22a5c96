"""Survey one home over its market's typical searches: its ranks, and what removes it from the others."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from rankdesk.analysis.rank_reports.causes import (
    CALENDAR_FILTERS,
    HIDING_RULES,
    OTHER_CAUSE,
    Failures,
    calendar_closure,
    describe_causes,
    main_causes,
    sort_causes,
)
from rankdesk.analysis.rank_reports.figures import (
    Ranks,
    RankStats,
    evenly_spaced,
    ranks_over,
    searches_by_rank,
)
from rankdesk.analysis.rank_reports.placement import StaffDecision, prevailing_staff_decision
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.store.desk import Desk
from rankdesk.tracking.query_sets import QuerySet, query_set_of
from strategies.base.arrays import Ints
from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.explain import exclusion_names
from strategies.features.similar import similar_homes

MIN_DATED_SEARCHES = 20  # with fewer, missing them all says little about a home's calendar
DECISION_SAMPLE_SIZE = 9  # searches in which a staff decision is looked for; odd, so that there is a majority


@dataclass(frozen=True)
class PlaceRanks:
    """A home's rank statistics in the searches of one place."""

    name: str
    centre: Point
    figures: RankStats


@dataclass(frozen=True, eq=False)
class Survey:
    """One home's results over a query set.

    `ranks` has its rank in each search, and `similar_ranks` those of the `similar` homes. `failures` has what
    removes it from each search, and `cause_phrases` each cause in words. `closure` is the filter that keeps
    it out of every stay, if it has no night to offer. `decision` is set if one by staff is the main cause of
    its ranks.
    """

    market: Market
    query_set: QuerySet
    ranks: Ranks
    similar: Ints
    similar_ranks: Ranks
    failures: list[Failures]
    cause_phrases: Mapping[str, str]
    closure: str | None
    decision: StaffDecision | None

    @property
    def figures(self) -> RankStats:
        return RankStats.from_ranks(self.ranks, self.market.page_size)

    @property
    def all_failures(self) -> Failures:
        """Every filter and page rule that removes it from any search."""
        return frozenset().union(*self.failures)

    @property
    def dated_failures(self) -> list[Failures]:
        """The failures in the searches that have dates."""
        return [
            failed
            for search, failed in zip(self.query_set.searches, self.failures, strict=True)
            if search.stay
        ]

    @property
    def is_unbookable(self) -> bool:
        """Whether its calendar keeps it out of every search with dates."""
        dated = self.dated_failures
        is_always_out = all(failed & CALENDAR_FILTERS for failed in dated)
        return is_always_out and (self.closure is not None or len(dated) >= MIN_DATED_SEARCHES)

    @property
    def causes(self) -> list[str]:
        """The main cause of its being missed, in words, or the several that only matter together.

        For a home that nobody can book, winning back a few searches without dates is beside the point.
        """
        if self.is_unbookable:
            return self._in_words(main_causes(self.dated_failures) or filter(None, [self.closure]))
        return self._in_words(main_causes(self.failures))

    @property
    def missed_by_cause(self) -> list[tuple[str, int]]:
        """Each cause and how many searches it removes the home from: the main ones, then the commonest."""
        counts = Counter(cause for failed in self.failures for cause in self._in_words(failed))
        main = [cause for cause in self.causes if cause in counts]
        others = [(cause, number) for cause, number in counts.most_common() if cause not in main]
        return [(cause, counts[cause]) for cause in main] + others

    @property
    def hidden_failures(self) -> list[Failures]:
        """The failures in the searches that it fits, and that a page rule takes it out of."""
        return [failed for failed in self.failures if failed and failed <= HIDING_RULES]

    @property
    def hidden_by(self) -> list[str]:
        """The causes, if page rules take the home out of most of the searches that it fits."""
        return (
            self._in_words(main_causes(self.hidden_failures))
            if len(self.hidden_failures) > self.figures.found
            else []
        )

    def _in_words(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self.cause_phrases.get(name, OTHER_CAUSE) for name in sort_causes(names)))

    @property
    def places(self) -> list[PlaceRanks]:
        """Each place searched, from where it ranks best to where it is never found."""
        names = np.array(self.query_set.places, object)
        centres = {name: self.query_set.centres[name] for name in names}
        places = [
            PlaceRanks(name, centre, RankStats.from_ranks(self.ranks[names == name], self.market.page_size))
            for name, centre in centres.items()
        ]
        return sorted(places, key=lambda place: place.figures.median or np.inf)

    @property
    def against_similar(self) -> tuple[int, int]:
        """How many similar homes it mostly ranks ahead of, and how many share any search with it."""
        shared = (self.similar_ranks > 0) & (self.ranks > 0)[:, None]
        wins = (shared & (self.ranks[:, None] < self.similar_ranks)).sum(axis=0)
        return int((2 * wins > shared.sum(axis=0)).sum()), int(shared.any(axis=0).sum())


def survey_home(desk: Desk, subject: Subject) -> Survey:
    """Rank a home and its similar homes in the market's typical searches, under the live strategy."""
    catalog, row, strategy = subject.catalog, subject.row, subject.live.strategy
    query_set = query_set_of(desk, subject.snapshot, subject.market, subject.now)
    failed = [exclusion_names(catalog, strategy, search, row) for search in query_set.searches]
    shown = [index for index, search_failures in enumerate(failed) if not search_failures]
    similar = similar_rows(subject)
    ranks = np.zeros((len(query_set), 1 + len(similar)), np.uint32)
    ranks[shown] = ranks_over(
        catalog, strategy, [query_set.searches[index] for index in shown], np.append(row, similar)
    )
    sample = evenly_spaced(searches_by_rank(query_set.searches, ranks[:, 0]), DECISION_SAMPLE_SIZE)
    return Survey(
        subject.market,
        query_set,
        ranks[:, 0],
        similar,
        ranks[:, 1:],
        failed,
        describe_causes(subject),
        calendar_closure(subject),
        prevailing_staff_decision(catalog, strategy, sample, row),
    )


def similar_rows(subject: Subject) -> Ints:
    """Return the catalog rows of the homes similar to the subject, ascending."""
    [rows] = similar_homes(subject.catalog, subject.market, np.array([subject.row]))
    return np.sort(rows[rows >= 0])
