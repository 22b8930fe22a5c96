"""The console's menu, and the script that Streamlit runs around every page."""

from pathlib import Path

import streamlit as st

from rankdesk.console.access import single_sign_on
from rankdesk.console.access.own_account import own_account_menu
from rankdesk.console.session import current_actor, current_visitor
from rankdesk.console.streamlit_internals import install_page_script, install_styles
from rankdesk.console.widgets.feedback import show_messages, showing_errors
from rankdesk.console.widgets.forms import tracking_forms
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.unsaved import warn_before_unload
from rankdesk.core.actors import Actor, Right, Role

# Pages are grouped by what a person came to do. An entry is the script's name in `pages/`, the title, the
# icon and the right that opens it. A page that names no right is for admins alone. The first is the landing
# page.
MENU: dict[str, list[tuple[str, str, str] | tuple[str, str, str, Right]]] = {
    "": [
        ("search", "Search", "search", Right.ENTER),
        ("home", "Home rank", "home_pin", Right.ENTER),
    ],
    "Steer": [
        ("priorities", "Priorities", "low_priority", Right.SEE_INSIDE),
        ("strategies", "Strategies", "layers", Right.SEE_INSIDE),
        ("strategy_editor", "Strategy editor", "tune", Right.STEER),
        ("learning", "Learning", "model_training", Right.SEE_INSIDE),
        ("history", "History", "history", Right.SEE_INSIDE),
    ],
    "Evaluate": [
        ("compare", "Compare", "compare_arrows", Right.SEE_INSIDE),
        ("experiments", "Experiments", "science", Right.SEE_INSIDE),
    ],
    "Support": [
        ("requests", "Requests", "flag", Right.SEE_INSIDE),
        ("guest_searches", "Guests' searches", "manage_search", Right.SEE_INSIDE),
        ("prospect", "Not yet listed", "add_home", Right.SEE_INSIDE),
        ("how_ranking_works", "How ranking works", "help", Right.ENTER),
    ],
    "Data": [
        ("imports", "Import", "upload", Right.EDIT_DATA),
        ("health", "Data health", "ecg_heart", Right.SEE_INSIDE),
    ],
    "Settings": [
        ("markets", "Markets", "location_city", Right.SEE_INSIDE),
        ("jobs", "Jobs", "schedule", Right.SEE_INSIDE),
        ("access", "Access", "key", Right.ADMINISTER),
    ],
}
OFF_MENU = ("strategy_editor", "prospect")  # opened from Strategies and from Home rank
OWNERS_LANDING = "home"
LANDINGS = {Role.OWNER: OWNERS_LANDING, Role.EXECUTIVE: "compare"}


def show_console() -> None:
    """Run the console's script once: draw the header and the menu, then the page that the URL names."""
    st.set_page_config(layout="wide", page_icon=str(Path(__file__).with_name("icon.svg")))
    st.logo(str(Path(__file__).with_name("logo.svg")), size="large")
    st.html(Path(__file__).with_name("console.css"))
    install_styles("page.css")
    if (visitor := current_visitor()) is None:
        st.set_page_config(page_title="Sign in · Rankdesk")
        single_sign_on.continue_sign_on()
        return
    actor = current_actor()
    groups = {group: [_page(actor, *entry) for entry in entries] for group, entries in MENU.items()}
    if not actor.may(Right.SEE_INSIDE):  # an owner has too few pages for groups
        groups = {"": [page for pages in groups.values() for page in pages]}
    page = st.navigation(groups, position="top")
    st.set_page_config(page_title=f"{page.title} · Rankdesk")
    is_arriving = "has_arrived" not in st.session_state and not page.url_path and not st.query_params
    st.session_state["has_arrived"] = True
    if is_arriving and actor.role in LANDINGS:
        st.switch_page(page_path(LANDINGS[actor.role]))
    if visitor.sign_in:
        own_account_menu(visitor.sign_in.account)
    install_page_script()
    show_messages()
    with tracking_forms(), showing_errors():
        page.run()
    warn_before_unload()


def _page(actor: Actor, name: str, title: str, icon: str, right: Right = Right.ADMINISTER) -> st.Page:
    """Build a menu entry. A page that the actor may not open is hidden, and its URL shows a refusal."""
    if actor.may(right):
        return st.Page(
            page_path(name),
            title=title,
            icon=f":material/{icon}:",
            visibility="hidden" if name in OFF_MENU else "visible",
        )

    def refuse() -> None:
        st.title("This page is not for your role", anchor=False)
        st.markdown(f"Your role may not {right.value}. An admin can change your role.")
        st.page_link(page_path(OWNERS_LANDING), label="See where a home ranks", icon=":material/home_pin:")

    return st.Page(refuse, title=title, url_path=name, visibility="hidden")
