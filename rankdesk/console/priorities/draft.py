"""The priorities that this person has typed and not yet saved, and the panel that saves them."""

from dataclasses import replace
from datetime import date

import streamlit as st

from rankdesk.console.feedback import attempt, confirm, show_refusal
from rankdesk.console.priorities.dates import chosen_dates, priority_dates
from rankdesk.console.priorities.outcome import show_outcome
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.unsaved import PRIORITY_DRAFT
from rankdesk.priorities.edits import Edit, PriorityConflictError, save_priorities
from strategies.engine import Ranking
from strategies.phrases import count
from strategies.priorities import Priority


def draft() -> dict[str, Edit]:
    """By home id. It outlasts filters, searches and visits to other pages."""
    edits: dict[str, Edit] = st.session_state.setdefault(PRIORITY_DRAFT, {})
    return edits


def draft_round() -> int:
    """A number that goes up whenever the table must be drawn afresh from the draft and the database."""
    return int(st.session_state.get("draft_round", 0))


def redraw_table() -> None:
    st.session_state["draft_round"] = draft_round() + 1


def draft_panel(ranking: Ranking, as_of: date | None) -> None:
    _forget_removed_homes(ranking)
    key = f"draft_{st.session_state.setdefault('drafts_closed', 0)}"
    st.markdown(f"**{count(len(draft()), 'unsaved change')}**")
    st.text_input("Reason", placeholder="Why these priorities change", key=f"{key}_reason")
    with st.container(horizontal=True, gap="xsmall"):
        first = st.container(width="content")
        priority_dates(key)
        st.button("Discard", type="tertiary", on_click=_close)
    first.button("Save changes", type="primary", on_click=_save, args=[key, as_of])
    show_refusal("draft")
    show_outcome(ranking, _dated(key))


def _forget_removed_homes(ranking: Ranking) -> None:
    ids = list(draft())
    for home_id, row in zip(ids, ranking.catalog.homes.rows_of(ids), strict=True):
        if row < 0:
            del draft()[home_id]


def _dated(key: str) -> list[Edit]:
    dates = chosen_dates(key)
    return [replace(edit, priority=Priority(edit.priority.score, **dates)) for edit in draft().values()]


def _save(key: str, as_of: date | None) -> None:
    with attempt("draft"):
        try:
            saved = save_priorities(
                current_desk(), current_actor(), _dated(key), st.session_state[f"{key}_reason"], as_of=as_of
            )
        except PriorityConflictError as conflict:
            # Their edit stands and shows in the table. Typing over it again is then a choice.
            for home_id in conflict.home_ids:
                del draft()[home_id]
            redraw_table()
            rest = " Your other changes are still here, unsaved." if draft() else ""
            raise PriorityConflictError(
                f"{conflict} The table now shows that.{rest}", conflict.home_ids
            ) from None
        confirm(
            f"Saved the priority of {count(saved.homes, 'home')}."
            if saved.homes
            else "Nothing was different."
        )
        _close()


def _close() -> None:
    draft().clear()
    st.session_state["drafts_closed"] += 1
    redraw_table()
