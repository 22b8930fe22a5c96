"""A button that opens a panel of filters, and counts those in use."""

from typing import Any

import streamlit as st


def filter_panel(label: str, used: int, *, icon: str, key: str) -> Any:
    """The popover, whose `open` says whether to draw its controls."""
    # Streamlit closes a popover whose label changes, so the count is drawn beside the label instead.
    count = f"content: ' · {used}'" if used else ""
    # A panel is placed while it is still empty, and would settle for a slit under a button low on the screen.
    panel = f'body:has(.st-key-{key} [aria-expanded="true"]) [data-testid="stPopoverBody"]'
    room = "min-height: min(20rem, 40vh)"
    st.html(f"<style>.st-key-{key} button p::after {{ {count} }} {panel} {{ {room} }}</style>")
    return st.popover(label, icon=f":material/{icon}:", key=key, on_change="rerun")
