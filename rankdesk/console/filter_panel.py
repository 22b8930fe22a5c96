"""A button that opens a panel of filters, and counts those in use."""

from typing import Any

import streamlit as st


def filter_panel(label: str, used: int, *, icon: str, key: str) -> Any:
    """The popover, whose `open` says whether to draw its controls."""
    # Streamlit closes a popover whose label changes, so the count is drawn beside the label instead.
    count = f"content: ' · {used}'" if used else ""
    st.html(f"<style>.st-key-{key} button p::after {{ {count} }}</style>")
    return st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")
