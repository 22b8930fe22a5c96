"""The pages, grouped by what a person came to do."""

from pathlib import Path

import streamlit as st

from rankdesk.actors import Actor, Right
from rankdesk.console.feedback import show_confirmations, showing_errors
from rankdesk.console.session import current_actor

PAGES = Path(__file__).parents[2] / "pages"

# Each page is its file's name in `pages/`, its title, its icon and the right that opens it.
# A page that names no right is for admins alone. The first is the landing page.
MENU: dict[str, list[tuple[str, str, str] | tuple[str, str, str, Right]]] = {
    "": [
        ("search", "Search", "search", Right.ENTER),
    ],
    "Steer": [
        ("priorities", "Priorities", "low_priority", Right.SEE_INSIDE),
        ("history", "History", "history", Right.SEE_INSIDE),
        ("strategies", "Strategies", "layers", Right.SEE_INSIDE),
        ("strategy_editor", "Strategy editor", "tune", Right.STEER),
    ],
    "Data": [
        ("markets", "Markets", "location_city", Right.SEE_INSIDE),
    ],
}


def page_path(name: str) -> str:
    """What `st.page_link` and `st.switch_page` take."""
    return str(PAGES / f"{name}.py")


def show_console() -> None:
    st.set_page_config(layout="wide", page_icon=str(Path(__file__).with_name("icon.svg")))
    st.logo(str(Path(__file__).with_name("logo.svg")), size="large")
    st.html(Path(__file__).with_name("console.css"))
    actor = current_actor()
    groups = {group: [_page(actor, *entry) for entry in entries] for group, entries in MENU.items()}
    page = st.navigation(groups, position="top")
    st.set_page_config(page_title=f"{page.title} · Rankdesk")
    show_confirmations()
    with showing_errors():
        page.run()


def _page(actor: Actor, name: str, title: str, icon: str, right: Right = Right.ADMINISTER) -> st.Page:
    if actor.may(right):
        return st.Page(page_path(name), title=title, icon=f":material/{icon}:")
    return st.Page(lambda: actor.require(right), title=title, url_path=name, visibility="hidden")
