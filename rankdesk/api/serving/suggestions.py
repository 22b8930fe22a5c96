"""Autocomplete: suggests places and the names of homes as a guest types."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rankdesk.api.serving.market_choice import likeliest_markets, market_sizes
from rankdesk.api.serving.requests import SuggestRequest
from rankdesk.api.serving.reranking import ListedHomes
from rankdesk.api.serving.searches import guest_query
from rankdesk.core.settings import Settings
from rankdesk.inventory.places.lookup import Place, areas_of
from rankdesk.search.results import attribution_of, results_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.arrays import Ints
from strategies.base.budget import report_cache_miss
from strategies.base.geo import Point
from strategies.base.markets import Market
from strategies.base.taste import Taste
from strategies.engine import Ranking, rank
from strategies.index.catalog import Catalog
from strategies.index.completion import NO_MATCHES, PrefixIndex, TokenizedNames, home_name_index
from strategies.index.text import tokenize

NEAR_MARKETS = 8
MARKETS_GROUP = 0  # the group of the markets' own names; no market has this id


class PlaceIndex:
    """A prefix index of places with active homes, the largest first.

    It holds every market, and the areas of one market or of all.
    """

    def __init__(self, catalog: Catalog, market_id: int | None) -> None:
        homes, self.markets = catalog.homes, catalog.markets
        sizes = market_sizes(catalog)
        entries = []
        for market in self.markets.values():
            entries.append(
                (MARKETS_GROUP, _place_result("market", market.name, market, market.centre, sizes[market.id]))
            )
            for area in areas_of(homes, market).values() if market_id in (None, market.id) else ():
                size = homes["active"].take(area.rows).sum()
                entries.append((market.id, _place_result("area", area.name, market, area.centre, size)))
        entries = sorted(
            (entry for entry in entries if entry[1]["homes"]), key=lambda entry: -entry[1]["homes"]
        )
        self._groups = np.array([group for group, _ in entries], np.int64)
        self._places = [place for _, place in entries]
        self._by_name, self._by_name_and_market = (
            PrefixIndex([TokenizedNames.of(map(template.format_map, self._places))], self._groups)
            for template in ("{name}", "{name} {market}")
        )

    @classmethod
    def of(cls, catalog: Catalog, market_id: int | None) -> "PlaceIndex":
        """Return the cached index with one market's areas, or with all areas for None."""
        cache: dict[int | None, PlaceIndex] = catalog.homes.derived(
            "places", ["area", "market", "active"], dict
        )
        if market_id not in cache or cache[market_id].markets is not catalog.markets:
            report_cache_miss("places")
            cache[market_id] = cls(catalog, market_id)
        return cache[market_id]

    def complete(self, typed: list[str], markets: Ints, limit: int) -> list[dict[str, Any]]:
        """List the places that complete the typed words: markets, then the areas of each of `markets`.

        A single word must match the place's own name, not its market's.
        """
        groups = np.concatenate([[MARKETS_GROUP], markets])
        names = self._by_name_and_market if len(typed) > 1 else self._by_name
        if not len(found := names.find(typed, groups)):
            return []
        order = _positions_in(groups, self._groups.take(found)).argsort(kind="stable")
        return [self._places[number] for number in found.take(order[:limit]).tolist()]


def _place_result(kind: str, name: str, market: Market, centre: Point, homes: float) -> dict[str, Any]:
    return {"kind": kind, "name": name, "market": market.name, **centre._asdict(), "homes": int(homes)}


def autocomplete(
    request: SuggestRequest,
    snapshot: Snapshot,
    settings: Settings,
    taste: Taste | None,
    geocoded: Place | None = None,
) -> dict[str, Any]:
    """Suggest places and homes for what a guest has typed.

    Homes are ordered by a search in the first market that has any, and those of later markets follow.
    """
    catalog, typed, query = snapshot.catalog, tokenize(request.q), None
    if request.market or request.place or request.has_boundary:
        query = guest_query(request, snapshot, settings, geocoded=geocoded)
    if not (typed and catalog.markets):
        return {"places": [], "homes": []}
    only_market = query.search.market.id if query else None
    markets = np.array([only_market]) if only_market else likeliest_markets(catalog, request.position, taste)
    places, names = PlaceIndex.of(catalog, only_market), home_name_index(catalog.homes, only_market)

    homes = []
    for rows in _widening_matches(names, typed, markets, request.limit):
        positions = _positions_in(markets, catalog.homes["market"].take(rows))
        first = catalog.markets[markets[positions.min()]]
        base_query = query or guest_query(
            request.model_copy(update={"market": first.name}), snapshot, settings
        )
        area = ListedHomes(rows, base_query.search.area if request.has_boundary else None)
        search = replace(base_query.search, area=area, seed=None, taste=taste)
        ranking = rank(
            catalog, base_query.version.strategy, search, None if positions.any() else request.limit
        )
        homes = _home_results(ranking, markets, request)
        if len(homes) == request.limit:
            break
    credit = attribution_of(query) if query else {}
    return {"places": places.complete(typed, markets, request.limit), "homes": homes, **credit}


def _widening_matches(names: PrefixIndex, typed: list[str], markets: Ints, enough: int) -> Iterator[Ints]:
    """Yield the matching rows of more and more markets, whenever they may be enough, and at last all."""
    rows, yielded = NO_MATCHES, 0
    for batch in (markets[:1], markets[1:NEAR_MARKETS], markets[NEAR_MARKETS:]):
        if len(batch) and len(found := names.find(typed, batch)):
            rows = np.sort(np.concatenate([rows, found])) if len(rows) else found
            if len(rows) >= enough:
                yielded = len(rows)
                yield rows
    if len(rows) > yielded:
        yield rows


def _positions_in(markets: Ints, ids: Ints) -> Ints:
    """Return the position in `markets` of each of some market ids."""
    positions = np.zeros(markets.max() + 1, np.int64)
    positions[markets] = np.arange(len(markets))
    return positions.take(ids)


def _home_results(ranking: Ranking, markets: Ints, request: SuggestRequest) -> list[dict[str, Any]]:
    """List the best homes of a ranking, market by market in the order of `markets`."""
    catalog = ranking.catalog
    market_ids = catalog.homes["market"].take(ranking.rows)
    best = _positions_in(markets, market_ids).argsort(kind="stable")[: request.limit]
    results = results_of(ranking.take(best), 0, ("name", *request.fields))
    for result, market in zip(results, market_ids.take(best).tolist(), strict=True):
        result["market"] = catalog.markets[market].name
    return results
