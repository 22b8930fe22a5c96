"""The form for a home's details."""

from collections.abc import Callable
from datetime import date
from typing import Any

import streamlit as st

from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.home_words import home_name
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.facets import labels_in
from rankdesk.homes import ALWAYS_KNOWN, EDITABLE, edit_home
from strategies.catalog import Catalog
from strategies.fields import GENDERS, HomeField
from strategies.markets import Market

OWN_ROW = ("name", "tags", "active")
CHOSEN_FROM_A_LIST = ("area", "home_type")


@st.dialog("Edit home", width=760, position="right")
def edit_home_dialog(catalog: Catalog, row: int, on_saved: Callable[[], None]) -> None:
    seen, market = catalog.homes.record(row), catalog.market_of(row)
    st.caption(
        plain(
            f"Id {seen['id']}, in {market.name}. The next import of this home replaces what its file holds."
        )
    )
    key = f"details_{hash(tuple(seen.values()))}"
    with st.form("home_details", border=False, enter_to_submit=False):
        details = {
            name: detail_input(catalog, market, EDITABLE[name], seen[name], key)
            for name in ("active", "name")
        }
        with st.grid(4, min_column_width=130, gap="xsmall", vertical_alignment="bottom"):
            for name, field in EDITABLE.items():
                if name not in OWN_ROW:
                    details[name] = detail_input(catalog, market, field, seen[name], key)
        details["tags"] = detail_input(catalog, market, EDITABLE["tags"], seen["tags"], key)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            reason = st.text_input("Reason", placeholder="Optional")
            is_submitted = st.form_submit_button("Save home", type="primary")
    if is_submitted:
        with showing_errors():
            changed = edit_home(
                current_desk(), current_actor(), seen["id"], details, seen=seen, reason=reason
            )
            confirm(f"Saved {home_name(catalog, row)}." if changed else "Nothing was changed.")
            on_saved()
            st.rerun()


def detail_input(catalog: Catalog, market: Market, field: HomeField, value: Any, key: str) -> Any:
    """The widget that suits a field, in the form named `key`. Left alone, it gives `value` back."""
    label = f"{field.label} ({market.currency})" if field.kind == "money" else field.label
    if field.kind == "flag":
        return st.toggle("Active: shown in searches", value)
    if field.kind == "tags":
        return tuple(st.multiselect(label, value, value, accept_new_options=True, placeholder="Type a tag"))
    if field.kind == "date":
        return st.date_input(
            label, value, min(value or date.max, date(1990, 1, 1)), date(2099, 12, 31), format="YYYY-MM-DD"
        )
    if field.name in (*CHOSEN_FROM_A_LIST, "gender"):
        is_open = field.name != "gender"
        options = labels_in(catalog.homes, market, field.name) if is_open else list(GENDERS)
        index = options.index(value) if value in options else None
        return st.selectbox(label, options, index, accept_new_options=is_open, placeholder="Unknown")
    if field.kind == "text":
        return st.text_input(label, value)
    # Given through the session, because a box that starts with a value cannot be emptied.
    key = f"{key}_{field.name}"
    st.session_state.setdefault(key, value)
    number = int if field.kind == "whole" else float
    return st.number_input(
        label,
        number(field.lowest),
        number(field.highest),
        None,
        key=key,
        format=None if field.kind == "whole" else "%.10g",
        placeholder="Unknown",
        required=field.name in ALWAYS_KNOWN,
    )
