"""Searches and events as a website would make them."""

from datetime import timedelta

from sqlalchemy import text

from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.calendars import store_calendars
from rankdesk.search.results import results_of
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.log import SearchLog
from rankdesk.tracking.events.recording import record_events
from tests.strategies.builders import calendar_of
from tests.support.stock import query_of


def show(log, query, search_id, first=1, size=3, **details):
    ranking = query.run()
    results = results_of(ranking, first - 1, ["price", "check_in"])[:size]
    price, stay = "total_price" if query.search.priced_stay else "price", query.search.stay
    details["prices"] = [result[price] for result in results]
    if stay and stay.flex_days:
        details["check_ins"] = [result["check_in"] for result in results]
    ids = [result["home_id"] for result in results]
    log.add(search_id, query, ids, total=ranking.total, latency_ms=1.5, first_position=first, **details)


def set_rates(desk, first, rates):
    """Replace homes' calendars with a list of nightly prices each, from the day `first` on."""
    with desk.write(SYSTEM, "import", "Set rates") as write:
        store_calendars(write, {home_id: rates_from(first, prices) for home_id, prices in rates.items()})


def rates_from(first, prices):
    return calendar_of({"prices": {first + timedelta(days): price for days, price in enumerate(prices)}})


def log_search(desk, search_id, options=None, **details):
    with SearchLog(desk) as log:
        show(log, query_of(desk, **options or {}), search_id, **details)


def send(desk, event_id, type="click", home_id="a", **details):
    return record_events(desk, SYSTEM, [Event(event_id=event_id, type=type, home_id=home_id, **details)])


def rows(desk, query):
    with desk.engine.begin() as connection:
        result = connection.execute(text(query))
        return [tuple(row) for row in result] if result.returns_rows else None
