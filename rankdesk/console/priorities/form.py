"""Setting one home's priority, with what it would do shown before it is saved."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from rankdesk.console.feedback import attempt, show_refusal
from rankdesk.console.home_words import home_name
from rankdesk.console.priorities.dates import chosen_dates, priority_dates
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.priorities.edits import Edit, end_priorities, save_priorities
from rankdesk.priorities.needed import priority_needed, priority_weight
from rankdesk.priorities.stored import StoredPriority
from rankdesk.priorities.timeline import priorities_of
from rankdesk.priorities.what_if import what_if
from rankdesk.priorities.wording import describe
from rankdesk.searches import Query
from strategies.engine import Ranking
from strategies.priorities import Priority

SAVES = "priority_saves"


def priority_form(query: Query, ranking: Ranking, row: int, on_saved: Callable[[], None]) -> None:
    homes, state = ranking.catalog.homes, st.session_state
    home_id, standing = homes["id"][row], int(homes["priority"][row])
    # A key of its own for each home and save, so that the form starts afresh.
    key = f"priority_{state.get(SAVES, 0)}_{home_id}"
    if f"{key}_score" not in state:
        state[f"{key}_score"], state[f"{key}_seen"] = standing, query.snapshot.revision

    def saving(write: Callable[[], Any]) -> None:
        with attempt("priority"):
            # A refusal names the other person's change; saving again after that is a choice.
            try:
                write()
            finally:
                state[f"{key}_seen"] = current_desk().snapshot().revision
            state[SAVES] = state.get(SAVES, 0) + 1
            on_saved()

    def edit() -> Edit:
        return Edit(home_id, Priority(state[f"{key}_score"], **chosen_dates(key)), state[f"{key}_seen"])

    def save() -> None:
        saving(
            lambda: save_priorities(
                current_desk(), current_actor(), [edit()], state[f"{key}_reason"], as_of=query.request.as_of
            )
        )

    def end(one: StoredPriority) -> None:
        reason = state[f"{key}_reason"] or "Ended early"
        saving(lambda: end_priorities(current_desk(), current_actor(), [one], reason))

    show_if_priority_is_idle(ranking)
    with st.container(horizontal=True, wrap=False, vertical_alignment="bottom", gap="xsmall"):
        score = st.number_input("Priority", 0, 100, step=1, key=f"{key}_score", width=110)
        st.text_input("Reason", placeholder="Why it changes", key=f"{key}_reason")
    preview = st.container()
    with st.container(horizontal=True, gap="xxsmall"):
        save_button = st.container(width="content")
        priority_dates(key)
        _what_would_it_take(ranking, row, key)
    save_button.button("Save priority", type="primary", on_click=save)
    show_refusal("priority")
    if score != standing or edit().priority.is_dated:
        preview.caption(_outcome_words(ranking, edit()))
    for one in priorities_of(current_desk(), current_actor(), home_id, query.search.today):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            kind = "Dated, and wins over the standing one:" if one.priority.is_dated else "Standing:"
            st.caption(plain(f"{kind} {describe(one.priority)}. “{one.reason}”, by {one.author}."))
            if one.priority.is_dated:
                st.button("End", type="tertiary", key=f"end_{one.id}", on_click=end, args=[one])


def show_if_priority_is_idle(ranking: Ranking) -> None:
    if not priority_weight(ranking.strategy):
        st.caption(":orange[:material/info:] This strategy ignores priority, so a boost moves nothing here.")


def _outcome_words(ranking: Ranking, edit: Edit) -> str:
    outcome = what_if(ranking, [edit])
    before, after = outcome.edited.before[0], outcome.edited.after[0]
    if not before:
        return "No priority brings back a home that a filter removed."
    if before == after:
        return f"If saved, it stays at rank {after:,} in this search."
    words = f"If saved, it moves from rank {before:,} to **{after:,}**."
    for moves, verb in ((outcome.leaving, "drops off"), (outcome.entering, "enters")):
        others = [row for row in moves.rows if row != outcome.edited.rows[0]]
        words += "".join(f" {plain(home_name(ranking.catalog, row))} {verb} page one." for row in others)
    return words


def _what_would_it_take(ranking: Ranking, row: int, key: str) -> None:
    panel = st.popover("What would it take?", type="tertiary", key=f"{key}_aim", on_change="rerun")
    if not panel.open:
        return

    def use(score: int) -> None:
        st.session_state[f"{key}_score"], st.session_state[f"{key}_aim"] = score, False

    with panel, st.container(width=280):
        target = st.number_input("Rank to reach", 1, None, 10)
        needed = priority_needed(ranking, row, target)
        st.markdown(plain(needed.reason))
        if needed.priority is not None:
            st.button(f"Use priority {needed.priority.score}", on_click=use, args=[needed.priority.score])
