"""The panel that shows what the table's unsaved priorities would do, and saves them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import streamlit as st

from rankdesk.console.priorities.dates import (
    date_fields,
    dated_priority,
    dates_button,
    show_refusal,
    why_dates_are_refused,
)
from rankdesk.console.priorities.draft import clear_ticks, draft_edits, redraw_table
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.feedback import show_error
from rankdesk.console.widgets.forms import Form, page_form
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.priority_outcome import show_outcome, show_overrides
from rankdesk.core.errors import RankdeskError
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.merchandising.priorities.edits import (
    Edit,
    PriorityConflictError,
    overrides_of,
    save_priorities,
    why_invalid,
)
from rankdesk.merchandising.priorities.text import describe_batch_dates
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun
from strategies.engine import Ranking
from strategies.index.priorities import Priority


def draft_panel(query: Query, ranking: Ranking) -> None:
    """Draw the draft's reason, dates and Save button, and a preview of how the ranking would change."""
    form = _form()
    st.markdown(f"**{count_noun(len(draft_edits()), 'unsaved change')}**")
    form.field(
        st.text_input, "Reason", placeholder="Why these priorities change", max_chars=MAX_REASON_LENGTH
    )
    with st.container(horizontal=True, gap="xsmall"):
        form.submit("Save changes", partial(_save, form, query, draft_edits()), then=clear_ticks)
        dates_button(form)
        st.button("Discard", type="tertiary", on_click=_discard, args=[form])
    refusal = _first_invalid_score(query, draft_edits()) or why_dates_are_refused(form, query)
    show_refusal(form, refusal)
    date_fields(form, query)
    if refusal:
        return
    edits = _with_form_dates(form, draft_edits())
    if overrides := overrides_of(current_desk(), current_actor(), edits, query.request.as_of):
        show_overrides(ranking.catalog, overrides)
        homes = {override.home_id for override in overrides}
        st.button(
            f"Leave out {count_noun(len(homes), 'home')}", on_click=_leave_out, args=[draft_edits(), homes]
        )
    show_outcome(ranking, edits)


def show_last_refusal() -> None:
    """Show why the last save was refused, for when the refusal emptied the draft and so hid its panel."""
    if refusal := _form().take_refusal():
        show_error(refusal)


def _form() -> Form:
    """Return the form of the draft's reason and dates, which lasts as long as its priorities do."""
    return page_form("priority draft", outlasts_page=True)


def _first_invalid_score(query: Query, edits: dict[str, Edit]) -> str | None:
    for score, home_id in {edit.priority.score: edit.home_id for edit in edits.values()}.items():
        if cause := why_invalid(Priority(score)):
            name = home_name(query.snapshot.catalog, query.snapshot.row_of(home_id))
            return f"{cause} Correct “Set to” for {name}."
    return None


def _with_form_dates(form: Form, edits: dict[str, Edit]) -> list[Edit]:
    dated = {score: dated_priority(form, score) for score in {edit.priority.score for edit in edits.values()}}
    return [replace(edit, priority=dated[edit.priority.score]) for edit in edits.values()]


def _save(form: Form, query: Query, edits: dict[str, Edit]) -> str:
    dated = _with_form_dates(form, edits)
    try:
        save_priorities(current_desk(), current_actor(), dated, form["Reason"], as_of=query.request.as_of)
    except PriorityConflictError as conflict:
        # Drop the conflicting edits, so that the table shows the other user's values before any overwrite.
        _leave_out(edits, conflict.home_ids)
        rest = " Your other changes are still here, unsaved." if edits else ""
        raise RankdeskError(f"{conflict} The table now shows that.{rest}") from None
    edits.clear()
    when = describe_batch_dates(edit.priority for edit in dated)
    return f"Saved the priority of {count_noun(len(dated), 'home')}, {when}."


def _leave_out(edits: dict[str, Edit], home_ids: Iterable[str]) -> None:
    redraw_table()  # first, since Streamlit may stop the run here
    for home_id in home_ids:
        edits.pop(home_id, None)


def _discard(form: Form) -> None:
    form.reset()
    draft_edits().clear()
    clear_ticks()
