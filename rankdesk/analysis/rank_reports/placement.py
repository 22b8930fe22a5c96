"""Find what holds a home back most in a ranking, and in particular whether that is a decision by staff."""

from collections import Counter
from collections.abc import Sequence
from enum import Enum

import numpy as np

from rankdesk.analysis.rank_reports.topics import Topic, topics_of
from rankdesk.merchandising.priorities.rank_targets import priority_weight
from strategies.base.arrays import QUANTUM, Floats, day_number
from strategies.candidates import Candidates
from strategies.engine import Ranking, rank
from strategies.features.similar import MIN_SIMILAR_HOMES
from strategies.index.catalog import Catalog
from strategies.index.homes import DEFAULT_PRIORITY
from strategies.index.priorities import UNBOUNDED_DAY
from strategies.scores import relevance_multiplier
from strategies.search import Search
from strategies.signals.priority import PrioritySignal
from strategies.strategy import Strategy

STAFF_PLACEMENT = "Placement by our staff"


class StaffDecision(Enum):
    """A main cause that anyone may be told: it has no number, no reason, and names no other home."""

    LOWERED = "our staff have placed this home lower"
    OTHERS_RAISED = "our staff have placed other homes higher"


def earned_topics(strategy: Strategy) -> list[Topic]:
    """Return the topics for which a home earns points itself: all but the priority that staff set."""
    return topics_of(signal for signal in strategy.signals if not isinstance(signal, PrioritySignal))


def has_priority_signal(strategy: Strategy) -> bool:
    """Return whether the strategy lists the priority signal, even with a weight of 0."""
    return any(isinstance(signal, PrioritySignal) for signal in strategy.signals)


def main_obstacle(ranking: Ranking, row: int) -> StaffDecision | Topic | None:
    """Return the cause whose removal would take a home past the most homes of its ring in a full ranking.

    Staff decisions are removed by giving every home the standard priority, and a topic by giving the home
    the median points of the best homes ahead. None if the home is missing, first, or in a plain sort.
    """
    rank_index = int(ranking.ranks_of(np.array([row]))[0]) - 1
    if rank_index < 1 or ranking.scores is None:
        return None
    rivals = ranking.rows.argsort()
    if ranking.rings is not None:
        rivals = rivals[ranking.rings[rivals] == ranking.rings[rank_index]]
    homes = Candidates(ranking.catalog, ranking.search, ranking.rows[rivals])
    scores, strategy = ranking.scores[rivals], ranking.strategy
    index = int(homes.rows.searchsorted(row))
    factors = relevance_multiplier(strategy, homes)
    factors = np.ones(len(homes)) if factors is None else factors
    adjustments = (homes.priorities() - DEFAULT_PRIORITY) * priority_weight(strategy) * factors
    unadjusted = scores - adjustments

    def ahead(points: Floats) -> int:
        return int(np.count_nonzero(points > points[index] + QUANTUM))

    if not (homes_ahead := ahead(scores)):
        return None
    passed: list[tuple[int, Topic]] = []
    if leader_count := min(ahead(unadjusted), ranking.search.market.page_size):
        leaders = homes.take(np.sort((-unadjusted).argsort(kind="stable")[:leader_count]))
        home = homes.take(np.array([index]))
        for topic in earned_topics(strategy):
            gap = max(float(np.median(topic.points(leaders)) - topic.points(home)[0]), 0) * factors[index]
            passed.append((homes_ahead - ahead(scores + gap * (homes.rows == row)), topic))
    by_staff = homes_ahead - ahead(unadjusted)
    by_topic, best_topic = max(passed, key=lambda pair: pair[0], default=(0, None))
    if by_staff >= by_topic:
        if adjustments[index] < 0:
            return StaffDecision.LOWERED
        if by_staff >= MIN_SIMILAR_HOMES:  # or an owner could tell which of a few neighbours was raised
            return StaffDecision.OTHERS_RAISED
    return best_topic if by_topic > max(by_staff, 0) else None


def prevailing_staff_decision(
    catalog: Catalog, strategy: Strategy, searches: Sequence[Search], row: int
) -> StaffDecision | None:
    """Return the commonest staff decision, if staff decisions are the main obstacle in most searches."""
    is_any_set = (
        len(catalog.dated_priorities.home_ids) or (catalog.homes["priority"] != DEFAULT_PRIORITY).any()
    )
    if not (is_any_set and priority_weight(strategy)):
        return None
    obstacles = (main_obstacle(rank(catalog, strategy, search), row) for search in searches)
    decisions = Counter(obstacle for obstacle in obstacles if isinstance(obstacle, StaffDecision))
    return decisions.most_common(1)[0][0] if 2 * decisions.total() > len(searches) else None


def count_adjusted_homes(homes: Candidates) -> int:
    """Count the homes whose priority is not the default, today or for any stay to come."""
    catalog, today = homes.catalog, day_number(homes.search.today)
    dated = catalog.dated_priorities.table
    is_for_stays = (dated["stay_from"] != -UNBOUNDED_DAY) | (dated["stay_until"] != UNBOUNDED_DAY)
    is_live = (dated["live_from"] <= today) & (today <= np.minimum(dated["live_until"], dated["stay_until"]))
    for_stays = catalog.dated_rows[is_for_stays & is_live & (dated["score"] != DEFAULT_PRIORITY)]
    return int(((homes.priorities() != DEFAULT_PRIORITY) | np.isin(homes.rows, for_stays)).sum())
