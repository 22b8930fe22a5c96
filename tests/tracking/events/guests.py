"""Searches and events as a website would make them."""

from sqlalchemy import text

from rankdesk.core.actors import SYSTEM
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.log import SearchLog
from rankdesk.tracking.events.recording import record_events
from tests.support.stock import query_of


def show(log, query, search_id, first=1, size=3, **details):
    ranking = query.run()
    ids = ranking.home_ids[first - 1 : first - 1 + size]
    log.add(search_id, query, ids, total=ranking.total, latency_ms=1.5, first_position=first, **details)


def log_search(desk, search_id, options=None, **details):
    with SearchLog(desk) as log:
        show(log, query_of(desk, **options or {}), search_id, **details)


def send(desk, event_id, type="click", home_id="a", **details):
    return record_events(desk, SYSTEM, [Event(event_id=event_id, type=type, home_id=home_id, **details)])


def rows(desk, query):
    with desk.engine.begin() as connection:
        result = connection.execute(text(query))
        return [tuple(row) for row in result] if result.returns_rows else None
