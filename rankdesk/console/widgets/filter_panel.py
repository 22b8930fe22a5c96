"""A button that opens a panel of filters, and counts those in use."""

from typing import Any

import streamlit as st

from rankdesk.console.streamlit_internals import style_popover


def filter_panel(label: str, used: int, *, icon: str, key: str) -> Any:
    """Draw the button with its count of `used` filters, and return the popover.

    Draw the controls only while the popover's `open` is true.
    """
    # Streamlit closes a popover whose label changes, so the count is drawn beside the label instead.
    # The panel is positioned while still empty, so with no minimum height it could open in a thin gap.
    style_popover(key, suffix=f" · {used}" if used else "", min_height="min(20rem, 40vh)")
    return st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")
