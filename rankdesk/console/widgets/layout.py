"""Panels and cards that `streamlit_internals/page.css` rearranges on narrow screens, by their keys."""

from typing import Any

import streamlit as st

PANEL_WIDTH = 350


def beside_panel(name: str) -> Any:
    """A row for a view and its panel. On a narrow screen, the panel stands below the view."""
    return st.container(horizontal=True, wrap=False, key=f"beside_panel_{name}")


def side_panel(**style: Any) -> Any:
    return st.container(width=PANEL_WIDTH, border=True, gap="xsmall", **style)


def card() -> Any:
    """A row about one thing, whose parts wrap where they do not fit."""
    return st.container(horizontal=True, vertical_alignment="center", border=True)


def card_text(name: str) -> Any:
    """The part of a card that takes the spare room, and stays wide enough to read."""
    return st.container(gap=None, key=f"card_text_{name}")
