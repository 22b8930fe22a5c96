"""The Import page's controls for priorities: the reason, conflicts since the preview, and unread dates."""

from typing import Any

import streamlit as st

from rankdesk.console.importing.mapping import map_column
from rankdesk.console.importing.upload import Upload
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.feedback import show_error
from rankdesk.console.widgets.text import plain
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.merchandising.priorities.edits import PriorityConflictError
from rankdesk.merchandising.priorities.sheet_import import UnreadDatesError


def priority_choices(upload: Upload, layout: Layout, market: str | None) -> dict[str, Any]:
    """Ask for the reason, and return it with `seen`, the revision of the first preview.

    Later previews keep that revision, because one can be drawn in the instant before Import is clicked.
    """
    reason = st.text_input(
        "Reason",
        placeholder="Reason, for rows that give none",
        max_chars=MAX_REASON_LENGTH,
        key=upload.key("reason"),
        label_visibility="collapsed",
        width=420,
    )
    seen = st.session_state.setdefault(upload.key("seen"), current_desk().snapshot().revision)
    return {"reason": reason, "seen": seen}


def offer_new_preview(upload: Upload, conflict: PriorityConflictError) -> None:
    """Show that priorities have changed since the preview, with a button that previews them afresh."""
    show_error(conflict)
    st.button("Preview it again", on_click=st.session_state.pop, args=[upload.key("seen"), None])


def ask_about_dates(upload: Upload, error: UnreadDatesError) -> None:
    """Ask about date columns that were not mapped, with a button that declares them irrelevant."""
    st.warning(plain(f"{error.headline} Choose below which of a priority's dates they are."))
    st.button("They are not a priority's dates", on_click=map_column, args=[upload, "live_until", None])
