"""The session's unsaved edits in the table of homes: typed priorities (the draft) and ticked rows."""

import streamlit as st

from rankdesk.console.widgets.unsaved import PRIORITY_DRAFT
from rankdesk.merchandising.priorities.edits import Edit
from strategies.engine import Ranking
from strategies.index.priorities import Priority

TICKS_KEY = "priority_ticks"


def draft_edits() -> dict[str, Edit]:
    """Return the typed priorities by home id, valid or not. They outlast filters, searches and pages."""
    edits: dict[str, Edit] = st.session_state.setdefault(PRIORITY_DRAFT, {})
    return edits


def put_in_draft(home_id: str, score: int, seen: int) -> None:
    """Set a home's draft priority. A home already in the draft keeps the revision of its first edit."""
    earlier = draft_edits().get(home_id)
    draft_edits()[home_id] = Edit(home_id, Priority(score), earlier.seen if earlier else seen)


def ticked_homes() -> dict[str, int]:
    """Return the ticked homes' ids, listed or not, each with the revision of the table it was ticked in."""
    ticked: dict[str, int] = st.session_state.setdefault(TICKS_KEY, {})
    return ticked


def clear_ticks() -> None:
    ticked_homes().clear()
    redraw_table()


def drop_absent_homes(ranking: Ranking) -> None:
    """Drop the edits of homes that were deleted, and the ticks of any that are not in this market."""
    homes, edits, ticked = ranking.catalog.homes, draft_edits(), ticked_homes()
    for home_id, row in zip(ids := list(edits), homes.rows_of(ids), strict=True):
        if row < 0:
            del edits[home_id]
    for home_id, row in zip(ids := list(ticked), homes.rows_of(ids), strict=True):
        if row < 0 or homes["market"][row] != ranking.search.market.id:
            del ticked[home_id]


def table_generation() -> int:
    """Return a counter that rises whenever the table must be rebuilt from the draft and the database."""
    return int(st.session_state.get("draft_round", 0))


def redraw_table() -> None:
    st.session_state["draft_round"] = table_generation() + 1
