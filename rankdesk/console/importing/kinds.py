"""The kinds of file that the console offers. A new kind is its importer and one entry here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from rankdesk.console.importing.one_home import pick_home
from rankdesk.console.importing.priorities import priority_choices, run_priorities
from rankdesk.console.importing.upload import Upload
from rankdesk.console.streamlit_internals import field_key
from rankdesk.ingest.kinds.areas import import_areas
from rankdesk.ingest.kinds.calendar.columns import CALENDAR
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.events.columns import EVENTS
from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.ingest.kinds.homes.columns import HOMES
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.kinds.photos.columns import PHOTOS
from rankdesk.ingest.kinds.photos.importer import import_photos
from rankdesk.ingest.kinds.priority_columns import PRIORITIES
from rankdesk.ingest.kinds.traffic.columns import TRAFFIC
from rankdesk.ingest.kinds.traffic.importer import import_traffic
from rankdesk.ingest.parsing.columns import Format
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.report import Report
from rankdesk.inventory.markets import time_zones
from rankdesk.store.packed_calendars import EARLIEST_NIGHT, LATEST_NIGHT


@dataclass(frozen=True)
class Kind:
    """`run` takes a desk, an actor, a path, a market's name and `Options`. `form` is None if not a table.

    `choices` draws the kind's own controls, and gives further arguments for `run`.
    """

    label: str
    run: Callable[..., Report]
    form: Format | None
    about: str
    market_prompt: str = "Any market"
    choices: Callable[[Upload, Layout, str | None], dict[str, Any]] = lambda upload, layout, market: {}


def _coverage(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    """A list of reservations or blocked nights cannot show the dates and homes on which it has none."""
    if "check_in" not in layout.places and {"available", "blocked", "status"} & layout.places.keys():
        return {}
    nights = st.date_input(
        "It has all reservations of its homes for these nights",
        [],
        EARLIEST_NIGHT,
        LATEST_NIGHT,
        key=field_key(upload.id, "covers"),
        format="YYYY-MM-DD",
        help="Any other reservation on them is freed. Left empty, the file frees only what it cancels.",
        width=420,
    )
    whole = st.checkbox(
        "Homes that the file does not list have no reservations",
        key=upload.key("whole_market"),
        disabled=market is None,
        help=None if market else "Choose the market first.",
    )
    covers = dict(zip(("first_night", "last_night"), nights, strict=True)) if len(nights) == 2 else {}
    return {**covers, "whole_market": whole and market is not None}


def _calendar_choices(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    return {"home": pick_home(upload, layout, market), **_coverage(upload, layout, market)}


def _time_zone(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    zone = st.selectbox(
        "Time zone of times that name none",
        sorted(time_zones(), key=lambda one: (one != "UTC", one)),
        index=None,
        placeholder="The market's own",
        key=upload.key("time_zone"),
        width=320,
    )
    return {"time_zone": zone}


KINDS = {
    "homes": Kind(
        "Homes",
        import_homes,
        HOMES,
        "One row a home, or one GeoJSON point, with an id and coordinates. New ids are added and stored ones "
        "updated; priorities are never touched.",
        "Choose a market, or type a new one",
    ),
    "calendar": Kind(
        "Calendar",
        import_calendar,
        CALENDAR,
        "One row a night, one row a reservation, or one home's .ics file. "
        "It sets the nights that it lists, or adds, moves and cancels its reservations.",
        choices=_calendar_choices,
    ),
    "areas": Kind(
        "Areas", import_areas, None, "GeoJSON outlines of a market's areas, for the map.", "Choose a market"
    ),
    "photos": Kind(
        "Photos",
        import_photos,
        PHOTOS,
        "Perceptual hashes of homes' photos, by which re-posts are found: a home's id and one or more hashes "
        "on each row. A folder of photos goes to **Add photos**, under **Data health > Re-posts**.",
    ),
    "priorities": Kind(
        "Priorities",
        run_priorities,
        PRIORITIES,
        "An edited workbook of priorities, or any table of home ids and priorities from 0 to 100.",
        choices=priority_choices,
    ),
    "traffic": Kind(
        "Traffic",
        import_traffic,
        TRAFFIC,
        "Each home's views and revenue by day, for revenue per view. From Google Analytics, export Date, "
        "Item ID, Items viewed and Item revenue. A day imported twice counts once.",
    ),
    "events": Kind(
        "Events",
        import_events,
        EVENTS,
        "Past searches: one row for each home that a search showed, with its position and whether it was "
        "clicked or booked. What is already stored counts once.",
        choices=_time_zone,
    ),
}
