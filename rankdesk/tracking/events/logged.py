"""Rebuild a search from its row in the search log."""

from dataclasses import replace

from models import SearchRow
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.search.searches import SearchRequest, build_search, parse_search
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.geo import Point
from strategies.search import Search
from strategies.search_areas import WholeMarket

IGNORED_OPTIONS = ("market", "strategy", "as_of")


def logged_search(row: SearchRow, snapshot: Snapshot, settings: Settings) -> tuple[SearchRequest, Search]:
    """Return a logged search's request, and the search at its own time and centre, without geocoding."""
    market = snapshot.catalog.markets.get(row.market_id)
    if market is None:
        raise RankdeskError("The market of that search has been removed.")
    known = SearchRequest.model_fields.keys() - IGNORED_OPTIONS
    options = {name: value for name, value in (row.options or {}).items() if name in known}
    request = parse_search(market=market.name, **options)
    centre = None if row.latitude is None or row.longitude is None else Point(row.latitude, row.longitude)
    located = request
    if request.place:
        coordinates = {"lat": centre.latitude, "lon": centre.longitude} if centre else {}
        located = request.model_copy(update={"place": None, **coordinates})
    search = build_search(located, snapshot, settings, row.searched_at)
    if row.source == "rerank" and not request.has_boundary:
        search = replace(search, area=WholeMarket(market.id))
    return request, replace(search, centre=centre or search.centre)
