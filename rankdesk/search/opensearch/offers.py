"""The stay that each hit offers: its dates and its nights' prices, as a calendar for the engine to price."""

from collections.abc import Mapping

import numpy as np

from rankdesk.search.opensearch.cluster import Json
from rankdesk.search.opensearch.scripts import script
from rankdesk.search.opensearch.stay_scripts import dates_param
from strategies.base.fields import object_array
from strategies.base.stays import Stay
from strategies.index.calendar import CalendarBatch
from strategies.index.terms import RUN_TYPES, TERMS, RunBatch, Term
from strategies.search import Search

OFFER_FIELD = "offer"


def offer_fields(search: Search) -> Json:
    """Return the part of a request that adds each hit's offer, if the search's prices or dates need it."""
    if not search.stay or not (search.priced_stay or search.stay.flex_days):
        return {}
    offer = script("offer(doc, params.dates)", {"dates": dates_param(search)})
    return {"script_fields": {OFFER_FIELD: {"script": offer}}}


def offered_calendars(offers: Mapping[str, list[int]], stay: Stay) -> list[CalendarBatch]:
    """Turn offers, by home id, into calendars on which only that stay can be booked, at those prices.

    An offer is its first night, then a first night and a price for each run, if the home has nightly prices.
    """
    if not stay.flex_days:
        offers = {home_id: offer for home_id, offer in offers.items() if len(offer) > 1}
    if not offers:
        return []
    starts, none = np.array([offer[0] for offer in offers.values()]), np.zeros(len(offers), np.int64)
    terms = {term: RunBatch.from_bytes(term, b"", none) for term in TERMS}
    terms["price"] = _batch(
        "price", [[*offer[1:], offer[0] + stay.nights, 0] if offer[1:] else [] for offer in offers.values()]
    )
    if stay.flex_days:  # or a hit's own limits would apply, which its real calendar may override
        limits = [[start, stay.nights, start + 1, 0] for start in starts.tolist()]
        terms["min_nights"] = terms["max_nights"] = _batch("min_nights", limits)
    return [CalendarBatch(object_array(offers), starts, starts + stay.nights - 1, b"", none, terms)]


def _batch(term: Term, by_home: list[list[int]]) -> RunBatch:
    """Make a term's runs from a list for each home, which has nights and values in turn."""
    numbers = np.array([number for own in by_home for number in own], np.int64)
    runs = np.empty(len(numbers) // 2, RUN_TYPES[term])
    runs["night"], runs["value"] = numbers[::2], numbers[1::2]
    return RunBatch(runs, np.array([len(own) // 2 for own in by_home]))
