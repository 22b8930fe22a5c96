"""Why a home ranks where it does, why it is missing, and why a search found nothing."""

from dataclasses import dataclass

import numpy as np

from strategies.base.phrases import count_noun, format_figure
from strategies.candidates import Candidates
from strategies.engine import Ranking, find_candidates
from strategies.filters import filters_of
from strategies.filters.base import Filter
from strategies.filters.stay import NotPast
from strategies.index.catalog import Catalog
from strategies.rings import ring_names
from strategies.rules.base import BaseRule, Dropping
from strategies.rules.running import Drop
from strategies.scores import relevance_multiplier, score
from strategies.search import Search
from strategies.signals.base import shown_value
from strategies.sorts import SORTS
from strategies.strategy import Strategy
from strategies.values import label_of


@dataclass(frozen=True)
class Part:
    """One signal's contribution to a score, with the evidence for it in words."""

    name: str
    label: str
    points: float
    evidence: str


@dataclass(frozen=True)
class Exclusion:
    """A filter or page rule that removes a home, by its name, with the reason in words."""

    filter: str
    reason: str


@dataclass(frozen=True)
class RingPlace:
    """A home's position within its ring. Ring 0 is the innermost, and `place` 1 is the best of `size`."""

    ring: int
    name: str
    place: int
    size: int
    take: int


@dataclass(frozen=True)
class Shift:
    """What a page rule did to a home's rank."""

    rule: str
    label: str
    before: int
    after: int
    summary: str

    def __str__(self) -> str:
        direction = "up" if self.after < self.before else "down"
        return (
            f"{self.label} moved it {direction} from rank {self.before:,} to {self.after:,}. {self.summary}"
        )


@dataclass(frozen=True)
class Explanation:
    """Why a home has its rank. `parts` add up to `score`.

    A plain sort has neither, and gives `sorted_by` instead: labels with the home's values.
    """

    rank: int | None
    total: int
    miles: float
    excluded_by: list[Exclusion]
    score: float | None
    parts: list[Part]
    sorted_by: list[tuple[str, str]]
    ring: RingPlace | None
    shifts: list[Shift]


def explain(ranking: Ranking, row: int) -> Explanation:
    """Explain the rank of the home at `row`. The ranking must be complete, not cut to a depth."""
    if len(ranking.rows) < ranking.total:
        raise ValueError("an explanation needs the whole order")
    strategy, search = ranking.strategy, ranking.search
    home = Candidates(ranking.catalog, search, np.array([row]))
    rank = int(ranking.ranks_of(home.rows)[0]) or None
    ring = None
    if rank and strategy.onion and ranking.rings is not None:
        number = int(ranking.rings[rank - 1])
        peers = ranking.rings == number
        name = ring_names(strategy.onion.edges(search), search.market)[number]
        ring = RingPlace(
            number, name, int(peers[:rank].sum()), int(peers.sum()), strategy.onion.takes[number]
        )
    sorted_by = []
    if strategy.sort:
        sorted_by = [(label_of(name), shown_value(home, name)) for name in SORTS[strategy.sort].values]
        sorted_by.append(("Distance", search.market.format_distance(home.miles[0])))
    is_in_window = ranking.window is None or row in ranking.window
    return Explanation(
        rank=rank,
        total=ranking.total,
        miles=float(home.miles[0]),
        excluded_by=_failed_filters(home) or _rule_exclusions(ranking.drops, row),
        score=None if strategy.sort else float(score(strategy, home, approximate=not is_in_window)[0]),
        parts=_parts(strategy, home, is_in_window),
        sorted_by=sorted_by,
        ring=ring,
        shifts=_shifts(ranking, row) if rank else [],
    )


def _parts(strategy: Strategy, home: Candidates, is_in_window: bool) -> list[Part]:
    estimate = f"the points are an estimate, since only the first {strategy.window or 0:,} are re-ranked"
    parts = [
        Part(signal.name, signal.label, float(signal.points(home)[0]), signal.evidence(home))
        if is_in_window or not signal.window
        else Part(
            signal.name,
            signal.label,
            float(signal.rough_points(home)[0]),
            f"{signal.evidence(home)}; {estimate}",
        )
        for signal in strategy.signals
    ]
    if (factors := relevance_multiplier(strategy, home)) is not None:
        factor, points = float(factors[0]), sum(part.points for part in parts)
        evidence = (
            f"multiplies the points by {format_figure(factor) if factor >= 0.1 else format(factor, '.2g')}"
        )
        parts.append(Part("keyword", "Keyword relevance", points * (factor - 1), evidence))
    return parts


