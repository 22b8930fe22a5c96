"""The controls that look up logged searches by id, market and time, and the table of matches."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pandas as pd
import streamlit as st

from models import SearchRow
from rankdesk.console.guests.text import (
    describe_logged_search,
    event_labels,
    exact_time,
    served_strategy_label,
)
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import HEADER_HEIGHT, ROW_HEIGHT
from rankdesk.merchandising.publishing.clocks import format_market_time, time_zones_of
from rankdesk.search.searches import FIRST_DAY, LAST_DAY, Query
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.tracking.events.logged import logged_search
from rankdesk.tracking.events.lookup import MAX_LISTED, FoundSearches, find_searches
from strategies.base.phrases import count_noun
from strategies.index.text import without_invisible
from strategies.search_areas import DEFAULT_RADIUS_MILES

COLUMN_WIDTHS = {
    "When": 160,
    "Visitor": 120,
    "Member": 110,
    "Market": 120,
    "Position": 70,
    "Strategy": 210,
    "The guest": 250,
}
COLUMN_WIDTHS["With this home"] = 200


def show_finder(snapshot: Snapshot) -> None:
    """Draw the page's title and lookup controls, then the matching searches or why there are none."""
    markets = [market.name for market in snapshot.markets]
    text = without_invisible(st.query_params.get("find", ""))
    market = snapshot.find_market(st.query_params.get("market", ""))
    zones = time_zones_of(snapshot, market)
    zone = zones[0] if len(zones) == 1 else "UTC"
    day, hour = _time_in_link()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Guests' searches", anchor=False, width="content")
        st.text_input(
            "Find",
            placeholder="The id of a search, a visitor, a member or a home",
            icon=":material/search:",
            **linked("find", text),
        )
        if len(markets) > 1:
            chosen = linked("market", market and market.name, labels=markets)
            st.selectbox("Market", index=None, placeholder="All markets", width=190, **chosen)
        st.date_input(
            "Up to", None, FIRST_DAY, LAST_DAY, format="YYYY-MM-DD", width=150, **linked("day", day)
        )
        st.time_input(
            "Time", None, help=plain(f"In {zone}."), disabled=not day, width=120, **linked("time", hour)
        )
    until = (
        datetime.combine(day, hour or time(23, 59), ZoneInfo(zone)) + timedelta(minutes=1) if day else None
    )
    found = find_searches(current_desk(), current_actor(), text, market.id if market else None, until)
    if found.searches:
        _searches_table(snapshot, text, found)
    else:
        _show_no_matches(snapshot, text, found, is_narrowed=bool(text or day or market))
    if found.looked_back_to:
        earliest = format_market_time(found.looked_back_to, snapshot, market)
        st.caption(
            f"The home was looked for as far back as {earliest}. Choose that day to look further back."
        )


def _time_in_link() -> tuple[date | None, time | None]:
    day = hour = None
    with suppress(ValueError):
        day = min(max(date.fromisoformat(st.query_params.get("day", "")), FIRST_DAY), LAST_DAY)
        hour = time.fromisoformat(st.query_params.get("time", "")).replace(tzinfo=None)
    return day, hour


def _show_no_matches(snapshot: Snapshot, text: str, found: FoundSearches, *, is_narrowed: bool) -> None:
    if found.stray_events:
        message = (
            f"No search here matches “{text}”, though it is named in "
            f"{count_noun(found.stray_events, 'event')}."
        )
    elif snapshot.catalog.homes.rows_of([text])[0] >= 0:
        message = "No logged search showed this home. Only the pages that guests opened are logged."
    elif is_narrowed:
        retention = count_noun(current_desk().settings.retention_days, "day")
        message = (
            f"No logged search matches. An id must be given whole, and searches are kept for {retention}."
        )
    else:
        message = (
            "No searches are logged yet. They appear here once your website searches through the API, or "
            "once past events are imported. Previews in this console are never logged."
        )
    st.info(plain(message), icon=":material/manage_search:")


def _searches_table(snapshot: Snapshot, text: str, found: FoundSearches) -> None:
    rows = [row for row in found.searches if row.market_id in snapshot.catalog.markets]
    table = pd.DataFrame([_cells(snapshot, found, row) for row in rows]).dropna(axis="columns", how="all")
    if st.query_params.get("market"):
        table = table.drop(columns="Market", errors="ignore")
    total = f"The latest {MAX_LISTED}" if len(rows) >= MAX_LISTED else f"{len(rows)} found"
    badge = ":gray-badge[Demo: simulated guests]" if any(row.source == "simulated" for row in rows) else ""
    st.markdown(f"**{total}.** Click a search to see what that guest saw. &nbsp; {badge}")

    def open_clicked() -> None:
        if cells := st.session_state["guest_searches"]["selection"]["cells"]:
            home = text if found.positions else None
            update_link({"search": rows[cells[0][0]].id, "home": home})

    st.dataframe(
        table,
        key="guest_searches",
        on_select=open_clicked,
        selection_mode="single-cell",
        hide_index=True,
        placeholder="",
        row_height=ROW_HEIGHT,
        height=HEADER_HEIGHT + ROW_HEIGHT * min(len(table), 17),
        column_config={name: st.column_config.Column(width=width) for name, width in COLUMN_WIDTHS.items()},
        alt="Logged searches",
    )


def _cells(snapshot: Snapshot, found: FoundSearches, row: SearchRow) -> dict[str, object]:
    request, search = logged_search(row, snapshot, current_desk().settings)
    live = snapshot.registry.live(row.market_id, row.searched_at)
    description = describe_logged_search(Query(snapshot, request, search, live, live))
    if row.source == "recommendation":
        description = f"recommendations {description}"
    # Omit the default radius, which would push the distinctive part of a search out of its column.
    description = description.removeprefix(
        f"within {search.market.format_distance(DEFAULT_RADIUS_MILES)} of "
    )
    events = ", ".join(event_labels(found.event_types.get(row.id, ())))
    return {
        "When": exact_time(row.searched_at, search.market),
        "Visitor": row.visitor_id,
        "Member": row.member_id,
        "Market": search.market.name if len(snapshot.catalog.markets) > 1 else None,
        "Search": description[0].upper() + description[1:],
        "Position": found.positions.get(row.id),
        "Strategy": served_strategy_label(row),
        "With this home" if found.positions else "The guest": events.capitalize(),
    }
