"""The search box and list of matches that choose the home for the “Where does my home rank” page."""

import streamlit as st

from rankdesk.analysis.rank_reports.lookup import HomeMatches, find_homes
from rankdesk.console.session import current_actor
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.search.results import page_of_rank
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.phrases import count_noun
from strategies.index.catalog import Catalog
from strategies.index.text import without_invisible

LAST_HOME_KEY = "last_home"
MATCHES_PER_PAGE, MAX_MATCHES = 10, 1000


def choose_home(snapshot: Snapshot) -> str | None:
    """Draw the title and the search box. Return the chosen home's id, or list the matches and return None.

    The typed text is stored in the URL, so that Back returns to the matches or to the previous home.
    """
    actor, catalog = current_actor(), snapshot.catalog
    is_staff = actor.may(Right.SEE_INSIDE)
    owned = None if is_staff else find_homes(catalog, actor, limit=MATCHES_PER_PAGE)
    # The search bar drops the home from the URL when its market changes, so fall back on the last one.
    is_searching = st.query_params.get("view") == "search"
    home_id = st.query_params.get("home") or (is_searching and st.session_state.get(LAST_HOME_KEY))
    typed = text = ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Where does my home rank", anchor=False, width="content")
        if owned is None or owned.total > 1:
            typed = st.query_params.get("find", "")
            text = without_invisible(typed)
            st.text_input(
                "Find a home",
                placeholder="A home's name, id or owner" if is_staff else "Name or id of one of your homes",
                type="search",
                icon=":material/search:",
                label_visibility="collapsed",
                live=True,
                **linked("find", typed, resets=["list"]),
            )
            if owned and home_id:
                st.button("All your homes", on_click=_open_home, args=[None])
        if is_staff:
            st.page_link(page_path("prospect"), label="A home not yet listed", icon=":material/add_home:")
    if text or not home_id:
        found = find_homes(catalog, actor, text, MAX_MATCHES)
        if found.total != 1:
            _show_matches(catalog, found, text, is_staff)
            return None
        if (only := catalog.homes["id"][found.rows[0]]) != home_id:
            st.query_params.from_dict({"find": typed} if text else {})
            home_id = only
    st.session_state[LAST_HOME_KEY] = home_id
    update_link({"home": home_id})
    return str(home_id)


def identifying_details(catalog: Catalog, row: int) -> str:
    """Return the market, facts, id and owner that tell a home from others with the same name."""
    homes = catalog.homes
    owner = homes["owner_id"][row]
    parts = [
        catalog.market_of(row).name,
        home_facts(catalog, row),
        f"id {homes['id'][row]}",
        owner and f"owner {owner}",
    ]
    return " · ".join(filter(None, parts))


def _open_home(home_id: str | None) -> None:
    st.query_params.from_dict({"home": home_id} if home_id else {})


def _show_matches(catalog: Catalog, found: HomeMatches, text: str, is_staff: bool) -> None:
    if not found.total:
        if text:
            whose = "No home" if is_staff else "None of your homes"
            st.info(plain(f"{whose} matches “{text}”. Try one word of its name, or part of its id."))
        else:
            st.info("No home is linked to your account yet. Ask support to link yours.")
        return
    pages = page_of_rank(len(found.rows), MATCHES_PER_PAGE)
    page = number_in_link("list", 1, pages)
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        narrow = f", or type{' more' if text else ''} to narrow them" if pages > 1 else ""
        st.markdown(f"**{count_noun(found.total, 'home')}**{' found' if text else ''}. Choose one{narrow}.")
        if pages > 1:
            st.pagination(pages, width=320, **linked("list", page))
    for row in found.rows[(page - 1) * MATCHES_PER_PAGE : page * MATCHES_PER_PAGE].tolist():
        home_id = catalog.homes["id"][row]
        with st.container(gap=None):
            label = f":primary[**{plain(home_name(catalog, row))}**]"
            st.button(
                label,
                type="tertiary",
                size="small",
                key=f"open_{home_id}",
                on_click=_open_home,
                args=[home_id],
            )
            hidden = "" if catalog.homes["active"][row] else ":gray-badge[Deactivated] "
            st.caption(hidden + plain(identifying_details(catalog, row)))
