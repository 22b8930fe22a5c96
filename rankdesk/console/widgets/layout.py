"""Panels and cards that `streamlit_internals/page.css` rearranges on narrow screens, by their keys."""

from typing import Any

import streamlit as st

PANEL_WIDTH = 350


def beside_panel(name: str) -> Any:
    """Return a row container for a view and its panel. On a narrow screen, the panel goes below the view."""
    return st.container(horizontal=True, wrap=False, key=f"beside_panel_{name}")


def side_panel(**style: Any) -> Any:
    """Return the bordered panel that goes second in a `beside_panel` row."""
    return st.container(width=PANEL_WIDTH, border=True, gap="xsmall", **style)


def card() -> Any:
    """Return a bordered row about one item, whose parts wrap where they do not fit."""
    return st.container(horizontal=True, vertical_alignment="center", border=True)


def card_text(name: str) -> Any:
    """Return the container for a card's text, which takes the spare width and stays wide enough to read."""
    return st.container(gap=None, key=f"card_text_{name}")
