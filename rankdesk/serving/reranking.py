"""Ordering homes that a site has found itself. It is a search whose area is those homes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rankdesk.events.log import new_search_id
from rankdesk.results import results_of
from rankdesk.searches import Query
from rankdesk.serving.requests import RerankRequest
from rankdesk.serving.searches import arm_names
from strategies.arrays import Floats, Ints, Mask
from strategies.candidates import Candidates
from strategies.filters import filters_of
from strategies.geo import Point
from strategies.homes import Homes
from strategies.markets import Market
from strategies.search_areas import SearchArea


@dataclass(frozen=True, eq=False)
class Listed(SearchArea):
    """Some ascending rows, or those of them that are `within` an area."""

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


def reranked(request: RerankRequest, query: Query) -> dict[str, Any]:
    """Each id comes back once: as a result, or as left out with the filter or page rule that removed it."""
    catalog, ids = query.snapshot.catalog, list(dict.fromkeys(request.home_ids))
    rows = catalog.homes.rows_of(ids)
    area = Listed(np.sort(rows[rows >= 0]), query.search.area if request.has_edge else None)
    search = replace(query.search, area=area)
    ranking = replace(query, search=search).run()

    causes = {-1: "unknown"}
    failed = Candidates(catalog, search, np.setdiff1d(area.rows, ranking.rows, assume_unique=True))
    for one in filters_of(search):
        causes = dict.fromkeys(failed.rows[~one.keeps(failed)].tolist(), one.name) | causes
    for drop in ranking.drops:
        causes |= dict.fromkeys(drop.homes.rows[drop.dropped].tolist(), drop.rule.kind)
    return {
        "search_id": new_search_id(),
        "market": search.market.name,
        "strategy": query.version.name,
        "version": query.version.number,
        **arm_names(query),
        "total": ranking.total,
        "results": results_of(ranking, 0, request.fields),
        "left_out": [
            {"home_id": home_id, "because": causes[row]}
            for home_id, row in zip(ids, rows.tolist(), strict=True)
            if row in causes
        ],
    }