def _rule_exclusions(drops: tuple[Drop, ...], row: int) -> list[Exclusion]:
    return [
        Exclusion(drop.rule.kind, drop.rule.reason(drop.homes, int(index)))
        for drop in drops
        for index in np.flatnonzero(drop.dropped & (drop.homes.rows == row))
    ]


def _shifts(ranking: Ranking, row: int) -> list[Shift]:
    shifts = []
    for move in ranking.moves:
        before, after = (int((rows == row).argmax()) + 1 for rows in (move.before, move.after))
        if before != after:
            shifts.append(Shift(move.rule.kind, move.rule.label, before, after, move.rule.summary))
    return shifts


def exclusions(catalog: Catalog, strategy: Strategy, search: Search, row: int) -> list[Exclusion]:
    """List every filter that a home fails, and every page rule that would drop it if it passed them."""
    failed = _failed_filters(Candidates(catalog, search, np.array([row])))
    rules = [rule for rule in strategy.rules if isinstance(rule, Dropping)]
    if not rules:
        return failed
    homes = find_candidates(catalog, search)
    if failed:
        homes = Candidates(catalog, search, np.insert(homes.rows, homes.rows.searchsorted(row), row))
    for rule in rules:
        dropped = rule.drops(homes)
        failed += _rule_exclusions((Drop(rule, homes, dropped),), row)
        homes = homes.take(np.flatnonzero(~dropped | (homes.rows == row)))
    return failed


def exclusion_names(catalog: Catalog, strategy: Strategy, search: Search, row: int) -> frozenset[str]:
    """Return the names of a home's `exclusions`."""
    return frozenset(exclusion.filter for exclusion in exclusions(catalog, strategy, search, row))


def _failed_filters(home: Candidates) -> list[Exclusion]:
    failed = [filter_ for filter_ in filters_of(home.search) if not filter_.keeps(home)[0]]
    by_reason = {
        filter_.reason(home): filter_.name for filter_ in failed
    }  # an empty calendar fails at both ends
    return [Exclusion(name, reason) for reason, name in by_reason.items()]


def why_empty(ranking: Ranking) -> Exclusion | None:
    """Return the filter or page rule that removed the last homes, or None if the search has results."""
    catalog, search = ranking.catalog, ranking.search
    if ranking.total:
        return None
    if past := emptied_by_past(search):
        return past
    if ranking.drops:
        return emptied_by_rule(ranking.drops[-1].rule, len(ranking.drops[0].homes))
    homes = Candidates(catalog, search, search.area.rows_near(catalog.homes, search.centre))
    in_area = 0
    for filter_ in filters_of(search):
        passes = filter_.keeps(homes)
        if not passes.any():
            return emptied_by_filter(filter_, homes, len(homes), in_area)
        homes = homes.take(passes.nonzero()[0])
        in_area = in_area or len(homes)
    return None


def emptied_by_past(search: Search) -> Exclusion | None:
    """Explain why a stay in the past has no results, whatever homes there are. None for other searches."""
    if search.stay and search.is_past:
        return Exclusion(NotPast.name, f"{NotPast(search.stay).why_past(search)}.")
    return None


def emptied_by_filter(filter_: Filter, homes: Candidates, remaining: int, in_area: int) -> Exclusion:
    """Explain that a filter removed the last `remaining` of the `in_area` homes in the search area.

    `in_area` is 0 if the area itself is empty.
    """
    if not in_area:
        return Exclusion(filter_.name, f"No home {filter_.none_left(homes)}.")
    # The filters after this one have not run, so `remaining` is not how many homes the others leave.
    among = "the homes left by the other filters"
    if remaining == in_area:
        among = f"{count_noun(in_area, 'home')} in this area"
    return Exclusion(filter_.name, f"Of {among}, none {filter_.none_left(homes)}.")


def emptied_by_rule(rule: BaseRule, found: int) -> Exclusion:
    """Explain that a page rule dropped all of the `found` homes that passed the filters."""
    return Exclusion(
        rule.kind, f"A page rule leaves none of the {count_noun(found, 'home')} found. {rule.summary}"
    )
