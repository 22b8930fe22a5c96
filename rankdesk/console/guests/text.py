"""Describes logged searches and their events in plain words."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from models import SearchRow
from rankdesk.console.widgets.search_summary import describe_query
from rankdesk.search.searches import Query
from strategies.base.markets import Market
from strategies.base.phrases import count_noun

# By event type, the most important first.
EVENT_LABELS = {
    "cancellation": "Cancelled",
    "booking": "Booked",
    "visit_request": "Asked to visit",
    "owner_contact": "Contacted the owner",
    "favorite": "Saved",
    "long_view": "Read at length",
    "click": "Clicked",
}


def describe_logged_search(query: Query) -> str:
    """Describe a search with all its filters, as a phrase that follows "Homes"."""
    description, place = describe_query(query), query.request.place
    if place and place not in description:  # an imported place with no coordinates
        return f"{description}, near {place}"
    return description


def event_labels(types: Iterable[str]) -> list[str]:
    """Return a label for each event type present, such as "Booked" and "Clicked ×2", most important first."""
    counts = Counter(types)
    return [
        f"{label} ×{counts[kind]}" if counts[kind] > 1 else label
        for kind, label in EVENT_LABELS.items()
        if counts[kind]
    ]


def served_strategy_label(row: SearchRow) -> str | None:
    """Name the strategy that served a logged search, such as "summer, version 3"."""
    name, at, number = (row.strategy or "").rpartition("@")
    return f"{name}, version {number}" if at and number.isdecimal() else row.strategy


def exact_time(moment: datetime, market: Market) -> str:
    """Format a moment to the second, in the market's time zone."""
    local = moment.astimezone(ZoneInfo(market.time_zone))
    return f"{local.day} {local:%b %Y, %H:%M:%S %Z}"


def describe_delay(gap: timedelta) -> str:
    """Describe a time difference in its largest whole unit, such as "3 minutes later"."""
    seconds = abs(gap.total_seconds())
    units = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
    unit = next((unit for unit, length in units.items() if seconds >= length), None)
    if unit is None:
        return "at once"
    return f"{count_noun(seconds // units[unit], unit)} {'later' if gap > timedelta() else 'earlier'}"
