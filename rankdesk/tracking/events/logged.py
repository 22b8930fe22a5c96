"""A row of the search log as a search again."""

from dataclasses import replace

from models import SearchRow
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings
from rankdesk.search.searches import SearchRequest, parse_search, search_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.geo import Point
from strategies.search import Search
from strategies.search_areas import WholeMarket

NOT_REPEATED = ("market", "strategy", "as_of")


def logged_search(row: SearchRow, snapshot: Snapshot, settings: Settings) -> tuple[SearchRequest, Search]:
    """What the guest asked for, and that search at its own time and centre. No place is looked up again."""
    market = snapshot.catalog.markets.get(row.market_id)
    if market is None:
        raise RankdeskError("The market of that search has been removed.")
    known = SearchRequest.model_fields.keys() - NOT_REPEATED
    options = {name: value for name, value in (row.options or {}).items() if name in known}
    request = parse_search(market=market.name, **options)
    centre = None if row.latitude is None or row.longitude is None else Point(row.latitude, row.longitude)
    placed = request
    if request.place:
        spot = {"lat": centre.latitude, "lon": centre.longitude} if centre else {}
        placed = request.model_copy(update={"place": None, **spot})
    search = search_of(placed, snapshot, settings, row.searched_at)
    if row.source == "rerank" and not request.has_edge:
        search = replace(search, area=WholeMarket(market.id))
    return request, replace(search, centre=centre or search.centre)
