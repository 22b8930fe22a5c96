"""The Import page's controls for importers' arguments. A kind of import that has none needs no entry."""

from collections.abc import Callable
from typing import Any, NamedTuple

import streamlit as st

from rankdesk.console.importing.one_home import pick_home
from rankdesk.console.importing.priorities import priority_choices
from rankdesk.console.importing.upload import Upload
from rankdesk.console.streamlit_internals import field_key
from rankdesk.ingest.kinds.calendar.shapes import AVAILABILITY_FIELDS, Shape, shape_of
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.inventory.markets import time_zones
from rankdesk.store.packed_calendars import EARLIEST_NIGHT, LATEST_NIGHT

# By argument: the label of a box that is offered once ticking it would settle some bad rows.
REMEDY_BOXES = {"move": "Move homes here from other markets", "add_up": "Add up the rows of one home and day"}


class Controls(NamedTuple):
    """Controls above a preview. `draw` shows them, and returns the values chosen for `arguments`."""

    arguments: tuple[str, ...]
    draw: Callable[[Upload, Layout, str | None], dict[str, Any]]


def _coverage_choices(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    """Ask which nights and homes a list of reservations covers, since the file cannot show free nights."""
    if shape_of(layout) in (Shape.RATES, Shape.UNCLEAR) or (
        "check_in" not in layout.column_indexes and {*AVAILABILITY_FIELDS} & layout.column_indexes.keys()
    ):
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
    is_whole_market = st.checkbox(
        "Homes that the file does not list have no reservations",
        key=upload.key("whole_market"),
        disabled=market is None,
        help=None if market else "Choose the market first.",
    )
    covers = dict(zip(("first_night", "last_night"), nights, strict=True)) if len(nights) == 2 else {}
    return {**covers, "whole_market": is_whole_market and market is not None}


def _calendar_choices(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    return {"home": pick_home(upload, layout, market), **_coverage_choices(upload, layout, market)}


def _time_zone_choice(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    zone = st.selectbox(
        "Time zone of times that name none",
        sorted(time_zones(), key=lambda name: (name != "UTC", name)),
        index=None,
        placeholder="The market's own",
        key=upload.key("time_zone"),
        width=320,
    )
    return {"time_zone": zone}


# By the name of the kind of import.
CONTROLS = {
    "calendar": Controls(("home", "first_night", "last_night", "whole_market"), _calendar_choices),
    "priorities": Controls(("reason",), priority_choices),
    "events": Controls(("time_zone",), _time_zone_choice),
}
