"""The Access page's view of API keys: lists them, creates them and revokes them."""

import shlex
from urllib.parse import urlencode

import streamlit as st

from rankdesk.admin.keys import (
    MAX_KEY_NAME_LENGTH,
    WEBSITE_SCOPES,
    Key,
    Scope,
    create_key,
    list_keys,
    revoke_key,
)
from rankdesk.console.session import current_actor, current_desk, site_origin
from rankdesk.console.streamlit_internals import Container
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.layout import card, card_text
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from rankdesk.console.widgets.times import local_time
from rankdesk.core.errors import RankdeskError
from strategies.base.phrases import count_noun
from strategies.index.text import without_invisible

SCOPE_LABELS = {
    Scope.SEARCH: "Search, and order homes",
    Scope.EVENTS: "Report clicks and bookings",
    Scope.HOMES: "Add and change homes",
    Scope.AVAILABILITY: "Block and free nights",
    Scope.PRIORITIES: "Set priorities",
    Scope.MEMBERS: "Erase a member's history",
    Scope.METRICS: "Read metrics, for Prometheus",
}


def show_keys(toolbar: Container) -> None:
    """Draw the API keys. Their buttons go in `toolbar`, the container next to the page's title."""
    seen = current_desk().snapshot().revision
    keys = list_keys(current_desk(), current_actor())
    active, revoked = [key for key in keys if not key.revoked_at], [key for key in keys if key.revoked_at]

    with toolbar:
        st.link_button("API reference", f"{site_origin()}/api/docs", icon=":material/open_in_new:")
        st.button("New key", type="primary", icon=":material/add:", on_click=_new_key_dialog)

    if active:
        st.markdown(
            f"**{count_noun(len(active), 'key')}** can use the API. Give each program a key of its own."
        )
    else:
        st.info(
            "No key works yet, so the API answers nobody. "
            "Make one for your website to get its order from here."
        )
    for key in active:
        if (token := _new_tokens().get(key.name)) and token.startswith(key.hint):
            _show_new_key(key, token)
    for key in active:
        _key_card(key, seen)
    if revoked:
        with st.expander(count_noun(len(revoked), "revoked key")):
            _revoked_table(revoked)


@dialog("New key")
def _new_key_dialog(form: Form) -> None:
    tokens = _new_tokens()

    def save() -> None:
        scopes = [scope for scope in Scope if form[scope]]
        if not scopes:
            raise RankdeskError("Tick at least one thing that the key may do.")
        name = without_invisible(form["Who uses it"])
        tokens[name] = create_key(current_desk(), current_actor(), name, scopes)

    hint = "Such as Website, or Booking system"
    form.field(
        st.text_input,
        "Who uses it",
        placeholder=hint,
        autocomplete="off",
        max_chars=MAX_KEY_NAME_LENGTH,
        required=True,
    )
    with st.container(gap="xsmall"):
        st.markdown("It may")
        for scope, label in SCOPE_LABELS.items():
            form.field(st.checkbox, label, scope in WEBSITE_SCOPES, name=scope)
    form.submit("Make the key", save)


def _new_tokens() -> dict[str, str]:
    """Return the tokens created in this browser tab and not yet dismissed, by key name."""
    tokens: dict[str, str] = st.session_state.setdefault("keys_to_hand_over", {})
    return tokens


def _show_new_key(key: Key, token: str) -> None:
    def dismiss() -> None:
        _new_tokens().pop(key.name, None)

    with st.container(border=True, gap="xsmall"):
        st.markdown(
            f"**Copy the key for {plain(key.name)} now.** It cannot be shown again. "
            "Keep it on your server, never in a page or an app that guests load."
        )
        st.code(token, language=None, wrap_lines=True)
        st.markdown("Try it:")
        st.code(_example_request(key, token), language=None, wrap_lines=True)
        st.button("Done", key=f"copied {key.id}", on_click=dismiss)


def _example_request(key: Key, token: str) -> str:
    """Build a curl command that tries a new key: a search if it may search, else the health check."""
    markets = current_desk().snapshot().markets
    can_search = markets and Scope.SEARCH in key.scopes
    path = f"search?{urlencode({'market': markets[0].name, 'page_size': 5})}" if can_search else "health"
    return shlex.join(["curl", "-H", f"Authorization: Bearer {token}", f"{site_origin()}/api/v1/{path}"])


def _key_card(key: Key, seen: int) -> None:
    with card():
        with card_text(f"name_{key.id}"):
            st.markdown(f"**{plain(key.name)}**")
            st.caption(plain(f"{key.hint}… · Made {local_time(key.created_at)}, by {key.created_by}"))
        with st.container(key=f"card_text_scopes_{key.id}"):
            st.markdown(" ".join(f":gray-badge[{SCOPE_LABELS[scope]}]" for scope in key.scopes))
        st.button(
            "Revoke",
            icon=":material/block:",
            key=f"revoke {key.id}",
            on_click=_revoke_dialog,
            args=[key, seen],
        )


def _revoked_table(keys: list[Key]) -> None:
    rows = [
        {
            "Used by": key.name,
            "Key": f"{key.hint}…",
            "Could": "; ".join(SCOPE_LABELS[scope] for scope in key.scopes),
            "Made": local_time(key.created_at),
            "Revoked": key.revoked_at and local_time(key.revoked_at),
        }
        for key in keys
    ]
    text_table(rows, "Revoked keys")


@dialog("Revoke this key?")
def _revoke_dialog(form: Form, key: Key, seen: int) -> None:
    st.markdown(
        f"**{plain(key.name)}** ({plain(key.hint)}…) is refused from now on, by every server. "
        "To change keys without a gap, put a new one in place first."
    )
    form.submit("Revoke for good", lambda: revoke_key(current_desk(), current_actor(), key.name, seen=seen))
