"""Finds on OpenSearch the other dates, and the filter to drop, for a search with few results."""

from collections.abc import Sequence
from dataclasses import replace

from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.hits import TooManyHitsError
from rankdesk.search.opensearch.ranking import Index, count_results
from strategies.alternatives import (
    FEW_RESULTS,
    MAX_OTHER_DATES,
    Alternatives,
    find_alternatives,
    nearby_stays,
)
from strategies.base.stays import Stay
from strategies.engine import Ranking
from strategies.search import Search

FIRST_STAYS = 2 * MAX_OTHER_DATES


def alternatives_to(index: Index, ranking: Ranking, area: Json | None = None) -> Alternatives | None:
    """Find what the engine's `alternatives_to` does. `area` is a clause that replaces the search's own.

    Dates take two round trips at most: one for the nearest, which usually suffice, and one for all others.
    """
    if ranking.total >= FEW_RESULTS:
        return None
    search, stays = ranking.search, nearby_stays(ranking.search)
    batches = iter([stays[:FIRST_STAYS], stays[FIRST_STAYS:]])
    totals: dict[Stay | None, int] = {}

    def count(searches: Sequence[Search]) -> list[int]:
        if searches[0].stay == search.stay:
            return count_results(index, ranking.strategy, searches, area)
        while searches[-1].stay not in totals:
            batch = next(batches)
            moved = [replace(search, stay=stay) for stay in batch]
            totals.update(zip(batch, count_results(index, ranking.strategy, moved, area), strict=True))
        return [totals[other.stay] for other in searches]

    try:
        return find_alternatives(search, ranking.total, count, stays)
    except TooManyHitsError:  # the search itself is small, and deserves its answer
        return Alternatives([], None)
