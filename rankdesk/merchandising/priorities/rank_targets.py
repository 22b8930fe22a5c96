"""Find the smallest priority that gets a home to a target rank, or explain why none can."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from rankdesk.merchandising.priorities.edits import Edit
from rankdesk.merchandising.priorities.text import describe_dates, describe_priority
from rankdesk.merchandising.priorities.what_if import applies_to, dated_in_force, with_edits
from rankdesk.search.searches import FIRST_DAY
from strategies.base.phrases import count_noun
from strategies.engine import Ranking, rank
from strategies.explain import explain
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import Priority
from strategies.search import Search
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy

SCORES = range(101)
UNDATED = Priority(DEFAULT_PRIORITY)


@dataclass(frozen=True)
class NeededPriority:
    """The priority that a home needs to reach a target rank, with the explanation in `reason`.

    `priority` is the one to save, with its dates, or None if none is enough. `rank` is what saving it gives
    or, if there is none, what the most helpful one gives.
    """

    priority: Priority | None
    rank: int | None
    present_rank: int | None
    reason: str


def priority_weight(strategy: Strategy) -> float:
    return sum(signal.weight for signal in strategy.signals if isinstance(signal, PrioritySignal))


def rank_at(
    catalog: Catalog, strategy: Strategy, search: Search, row: int, score: int, depth: int | None
) -> int:
    """Return a home's rank if `score` were the priority that applied to it; 0 if it is not within `depth`."""
    overruling = Edit(catalog.homes["id"][row], Priority(score, live_from=FIRST_DAY))
    indexes = np.flatnonzero(rank(with_edits(catalog, [overruling]), strategy, search, depth).rows == row)
    return int(indexes[0]) + 1 if len(indexes) else 0


def smallest_priority(
    catalog: Catalog, strategy: Strategy, search: Search, row: int, target: int
) -> int | None:
    """Find by binary search the smallest priority that reaches rank `target`, or None if none does.

    The result is exact without page rules. With them it is enough, but a smaller one may be too.
    """

    def is_enough(score: int) -> bool:
        return rank_at(catalog, strategy, search, row, score, target) > 0

    # With a positive weight, more priority never lowers a rank; with any other, 0 does as well as any.
    scores = SCORES if priority_weight(strategy) > 0 else SCORES[:1]
    return bisect_left(scores, True, key=is_enough) if is_enough(scores[-1]) else None


def priority_needed(current: Ranking, row: int, target: int, dates: Priority = UNDATED) -> NeededPriority:
    """Find the priority that takes a home to rank `target` or better. `current` must be a complete ranking.

    The priority has the dates of `dates`. If that has none, it takes those of the dated priority that applies
    in this search, if there is one, because no base priority would move the home.
    """
    catalog, strategy, search = current.catalog, current.strategy, current.search
    explanation = explain(current, row)
    if explanation.rank is None:
        causes = " ".join(f"{exclusion.reason}." for exclusion in explanation.excluded_by)
        return NeededPriority(
            None, None, None, f"No priority brings back a home that a filter or page rule removed. {causes}"
        )
    if not applies_to(search, dates):
        reason = f"A priority {describe_dates(dates)} does not apply to this search, so it cannot move it."
        return NeededPriority(None, explanation.rank, explanation.rank, reason)
    replaced = None if dates.is_dated else dated_in_force(catalog, search, row)
    priority_helps = priority_weight(strategy) > 0
    if strategy.rules and priority_weight(strategy):  # rank is not monotonic in priority: try every score
        score = next(
            (candidate for candidate in SCORES if rank_at(catalog, strategy, search, row, candidate, target)),
            None,
        )
    else:
        score = smallest_priority(catalog, strategy, search, row, target)
    reached = rank_at(
        catalog, strategy, search, row, (100 if priority_helps else 0) if score is None else score, None
    )
    needed = None if score is None else replace(replaced or dates, score=score)
    if strategy.sort:
        reason = (
            f"This strategy is a plain sort, in which priority plays no part: it stays at rank {reached:,}."
        )
    elif not priority_helps:
        reason = f"This strategy gives no points for priority: the best it can rank is {reached:,}."
    elif needed:
        reason = f"Priority {describe_priority(needed)} puts it at rank {reached:,}."
        if replaced:
            reason += (
                f" That replaces its dated priority of {replaced.score}, which wins over any standing one."
            )
    elif explanation.ring and (first := _first_rank_of_ring(current, explanation.ring.ring)) > target:
        reason = (
            f"Its ring, “{explanation.ring.name}”, gets no place before rank {first:,}, "
            f"because the rings inside it go first. Priority 100 puts it at rank {reached:,}."
        )
    else:
        ahead = count_noun(reached - 1, "home")
        reason = f"Even priority 100 only gets it to rank {reached:,}: {ahead} would still come first."
    return NeededPriority(needed, reached, explanation.rank, reason)


def _first_rank_of_ring(ranking: Ranking, ring: int) -> int:
    return int(np.argmax(ranking.rings == ring)) + 1
