"""Making, showing and revoking API keys."""

import shlex
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rankdesk.console.changes import local_time
from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.session import current_actor, current_desk, own_site
from rankdesk.console.text import plain
from rankdesk.console.text_table import text_table
from rankdesk.keys import WEBSITE, Key, Scope, create_key, list_keys, revoke_key
from strategies.phrases import count

NEW_KEY = "key_to_hand_over"
DUTIES = {
    Scope.SEARCH: "Search, and order homes",
    Scope.EVENTS: "Report clicks and bookings",
    Scope.HOMES: "Add and change homes",
    Scope.AVAILABILITY: "Block and free nights",
    Scope.PRIORITIES: "Set priorities",
    Scope.MEMBERS: "Erase a member's history",
    Scope.METRICS: "Read metrics, for Prometheus",
}
WIDTHS = (3, 1.3, 4, 3, 1.2)


def show_keys(beside: DeltaGenerator) -> None:
    """`beside` is the room next to the title."""
    keys = list_keys(current_desk(), current_actor())
    working, revoked = [one for one in keys if not one.revoked_at], [one for one in keys if one.revoked_at]

    with beside:
        st.link_button("API reference", f"{own_site()}/api/docs", icon=":material/open_in_new:")
        if st.button("New key", type="primary", icon=":material/add:"):
            _new_key_dialog()

    if working:
        st.markdown(f"**{count(len(working), 'key')}** can use the API. Give each program a key of its own.")
    else:
        st.info(
            "No key works yet, so the API answers nobody. "
            "Make one for your website to get its order from here."
        )
    _show_new_key(working)
    if working:
        _keys_table(working)
    if revoked:
        with st.expander(count(len(revoked), "revoked key")):
            _revoked_table(revoked)


@st.dialog("New key")
def _new_key_dialog() -> None:
    name = st.text_input("Who uses it", placeholder="Such as Website, or Booking system", autocomplete="off")
    with st.container(gap="xsmall"):
        st.markdown("It may")
        scopes = [scope for scope, duty in DUTIES.items() if st.checkbox(duty, scope in WEBSITE)]
    if st.button("Make the key", type="primary"):
        with showing_errors():
            st.session_state[NEW_KEY] = (
                name.strip(),
                create_key(current_desk(), current_actor(), name, scopes),
            )
            st.rerun()


def _show_new_key(working: list[Key]) -> None:
    name, token = st.session_state.get(NEW_KEY, ("", ""))
    key = next((one for one in working if one.name == name and token.startswith(one.hint)), None)
    if key is None:
        return
    with st.container(border=True, gap="xsmall"):
        st.markdown(
            f"**Copy the key for {plain(name)} now.** It cannot be shown again. "
            "Keep it on your server, never in a page or an app that guests load."
        )
        st.code(token, language=None)
        st.markdown("Try it:")
        st.code(_first_request(key, token), language=None, wrap_lines=True)
        st.button("Done", on_click=st.session_state.pop, args=[NEW_KEY, None])


def _first_request(key: Key, token: str) -> str:
    markets = current_desk().snapshot().markets
    can_search = markets and Scope.SEARCH in key.scopes
    path = f"search?{urlencode({'market': markets[0].name, 'page_size': 5})}" if can_search else "health"
    return shlex.join(["curl", "-H", f"Authorization: Bearer {token}", f"{own_site()}/api/v1/{path}"])


def _keys_table(keys: list[Key]) -> None:
    with st.container(border=True, gap="xsmall"):
        for column, title in zip(st.columns(WIDTHS), ("Used by", "Key", "Scopes", "Made"), strict=False):
            column.caption(title)
        for key in keys:
            name, hint, scopes, made, action = st.columns(WIDTHS, vertical_alignment="center")
            name.markdown(f"**{plain(key.name)}**")
            hint.markdown(plain(f"{key.hint}…"))
            scopes.markdown(" ".join(f":gray-badge[{scope}]" for scope in key.scopes))
            made.markdown(plain(f"{local_time(key.created_at)}, by {key.created_by}"))
            if action.button("Revoke", icon=":material/block:", key=f"revoke {key.hint} {key.name}"):
                _revoke_dialog(key)


def _revoked_table(keys: list[Key]) -> None:
    rows = [
        {
            "Used by": key.name,
            "Key": f"{key.hint}…",
            "Scopes": ", ".join(key.scopes),
            "Made": local_time(key.created_at),
            "Revoked": key.revoked_at and local_time(key.revoked_at),
        }
        for key in keys
    ]
    text_table(rows, "Revoked keys")


@st.dialog("Revoke this key?")
def _revoke_dialog(key: Key) -> None:
    st.markdown(
        f"**{plain(key.name)}** is refused from now on, by every server. "
        "To change keys without a gap, put a new one in place first."
    )
    if st.button("Revoke for good", type="primary"):
        with showing_errors():
            confirm(revoke_key(current_desk(), current_actor(), key.name))
            st.rerun()
