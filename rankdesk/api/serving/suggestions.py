"""Completing places and the names of homes as a guest types."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rankdesk.api.serving.market_choice import likeliest_markets, market_sizes
from rankdesk.api.serving.requests import SuggestRequest
from rankdesk.api.serving.reranking import Listed
from rankdesk.api.serving.searches import guest_query
from rankdesk.core.settings import Settings
from rankdesk.inventory.places import Place, areas_of
from rankdesk.search.results import attribution_of, results_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.arrays import Ints
from strategies.base.budget import before_building
from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.base.taste import Taste
from strategies.engine import Ranking, rank
from strategies.index.catalog import Catalog
from strategies.index.completion import NONE, Completions, Worded, home_names
from strategies.index.text import words

NEAR_MARKETS = 8
OF_MARKETS = 0  # the group of the markets' own names; no market has this id


class Places:
    """Every market, and the areas of one market or of all, that have active homes. The largest come first."""

    def __init__(self, catalog: Catalog, market_id: int | None) -> None:
        homes, self.markets = catalog.homes, catalog.markets
        sizes = market_sizes(catalog)
        found = []
        for market in self.markets.values():
            found.append((OF_MARKETS, _place("market", market.name, market, market.centre, sizes[market.id])))
            for area in areas_of(homes, market).values() if market_id in (None, market.id) else ():
                size = homes["active"].take(area.rows).sum()
                found.append((market.id, _place("area", area.name, market, area.centre, size)))
        found = sorted((one for one in found if one[1]["homes"]), key=lambda one: -one[1]["homes"])
        self._groups = np.array([group for group, _ in found], np.int64)
        self._places = [place for _, place in found]
        self._alone, self._with_market = (
            Completions([Worded.of(map(form.format_map, self._places))], self._groups)
            for form in ("{name}", "{name} {market}")
        )

    @classmethod
    def of(cls, catalog: Catalog, market_id: int | None) -> "Places":
        known: dict[int | None, Places] = catalog.homes.derived("places", ["area", "market", "active"], dict)
        if market_id not in known or known[market_id].markets is not catalog.markets:
            before_building("places")
            known[market_id] = cls(catalog, market_id)
        return known[market_id]

    def completing(self, typed: list[str], markets: Ints, limit: int) -> list[dict[str, Any]]:
        """Markets, then the areas of each of these in turn. A single word must be of the place's own name."""
        groups = np.concatenate([[OF_MARKETS], markets])
        names = self._with_market if len(typed) > 1 else self._alone
        if not len(found := names.find(typed, groups)):
            return []
        order = _turns(groups, self._groups.take(found)).argsort(kind="stable")
        return [self._places[number] for number in found.take(order[:limit]).tolist()]


def _place(kind: str, name: str, market: Market, centre: Point, homes: float) -> dict[str, Any]:
    return {"kind": kind, "name": name, "market": market.name, **centre._asdict(), "homes": int(homes)}


def suggested(
    request: SuggestRequest,
    snapshot: Snapshot,
    settings: Settings,
    taste: Taste | None,
    geocoded: Place | None = None,
) -> dict[str, Any]:
    """Homes are ordered by a search in the first market that has any, and those of later markets follow."""
    catalog, typed, query = snapshot.catalog, words(request.q), None
    if request.market or request.place or request.has_edge:
        query = guest_query(request, snapshot, settings, geocoded=geocoded)
    if not (typed and catalog.markets):
        return {"places": [], "homes": []}
    only = query.search.market.id if query else None
    markets = np.array([only]) if only else likeliest_markets(catalog, request.position, taste)
    places, names = Places.of(catalog, only), home_names(catalog.homes, only)

    homes = []
    for rows in _ever_more(names, typed, markets, request.limit):
        turns = _turns(markets, catalog.homes["market"].take(rows))
        first = catalog.markets[markets[turns.min()]]
        used = query or guest_query(request.model_copy(update={"market": first.name}), snapshot, settings)
        area = Listed(rows, used.search.area if request.has_edge else None)
        search = replace(used.search, area=area, seed=None, taste=taste)
        ranking = rank(catalog, used.version.strategy, search, None if turns.any() else request.limit)
        homes = _homes(ranking, markets, request)
        if len(homes) == request.limit:
            break
    credit = attribution_of(query) if query else {}
    return {"places": places.completing(typed, markets, request.limit), "homes": homes, **credit}


def _ever_more(names: Completions, typed: list[str], markets: Ints, enough: int) -> Iterator[Ints]:
    """The matching rows of ever more markets, whenever they may be enough, and at last all that there are."""
    rows, given = NONE, 0
    for some in (markets[:1], markets[1:NEAR_MARKETS], markets[NEAR_MARKETS:]):
        if len(some) and len(found := names.find(typed, some)):
            rows = np.sort(np.concatenate([rows, found])) if len(rows) else found
            if len(rows) >= enough:
                given = len(rows)
                yield rows
    if len(rows) > given:
        yield rows


def _turns(markets: Ints, some: Ints) -> Ints:
    """Where each of some ids stands in `markets`."""
    turns = np.zeros(markets.max() + 1, np.int64)
    turns[markets] = np.arange(len(markets))
    return turns.take(some)


def _homes(ranking: Ranking, markets: Ints, request: SuggestRequest) -> list[dict[str, Any]]:
    catalog = ranking.catalog
    theirs = catalog.homes["market"].take(ranking.rows)
    best = _turns(markets, theirs).argsort(kind="stable")[: request.limit]
    results = results_of(ranking.take(best), 0, ("name", *request.fields))
    for result, market in zip(results, theirs.take(best).tolist(), strict=True):
        result["market"] = catalog.markets[market].name
    return results
