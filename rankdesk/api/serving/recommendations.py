"""Homes to show a guest who has not searched: on the front page, for an area or a tag, or beside a home."""

from dataclasses import replace
from typing import Any

import numpy as np

from rankdesk.api.serving.market_choice import likeliest_markets
from rankdesk.api.serving.requests import RecommendationRequest
from rankdesk.api.serving.reranking import ListedHomes
from rankdesk.api.serving.searches import guest_query
from rankdesk.api.serving.strategy_choice import public_registry
from rankdesk.core.errors import FieldError, blame_field
from rankdesk.core.settings import Settings
from rankdesk.inventory.places.lookup import Place, find_area
from rankdesk.search.results import attribution_of, results_of
from rankdesk.search.searches import Query
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.taste import Taste, taste_led_by
from strategies.builtin import RECOMMENDED


def recommend_homes(
    request: RecommendationRequest,
    snapshot: Snapshot,
    settings: Settings,
    taste: Taste | None,
    geocoded: Place | None = None,
) -> tuple[Query, dict[str, Any]]:
    """Recommend homes, and return the query for the log together with the answer.

    With no taste and no home to go by, the live strategy ranks them. Otherwise the built-in `recommended`
    does, under the live strategy's page rules.
    """
    query = _located_query(request, snapshot, settings, taste, geocoded)
    search, version = replace(query.search, taste=taste), query.version
    if request.home_id:
        search = replace(
            search, taste=taste_led_by(request.home_id, taste), area=_area_without(query, request.home_id)
        )
    if search.taste and not (request.strategy or request.sort):
        version = public_registry(snapshot.registry, search.now).find(RECOMMENDED)
        strategy = version.strategy.model_copy(update={"rules": query.live.strategy.rules})
        version = replace(version, strategy=strategy)
    query = replace(query, search=search, version=version)
    ranking = query.run(request.limit)
    return query, {
        "search_id": search.seed,
        "market": search.market.name,
        "strategy": version.name,
        "version": version.number,
        **({"personal": bool(taste) and version.strategy.is_personal} if request.member_id else {}),
        "randomized": ranking.is_shuffled,  # for the log, which takes it out with the next
        "own_prices": ranking.catalog.homes["price"].take(ranking.rows),
        "total": ranking.total,
        "results": results_of(ranking, 0, request.fields),
        **attribution_of(query),
    }


def _located_query(
    request: RecommendationRequest,
    snapshot: Snapshot,
    settings: Settings,
    taste: Taste | None,
    geocoded: Place | None,
) -> Query:
    """Build the query for where the request says, else around its home, else in the likeliest market."""
    catalog, area, where = snapshot.catalog, None, dict[str, Any]()
    with blame_field("home_id"):
        row = snapshot.row_of(request.home_id) if request.home_id else None
    if request.area:
        with blame_field("market"):
            markets = [snapshot.market(request.market)] if request.market else snapshot.markets
        with blame_field("area"):
            found = find_area(snapshot, request.area, markets)
        if not found:
            raise FieldError("area", f"“{request.area}” is not an area of {request.market or 'any market'}.")
        area, where = found[0], {"market": found[1].name}
    elif not request.has_place and row is not None:
        latitude, longitude = (float(catalog.homes[name][row]) for name in ("latitude", "longitude"))
        where = {"market": catalog.market_of(row).name, "lat": latitude, "lon": longitude}
    elif not request.has_place and catalog.markets:
        where = {"market": catalog.markets[likeliest_markets(catalog, None, taste)[0]].name}
    # Dropping the visitor keeps it out of experiments, whose figures are of searches only.
    query = guest_query(
        request.model_copy(update=where | {"visitor_id": None}), snapshot, settings, geocoded=geocoded
    )
    if area:
        return replace(
            query, search=replace(query.search, centre=area.centre, area=ListedHomes(area.rows, None))
        )
    return query


def _area_without(query: Query, home_id: str) -> ListedHomes:
    """Return the search's area without one home and its re-posts."""
    homes, search, row = query.snapshot.catalog.homes, query.search, query.snapshot.row_of(home_id)
    rows = search.area.rows_near(homes, search.centre)
    is_copy = homes["repost_group"].take(rows) == homes["repost_group"][row]
    return ListedHomes(np.compress((rows != row) & ~is_copy, rows), search.area)
