"""The form that sets one home's priority, and previews its effect before it is saved."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from rankdesk.console.priorities.dates import (
    date_fields,
    dated_priority,
    dates_button,
    set_dates,
    show_refusal,
    why_dates_are_refused,
)
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, WriteResult, page_form
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text import plain
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.merchandising.priorities.edits import Edit, end_priorities, save_priorities
from rankdesk.merchandising.priorities.rank_targets import priority_needed, priority_weight
from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.merchandising.priorities.text import describe_in_full, describe_priority
from rankdesk.merchandising.priorities.timeline import priorities_of
from rankdesk.merchandising.priorities.what_if import applies_to, dated_in_force, what_if
from rankdesk.search.searches import Query, prepare_query
from rankdesk.tracking.tastes import read_taste
from strategies.engine import Ranking
from strategies.index.priorities import Priority


class AfterSave(NamedTuple):
    """The search, prepared again after a priority is stored, and the home's rank in it (0 if absent)."""

    query: Query
    rank: int


def priority_form(query: Query, ranking: Ranking, row: int, on_saved: Callable[[AfterSave], None]) -> None:
    """Draw the priority form of the home in `row`. `on_saved` follows a save or an end, and may run twice."""
    homes = ranking.catalog.homes
    home_id, base_priority = homes["id"][row], int(homes["priority"][row])
    form = page_form("priority", home_id, seen=query.snapshot.revision)

    def save() -> WriteResult[AfterSave]:
        edit = Edit(home_id, dated_priority(form, form["Priority"]), form.seen)
        save_priorities(current_desk(), current_actor(), [edit], form["Reason"], as_of=query.request.as_of)
        return _search_again(query, ranking, home_id, f"Saved priority {describe_in_full(edit.priority)}.")

    def end(stored: StoredPriority) -> WriteResult[AfterSave]:
        end_priorities(current_desk(), current_actor(), [stored], form["Reason"].strip() or "Ended early")
        return _search_again(query, ranking, home_id, f"Ended priority {describe_priority(stored.priority)}.")

    warn_if_priority_is_ignored(ranking)
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        form.field(
            st.number_input, "Priority", base_priority, min_value=0, max_value=100, required=True, width=150
        )
        form.field(st.text_input, "Reason", placeholder="Why it changes", max_chars=MAX_REASON_LENGTH)
    with st.container(horizontal=True, gap="xxsmall"):
        form.submit("Save priority", save, then=on_saved, override="Replace theirs")
        dates_button(form)
        _target_rank_popover(ranking, row, form)
    refusal = why_dates_are_refused(form, query)
    show_refusal(form, refusal)
    date_fields(form, query)
    priority = dated_priority(form, form["Priority"])
    if not refusal and form["Priority"] is not None and priority != Priority(base_priority):
        st.caption(_describe_outcome(ranking, row, priority))
    for stored in priorities_of(current_desk(), current_actor(), home_id, query.search.today):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            kind = "Dated, and wins over the standing one:" if stored.priority.is_dated else "Standing:"
            st.caption(
                plain(f"{kind} {describe_priority(stored.priority)}. “{stored.reason}”, by {stored.author}.")
            )
            if stored.priority.is_dated:
                form.submit(
                    "End", partial(end, stored), name=f"end {stored.id}", then=on_saved, type="tertiary"
                )


def warn_if_priority_is_ignored(ranking: Ranking) -> None:
    """Show a notice if the ranking's strategy gives priority no weight."""
    if not priority_weight(ranking.strategy):
        st.caption(":orange[:material/info:] This strategy ignores priority, so a boost moves nothing here.")


def _describe_outcome(ranking: Ranking, row: int, priority: Priority) -> str:
    catalog, search = ranking.catalog, ranking.search
    outcome = what_if(ranking, [Edit(catalog.homes["id"][row], priority)])
    before, after = outcome.edited.before[0], outcome.edited.after[0]
    text = f"Priority {describe_in_full(priority)}."
    if not before:
        return f"{text} No priority brings back a home that a filter removed."
    if before == after:
        text += f" If saved, it stays at rank {after:,} in this search"
        if not applies_to(search, priority):
            return f"{text}, which those dates leave out."
        if not priority.is_dated and (dated := dated_in_force(catalog, search, row)):
            return f"{text}, where its dated priority of {dated.score} wins."
        return f"{text}."
    text += f" If saved, it moves from rank {before:,} to **{after:,}**."
    for moves, verb in ((outcome.leaving, "drops off"), (outcome.entering, "enters")):
        others = [other for other in moves.rows if other != row]
        text += "".join(f" {plain(home_name(catalog, other))} {verb} page one." for other in others)
    return text


def _search_again(query: Query, before: Ranking, home_id: str, confirmation: str) -> WriteResult[AfterSave]:
    """Run the search after a save, and add to the confirmation where the home went, if it is a result."""
    new_query = prepare_query(current_desk(), query.request, read_taste=read_taste)
    old, new = (
        int(ranking.ranks_of(ranking.catalog.homes.rows_of([home_id]))[0])
        for ranking in (before, new_query.run())
    )
    if old and new:
        move = f"stays at rank {new:,}" if new == old else f"moved from rank {old:,} to {new:,}"
        confirmation += f" The home {move}."
    return WriteResult(AfterSave(new_query, new), confirmation)


def _target_rank_popover(ranking: Ranking, row: int, form: Form) -> None:
    """Draw a popover that finds the priority which would bring the home to a target rank."""
    key = f"aim_{form.scope}"
    panel = st.popover("What would it take?", type="tertiary", key=key, on_change="rerun")

    def use(priority: Priority) -> None:
        form.set("Priority", priority.score)
        set_dates(form, priority)
        st.session_state[key] = False

    # It has its full size before it opens, which is when the browser picks the side that has room for it.
    with panel, st.container(width=300, height=190, border=False, gap="xsmall"):
        target = st.number_input("Rank to reach", 1, None, min(10, ranking.search.market.page_size))
        if not panel.open:
            return
        needed = priority_needed(ranking, row, target, dated_priority(form, 0))
        st.markdown(plain(needed.reason))
        if needed.priority:
            st.button(f"Use priority {needed.priority.score}", on_click=use, args=[needed.priority])
