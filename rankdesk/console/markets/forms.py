"""The forms for a market's settings and area names, and the dialog that deletes it."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st
from babel.numbers import get_currency_name, list_currencies

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import digest
from rankdesk.console.widgets.forms import Form, dialog, page_form
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import COUNT
from rankdesk.core.actors import Right
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.market_deletion import delete_market, preview_deletion
from rankdesk.inventory.markets import (
    MAX_PAGE_SIZE,
    MAX_SERVICE_FEE,
    MIN_PAGE_SIZE,
    edit_market,
    market_settings_of,
    rename_areas,
    time_zones,
)
from rankdesk.inventory.places.lookup import areas_of
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.base.phrases import count_noun

PERIODS = {"night": "The night", "month": "The month"}
UNITS = {"mi": "Miles", "km": "Kilometres"}
READ_ONLY = "Revenue managers and admins can change this."


def settings_form(market: Market) -> None:
    """Draw a market's settings. They are read-only for a user who may not edit data."""
    form = page_form("market", market.id, seen=market_settings_of(market))
    may_edit = current_actor().may(Right.EDIT_DATA)

    def field(widget: Callable[..., Any], label: str, name: str, **style: Any) -> None:
        form.field(widget, label, form.seen[name], name=name, disabled=not may_edit, **style)

    def save() -> str:
        changed = edit_market(current_desk(), current_actor(), _current_name(market), form.edits, form.seen)
        return "Saved the settings." if changed else "Nothing was changed."

    currencies = {
        code: f"{code}, {get_currency_name(code, locale='en')}" for code in sorted(list_currencies())
    }
    degrees = {"step": 0.01, "format": "%.5f", "required": True}
    with form.batched():
        with st.grid(2):
            field(st.text_input, "Name", "name")
            field(
                st.selectbox,
                "Time zone",
                "time_zone",
                labels=time_zones(),
                help="Dated priorities start and end at midnight here.",
            )
            field(
                st.selectbox,
                "Currency",
                "currency",
                labels=currencies,
                help="It says what the stored prices are in. It does not convert them.",
            )
            field(st.selectbox, "Distances in", "distance_unit", labels=UNITS)
            field(
                st.number_input,
                "Centre's latitude",
                "latitude",
                min_value=-90.0,
                max_value=90.0,
                help="A search of the whole market measures from here.",
                **degrees,
            )
            field(
                st.number_input,
                "Centre's longitude",
                "longitude",
                min_value=-180.0,
                max_value=180.0,
                **degrees,
            )
            field(
                st.slider,
                "Cluster radius, in pixels",
                "cluster_radius",
                min_value=40,
                max_value=160,
                help="Homes this close on the map join one cluster.",
            )
            field(
                st.slider,
                "Last zoom with clusters",
                "cluster_last_zoom",
                min_value=8,
                max_value=20,
                help="Closer in, only homes on one spot stay together. Streets show at 16.",
            )
            field(
                st.number_input,
                "Homes on a page",
                "page_size",
                min_value=MIN_PAGE_SIZE,
                max_value=MAX_PAGE_SIZE,
                required=True,
                help="As many as your website shows. Every figure about page one uses it.",
            )
            field(
                st.selectbox,
                "Homes are let by",
                "lets_by",
                labels=PERIODS,
                help="By the month, searches have a move-in date, and the stored prices count as monthly.",
            )
            if form.seen["lets_by"] == "night":
                field(
                    st.number_input,
                    "Service fee (%)",
                    "service_fee",
                    min_value=0.0,
                    max_value=float(MAX_SERVICE_FEE),
                    step=1.0,
                    format="%.10g",
                    required=True,
                    help="Added to the nights and fees of every stay, in the total that guests see.",
                )
        field(
            st.checkbox,
            "Homes with no calendar cannot be booked",
            "needs_calendar",
            help="Searches with dates leave them out. Otherwise they count as free on every night.",
        )
        form.submit(
            "Save settings",
            save,
            override="Replace theirs",
            disabled=not may_edit,
            help=None if may_edit else READ_ONLY,
        )
    form.show_refusal()


def _current_name(market: Market) -> str:
    """Return the current name of a market that was drawn earlier. Its old name may be another's by now."""
    if current := current_desk().snapshot().catalog.markets.get(market.id):
        return current.name
    raise RankdeskError(f"Nothing was saved, because {market.name} has been deleted.")


def area_names_form(snapshot: Snapshot, market: Market) -> None:
    """Draw a market's areas, in a table that renames them for a user who may edit data."""
    areas = areas_of(snapshot.catalog.homes, market)
    if not areas:
        st.info("These homes have no areas. Import them with an area column to search by place.")
        return
    table = pd.DataFrame([(name, len(area.rows)) for name, area in areas.items()], columns=["Area", "Homes"])
    style: dict[str, Any] = {"hide_index": True, "row_height": 30, "height": min(400, 37 + 30 * len(table))}
    style["column_config"] = {"Homes": COUNT}
    if not current_actor().may(Right.EDIT_DATA):
        st.dataframe(table, **style)
        return
    form = page_form("areas", market.id)
    key = f"areas_{form.scope}_{digest(table.to_numpy().tolist())}"

    def save() -> str:
        cells = st.session_state[key]["edited_rows"].items()
        typed = {table["Area"][row]: (edits.get("New name") or "").strip() for row, edits in cells}
        names = {old: new for old, new in typed.items() if new}
        rename_areas(current_desk(), current_actor(), _current_name(market), names)
        return f"Renamed {count_noun(len(names), 'area')}." if names else "No new name was typed."

    st.caption("Later imports keep these names, and old links still work. Areas given one name become one.")
    # In a batched form, the editor holds an edit back for a moment, and a quick click would lose it.
    editable = table.assign(**{"New name": ""})
    st.data_editor(editable, key=key, on_change="ignore", disabled=["Area", "Homes"], **style)
    form.submit("Save names", save, type="secondary")
    form.show_refusal()


def delete_button(market: Market) -> None:
    if current_actor().may(Right.EDIT_DATA):
        st.button(
            "Delete this market",
            icon=":material/delete:",
            type="tertiary",
            key=f"delete_market_{market.id}",
            on_click=_delete_dialog,
            args=[market.id],
        )


@dialog("Delete this market?")
def _delete_dialog(form: Form, market_id: int) -> None:
    desk, actor = current_desk(), current_actor()
    deletion = preview_deletion(desk, actor, market_id)
    contents = "".join(f"\n- {part}" for part in deletion.contents)
    st.markdown(f"**{plain(deletion.market)}** will be gone for good, with:\n{contents}")
    st.caption("Its forecasts and rank history go too. Strategies stay. This cannot be undone.")
    with st.container(horizontal=True):
        st.button("Cancel", type="primary", on_click=form.close)
        form.submit(
            plain(f"Delete {deletion.market}"),
            lambda: f"Deleted {delete_market(desk, actor, market_id).market}.",
            name="delete",
            then=lambda: update_link({"market": None}),
            waiting="Deleting",
            type="secondary",
            icon=":material/delete:",
        )
