"""The pages, grouped by what a person came to do."""

from pathlib import Path

import streamlit as st

from rankdesk.console.feedback import show_confirmations, showing_errors

PAGES = Path(__file__).parents[2] / "pages"

# Each page is its file's name in `pages/`, its title and its icon. The first is the landing page.
MENU = {
    "": [
        ("search", "Search", "search"),
    ],
    "Steer": [
        ("priorities", "Priorities", "low_priority"),
        ("history", "History", "history"),
        ("strategies", "Strategies", "layers"),
        ("strategy_editor", "Strategy editor", "tune"),
    ],
    "Data": [
        ("markets", "Markets", "location_city"),
    ],
}


def page_path(name: str) -> str:
    """What `st.page_link` and `st.switch_page` take."""
    return str(PAGES / f"{name}.py")


def show_console() -> None:
    st.set_page_config(layout="wide", page_icon=str(Path(__file__).with_name("icon.svg")))
    st.logo(str(Path(__file__).with_name("logo.svg")), size="large")
    st.html(Path(__file__).with_name("console.css"))
    groups = {
        group: [
            st.Page(page_path(name), title=title, icon=f":material/{icon}:") for name, title, icon in pages
        ]
        for group, pages in MENU.items()
        if pages
    }
    page = st.navigation(groups, position="top")
    st.set_page_config(page_title=f"{page.title} · Rankdesk")
    show_confirmations()
    with showing_errors():
        page.run()
