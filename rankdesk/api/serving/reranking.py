"""Re-ranks homes that a site has found itself, as a search whose area is those homes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankdesk.api.serving.requests import RerankRequest
from rankdesk.api.serving.searches import arm_names
from rankdesk.search.opensearch.snapshot import IndexedQuery
from rankdesk.search.results import attribution_of, results_of
from rankdesk.search.searches import Query
from strategies.base.arrays import Floats, Ints, Mask
from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.filters import filters_of
from strategies.index.homes import Homes
from strategies.search_areas import SearchArea


@dataclass(frozen=True, eq=False)
class ListedHomes(SearchArea):
    """A search area of given catalog rows, in ascending order, or those of them that are `within` an area."""

    rows: Ints
    within: SearchArea | None

    def rows_near(self, homes: Homes, centre: Point) -> Ints:
        return self.rows

    def contains(self, homes: Homes, rows: Ints, miles: Floats) -> Mask:
        return self.within.contains(homes, rows, miles) if self.within else np.ones(len(rows), bool)

    def reach_miles(self, centre: Point) -> float | None:
        return self.within.reach_miles(centre) if self.within else None

    def describe(self, market: Market) -> str:
        return self.within.describe(market) if self.within else "the homes that were sent"


def rerank_homes(request: RerankRequest, query: Query) -> dict[str, Any]:
    """Re-rank a request's homes.

    Each id comes back once: as a result, or as left out with the filter or page rule that removed it.
    """
    ids, within = list(dict.fromkeys(request.home_ids)), query.search.area if request.has_boundary else None
    if isinstance(query, IndexedQuery):
        listed = replace(query, search=replace(query.search, area=ListedHomes(np.zeros(0, np.int64), within)))
        listed = listed.restricted_to(ids, within)
        ranking = listed.run()
        absent = list(set(ids).difference(ranking.home_ids))
        causes = listed.first_failed_filters(absent) if absent else {}
    else:
        ranking, causes = _rank_in_memory(query, ids, within)
    for drop in ranking.drops:
        dropped = ranking.catalog.homes["id"].take(drop.homes.rows[drop.dropped])
        causes |= dict.fromkeys(dropped.tolist(), drop.rule.kind)
    shown = set(ranking.home_ids)
    return {
        "search_id": query.search.seed,
        "market": query.search.market.name,
        "strategy": query.version.name,
        "version": query.version.number,
        **arm_names(query),
        **attribution_of(query),
        "total": ranking.total,
        "randomized": ranking.is_shuffled,  # for the log, which takes it out
        "results": results_of(ranking, 0, request.fields),
        "left_out": [
            {"home_id": home_id, "because": causes.get(home_id, "unknown")}
            for home_id in ids
            if home_id not in shown
        ],
    }


def _rank_in_memory(
    query: Query, ids: list[str], within: SearchArea | None
) -> tuple[Ranking, dict[str, str]]:
    """Rank these homes from the catalog. Also returns the first filter that each left-out home fails."""
    catalog = query.snapshot.catalog
    rows = catalog.homes.rows_of(ids)
    area = ListedHomes(np.sort(rows[rows >= 0]), within)
    search = replace(query.search, area=area)
    ranking = replace(query, search=search).run()
    causes: dict[str, str] = {}
    failed = Candidates(catalog, search, np.setdiff1d(area.rows, ranking.rows, assume_unique=True))
    for filter_ in filters_of(search):
        failing = catalog.homes["id"].take(failed.rows[~filter_.keeps(failed)])
        causes = dict.fromkeys(failing.tolist(), filter_.name) | causes
    return ranking, causes
