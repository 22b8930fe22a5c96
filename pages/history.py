"""The History page: the audit log of who changed what, when and why, with undo."""

import streamlit as st

from rankdesk.console.history.changes import change_panel, changes_table
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.core.actors import Right
from rankdesk.merchandising.history import list_changes

ACTIONS_BY_KIND = {
    "Priorities": ["priority"],
    "Strategies": ["strategy", "publish"],
    "Experiments": ["experiment"],
    "Homes and markets": ["home", "homes", "repost", "availability", "market", "market_deletion", "areas"],
    "Imports": ["import"],
}
if current_actor().may(Right.ADMINISTER):
    ACTIONS_BY_KIND["Accounts"] = ["account", "key"]
PAGE_SIZE = 200

text, kind = st.query_params.get("find", ""), st.query_params.get("kind")
limit = number_in_link("latest", PAGE_SIZE, 100_000)
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("History", anchor=False, width="content")
    st.text_input(
        "Find",
        placeholder="A home, a person, or words of a reason",
        icon=":material/search:",
        label_visibility="collapsed",
        **linked("find", text),
    )
    st.pills(
        "Kind",
        label_visibility="collapsed",
        **linked("kind", kind if kind in ACTIONS_BY_KIND else None, labels=list(ACTIONS_BY_KIND)),
    )

matches = list_changes(
    current_desk(), current_actor(), text=text, actions=ACTIONS_BY_KIND.get(kind or "", ()), limit=limit
)
if not matches:
    st.info("No change matches. Clear the words or the kind to see them all.")
    st.stop()

with st.container(horizontal=True, wrap=False, key="history_panes"):
    with st.container(key="change_list"):
        chosen = changes_table(matches)
        if len(matches) == limit:
            st.button(
                "Show older changes",
                type="tertiary",
                on_click=update_link,
                args=[{"latest": limit + PAGE_SIZE}],
            )
    with st.container(width=480, border=True, gap="xsmall", key="change_panel"):
        change_panel(chosen)
