"""The browser's warning before a reload or closing the tab, which would lose the session's drafts."""

import streamlit as st

PRIORITY_DRAFT = "priority_draft"
STRATEGY_DRAFTS = "strategy_drafts"
# The handler stays installed for good, so it looks for the span, which is only drawn while there is a draft.
GUARD = """<span id="unsaved" hidden></span><script>
onbeforeunload = (event) => { if (document.getElementById("unsaved")) event.preventDefault(); };
</script>"""


def warn_before_unload() -> None:
    """Turn the warning on if the session has an unsaved draft of priorities or of a strategy."""
    strategies = st.session_state.get(STRATEGY_DRAFTS, {}).values()
    if st.session_state.get(PRIORITY_DRAFT) or any(draft.is_edited for draft in strategies):
        st.html(GUARD, unsafe_allow_javascript=True)
