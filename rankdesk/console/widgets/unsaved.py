"""Drafts live in the tab's session, so the browser asks before a reload or closing the tab would end it."""

import streamlit as st

PRIORITY_DRAFT = "priority_draft"
STRATEGY_DRAFTS = "strategy_drafts"
# The handler outlives the mark, which goes with the last draft.
GUARD = """<span id="unsaved" hidden></span><script>
onbeforeunload = (event) => { if (document.getElementById("unsaved")) event.preventDefault(); };
</script>"""


def guard_unsaved() -> None:
    strategies = st.session_state.get(STRATEGY_DRAFTS, {}).values()
    if st.session_state.get(PRIORITY_DRAFT) or any(draft.is_edited for draft in strategies):
        st.html(GUARD, unsafe_allow_javascript=True)
