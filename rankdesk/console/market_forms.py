"""The forms for a market's settings and area names, and the dialog that deletes it."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st
from babel.numbers import get_currency_name, list_currencies

from rankdesk.actors import Right
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.feedback import attempt, confirm, show_refusal, showing_errors
from rankdesk.console.linked import update_link
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.console.text_table import COUNT
from rankdesk.market_deletion import MarketGoneError, delete_market, preview_deletion
from rankdesk.markets import edit_market, rename_areas, settings_of, time_zones
from rankdesk.places import areas_of
from strategies.markets import Market
from strategies.phrases import count

PERIODS = {"night": "The night", "month": "The month"}
UNITS = {"mi": "Miles", "km": "Kilometres"}
READ_ONLY = "Revenue managers and admins can change this."


def settings_form(market: Market) -> None:
    seen = settings_of(market)
    form, may_edit = f"market_{hash(market)}", current_actor().may(Right.EDIT_DATA)

    def field(name: str) -> dict[str, Any]:
        st.session_state.setdefault(f"{form}_{name}", seen[name])
        return {"key": f"{form}_{name}", "disabled": not may_edit}

    def save() -> None:
        with attempt("market"):
            wanted = {name: st.session_state[f"{form}_{name}"] for name in seen}
            changed = edit_market(current_desk(), current_actor(), market.name, wanted, seen)
            confirm("Saved the settings." if changed else "Nothing was changed.")
            update_link({"market": wanted["name"].strip()})

    with st.form(form, border=False):
        with st.grid(2):
            st.text_input("Name", **field("name"))
            st.selectbox(
                "Time zone",
                time_zones(),
                help="Dated priorities start and end at midnight here.",
                **field("time_zone"),
            )
            st.selectbox(
                "Currency",
                sorted(list_currencies()),
                format_func=lambda code: f"{code}, {get_currency_name(code, locale='en')}",
                help="It says what the stored prices are in. It does not convert them.",
                **field("currency"),
            )
            st.selectbox("Distances in", UNITS, format_func=UNITS.__getitem__, **field("distance_unit"))
            centre = "A search of the whole market measures from here."
            st.number_input(
                "Centre's latitude", -90.0, 90.0, step=0.01, format="%.5f", help=centre, **field("latitude")
            )
            st.number_input(
                "Centre's longitude", -180.0, 180.0, step=0.01, format="%.5f", **field("longitude")
            )
            st.slider(
                "Cluster radius, in pixels",
                40,
                160,
                help="Homes this close on the map join one cluster.",
                **field("cluster_radius"),
            )
            st.slider(
                "Last zoom with clusters",
                8,
                20,
                help="Closer in, only homes on one spot stay together. Streets show at 16.",
                **field("cluster_last_zoom"),
            )
            st.number_input(
                "Homes on a page",
                5,
                200,
                help="As many as your website shows. Every figure about page one uses it.",
                **field("page_size"),
            )
            st.selectbox(
                "Homes are let by",
                PERIODS,
                format_func=PERIODS.__getitem__,
                help="By the month, searches have a move-in date, and the stored prices count as monthly.",
                **field("lets_by"),
            )
        st.checkbox(
            "Homes with no calendar cannot be booked",
            help="Searches with dates leave them out. Otherwise they count as free on every night.",
            **field("needs_calendar"),
        )
        st.form_submit_button(
            "Save settings",
            type="primary",
            on_click=save,
            disabled=not may_edit,
            help=None if may_edit else READ_ONLY,
        )
    show_refusal("market")


def area_names_form(snapshot: Snapshot, market: Market) -> None:
    areas = list(areas_of(snapshot.catalog.homes, market).values())
    if not areas:
        st.info("These homes have no areas. Import them with an area column to search by place.")
        return
    key = f"areas_{market.id}_{hash(tuple(area.name for area in areas))}"

    def save() -> None:
        with attempt("areas"):
            cells = st.session_state[key]["edited_rows"]
            names = {
                areas[place].name: own["New name"] for place, own in cells.items() if own.get("New name")
            }
            rename_areas(current_desk(), current_actor(), market.name, names)
            confirm(f"Renamed {count(len(names), 'area')}." if names else "No new name was typed.")

    table = pd.DataFrame([(area.name, len(area.rows)) for area in areas], columns=["Area", "Homes"])
    look: dict[str, Any] = {"hide_index": True, "row_height": 30, "height": min(400, 37 + 30 * len(table))}
    look["column_config"] = {"Homes": COUNT}
    if not current_actor().may(Right.EDIT_DATA):
        st.dataframe(table, **look)
        return
    st.caption("Later imports keep these names. Areas given the same name become one.")
    # In a form, the editor holds an edit back for a moment, and a quick click on the button would lose it.
    editable = table.assign(**{"New name": ""})
    st.data_editor(editable, key=key, on_change="ignore", disabled=["Area", "Homes"], **look)
    st.button("Save names", on_click=save)
    show_refusal("areas")


def delete_button(market: Market) -> None:
    if current_actor().may(Right.EDIT_DATA) and st.button(
        "Delete this market", icon=":material/delete:", type="tertiary", key=f"delete_market_{market.id}"
    ):
        _delete_dialog(market)


@st.dialog("Delete this market?")
def _delete_dialog(market: Market) -> None:
    """Ask before deleting. It is bound to the market's id, so a repeated click can reach no other market."""
    desk, actor = current_desk(), current_actor()
    with showing_errors(), suppress(MarketGoneError):
        deletion = preview_deletion(desk, actor, market.id)
        contents = "".join(f"\n- {part}" for part in deletion.contents)
        st.markdown(f"**{plain(deletion.market)}** will be gone for good, with:\n{contents}")
        st.caption("Its forecasts and rank history go too. Strategies stay. This cannot be undone.")
        with st.container(horizontal=True):
            if st.button("Cancel", type="primary"):
                st.rerun()
            if not st.button(plain(f"Delete {deletion.market}"), icon=":material/delete:"):
                return
        with st.spinner("Deleting", show_time=True):
            confirm(f"Deleted {delete_market(desk, actor, market.id).market}.")
    if market.id not in desk.snapshot().catalog.markets:
        update_link({"market": None})
        st.rerun()
