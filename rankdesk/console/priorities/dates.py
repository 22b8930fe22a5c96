"""The dates that make a priority a dated one."""

from datetime import date

import streamlit as st

from rankdesk.searches import FIRST_DAY, LAST_DAY

LABELS = {
    "live_from": "Starts on",
    "live_until": "Last day",
    "stay_from": "Only stays from",
    "stay_until": "Only stays until",
}


def priority_dates(key: str) -> None:
    """A button that opens the four dates."""
    is_dated = any(chosen_dates(key).values())
    with st.popover("Dated" if is_dated else "Dates", key=f"{key}_dates"), st.container(width=340):
        st.caption(
            "Leave these empty for a standing priority. A dated one wins over it on whole days, market time."
        )
        columns = [*st.columns(2), *st.columns(2)]
        for column, (name, label) in zip(columns, LABELS.items(), strict=True):
            column.date_input(label, None, FIRST_DAY, LAST_DAY, key=f"{key}_{name}", format="YYYY-MM-DD")


def chosen_dates(key: str) -> dict[str, date | None]:
    """As `Priority` takes them. Read them when saving: a typed date arrives with the click that saves."""
    return {name: st.session_state.get(f"{key}_{name}") for name in LABELS}
