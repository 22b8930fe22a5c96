"""Small catalogs and searches from plain dicts, in the shapes that `reference.py` describes."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
from geopy.distance import great_circle

from rankdesk.store.packed_calendars import pack_calendar
from strategies.base.arrays import day_number
from strategies.base.fields import FIELDS
from strategies.base.geo import Bounds, Point
from strategies.base.markets import Market
from strategies.base.stays import Stay
from strategies.builtin import BUILT_IN
from strategies.engine import rank
from strategies.filters import OPTIONS
from strategies.filters.options import given_options
from strategies.index.calendar import NO_CALENDAR, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.index.homes import COMPUTED_COLUMNS, columns_of
from strategies.index.priorities import Priority
from strategies.index.terms import PRICE_STEPS, pack_runs
from strategies.search import Search
from strategies.search_areas import Box, Circle, Polygon, WholeMarket
from tests.strategies.reference import EARTH_RADIUS_KM

CENTRE = (36.16, -86.78)
MARKETS = {"Nashville": {"centre": CENTRE, "time_zone": "America/Chicago", "currency": "USD"}}
NOW = datetime(2026, 3, 2, 18, tzinfo=UTC)
LONG_AGO = date(2026, 1, 1)
AVAILABILITY = {"blocked", "minimums", "last_night"}
RATES = {"maximums", "prices", "no_arrival", "no_departure"}


def spot(miles, bearing=0, centre=CENTRE):
    place = great_circle(miles=miles, radius=EARTH_RADIUS_KM).destination(centre, bearing)
    return place.latitude, place.longitude


def home(home_id, miles=1, bearing=0, **fields):
    """A Nashville home so many miles from the centre."""
    latitude, longitude = spot(miles, bearing)
    return {"id": home_id, "market": "Nashville", "latitude": latitude, "longitude": longitude} | fields


def calendar_of(one):
    terms = {
        "max_nights": one.get("maximums"),
        "closed_to_arrival": dict.fromkeys(one.get("no_arrival", ()), 1),
        "closed_to_departure": dict.fromkeys(one.get("no_departure", ()), 1),
        "price": {night: round(price * PRICE_STEPS) for night, price in one.get("prices", {}).items()},
    }
    packed = {term: runs_of(term, by_night) for term, by_night in terms.items() if by_night}
    return availability_of(one)._replace(**packed)


def runs_of(term, by_night):
    first = day_number(min(by_night))
    values = np.zeros(day_number(max(by_night)) + 1 - first, np.int64)
    values[[day_number(night) - first for night in by_night]] = list(by_night.values())
    return pack_runs(term, first, values)


def availability_of(one):
    """A calendar with a last night starts at `first_night`, or else long before any test's stay."""
    if not one.keys() & AVAILABILITY:
        return PackedCalendar(NO_CALENDAR, None, b"", b"")
    nights = [*one.get("blocked", ()), *one.get("minimums", ())]
    if last_night := one.get("last_night"):
        first = one.get("first_night") or min(LONG_AGO, last_night, *nights)
    else:
        first = min(nights, default=NOW.date())
    days = [first + timedelta(after) for after in range((max(nights, default=first) - first).days + 1)]
    blocked = np.array([day in one.get("blocked", ()) for day in days], bool)
    minimums = np.array([one.get("minimums", {}).get(day, 0) for day in days], np.int64)
    return pack_calendar(day_number(first), blocked, last_night and day_number(last_night), minimums)


def priorities_of(one):
    """Dated priorities in the order they were set, then the standing one, which must not displace them."""
    dated = [
        Priority(entry["priority"], *map(entry.get, ("first_day", "last_day", "first_night", "last_night")))
        for entry in sorted(one.get("dated", ()), key=lambda entry: entry["set_at"])
    ]
    return dated + ([Priority(one["priority"])] if "priority" in one else [])


def with_homes(catalog, homes):
    """The catalog with these homes added, or replaced whole."""
    market_ids = {market.name: market.id for market in catalog.markets.values()}
    records = [
        {name: one.get(name) for name in (*FIELDS, "attributes", *COMPUTED_COLUMNS)}
        | {"market": market_ids[one["market"]]}
        for one in homes
    ]
    stored = catalog.homes.rows_of([one["id"] for one in homes]) >= 0
    return catalog.with_changes(
        homes=columns_of(records),
        calendars={
            one["id"]: calendar_of(one)
            for one, replaced in zip(homes, stored, strict=True)
            if replaced or one.keys() & (AVAILABILITY | RATES)
        },
        priorities={one["id"]: priorities_of(one) for one in homes},
    )


def markets_of(markets):
    return [
        Market(number, name, **(settings | {"centre": Point(*settings["centre"])}))
        for number, (name, settings) in enumerate(markets.items(), 1)
    ]


def catalog_of(homes, markets=MARKETS):
    return with_homes(Catalog().with_changes(markets=markets_of(markets)), homes)


def search_of(catalog, *, market=None, centre=None, radius=None, box=None, polygon=None, now=NOW, **filters):
    """With no place given, 15 miles around Nashville's centre. A market alone covers all of it."""
    named = next((one for one in catalog.markets.values() if one.name == market), None)
    point = Point(*centre) if centre else named.centre if named else Point(*CENTRE)
    if box:
        area = Box(Bounds(*box))
    elif polygon:
        area = Polygon(tuple(Point(*corner) for corner in polygon))
    elif named and not centre and not radius:
        area = WholeMarket(named.id)
    else:
        area = Circle(radius) if radius else Circle()
    if "check_in" in filters:
        filters["stay"] = Stay(
            filters.pop("check_in"), filters.pop("check_out"), flex_days=filters.pop("flex_days", 0)
        )
    if "attributes" in filters:
        filters["attributes"] = tuple(map("=".join, filters["attributes"]))
    options = given_options({name: filters.pop(name) for name in OPTIONS if name in filters})
    return Search(named or catalog.nearest_market(point), point, area, now, options=options, **filters)


def ranked(homes, strategy="priority", markets=MARKETS, **search):
    """The whole order of some homes, under a strategy or the name of a built-in one."""
    catalog = catalog_of(homes, markets)
    strategy = BUILT_IN[strategy][1] if isinstance(strategy, str) else strategy
    return rank(catalog, strategy, search_of(catalog, **search))
