"""A button that opens a panel of filters, and counts those in use."""

from typing import Any

import streamlit as st

from rankdesk.console.streamlit_internals import style_popover


def filter_panel(label: str, used: int, *, icon: str, key: str) -> Any:
    """The popover, whose `open` says whether to draw its controls."""
    # Streamlit closes a popover whose label changes, so the count is drawn beside the label instead.
    # A panel is placed while it is still empty, and would settle for a slit under a button low on the screen.
    style_popover(key, suffix=f" · {used}" if used else "", least_height="min(20rem, 40vh)")
    return st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")
