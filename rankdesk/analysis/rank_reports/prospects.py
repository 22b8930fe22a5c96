"""Prospects: homes that are not yet listed, ranked in a copy of the catalog. Nothing is stored."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.core.actors import Actor, Right
from rankdesk.core.errors import RankdeskError
from rankdesk.inventory.homes import validate_details
from rankdesk.inventory.places.geocoder import with_geocoding
from rankdesk.inventory.places.lookup import Place, find_area, find_place
from rankdesk.store.desk import Desk
from rankdesk.store.packed_calendars import calendar_free_from
from strategies.base.arrays import day_number
from strategies.base.geo import Point, miles_to
from strategies.index.homes import columns_of
from strategies.search_areas import DEFAULT_RADIUS_MILES

# No stored id has this character, and it sorts last, so the home wins no tie.
PROSPECT_ID = "\U0010ffff"


def build_prospect(
    desk: Desk, actor: Actor, market_name: str, where: str, details: Mapping[str, Any]
) -> Subject:
    """Build the subject for a home as if listed today, with the default priority and every night free.

    `where` is an area, "latitude, longitude" or, with a geocoder, an address.
    """
    actor.require(Right.SEE_INSIDE)
    snapshot = desk.snapshot()
    market, homes = snapshot.market(market_name), snapshot.catalog.homes
    if not where.strip():
        raise RankdeskError("Say where the home is: an area, or its latitude and longitude.")

    def locate(geocoded: Place | None) -> Point:
        return _as_point(where) or (geocoded or find_place(snapshot, desk.settings, where, market)).centre

    point, attribution = with_geocoding(desk.engine, desk.settings, locate)
    given = {name: value for name, value in details.items() if value is not None}
    home = validate_details(given | point._asdict())

    rows = homes.rows_in_market(market.id)
    if not len(rows):
        raise RankdeskError(f"{market.name} has no homes to compare it with.")
    miles = miles_to(point, list(map(Point, homes["latitude"][rows], homes["longitude"][rows])))
    if miles.min() > DEFAULT_RADIUS_MILES:
        raise RankdeskError(
            f"That is {market.format_distance(miles.min())} from the nearest home of {market.name}."
        )
    named_areas = find_area(snapshot, where, [market])
    nearest = homes.record(int(rows[np.argmin(miles)]))
    today = market.today(datetime.now(UTC))
    assumed = {
        "name": "A home not yet listed",
        "area": named_areas[0].name if named_areas else nearest["area"],
        "listed_on": today,
        "reviews": 0,
        # Similar homes share a length of let, which some monthly markets state and others do not.
        "min_nights": nearest["min_nights"] if market.is_monthly else None,
    }
    record = assumed | home | {"id": PROSPECT_ID, "market": market.id}
    # A market that requires calendars would hide a home with none.
    calendars = {PROSPECT_ID: calendar_free_from(day_number(today), day_number(today))}
    catalog = snapshot.catalog.with_changes(homes=columns_of([record]), calendars=calendars)
    snapshot = replace(snapshot, catalog=catalog)
    return Subject(
        snapshot, snapshot.row_of(PROSPECT_ID), is_staff_view=True, is_listed=False, attribution=attribution
    )


def _as_point(text: str) -> Point | None:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        return None
    return Point(latitude, longitude)
