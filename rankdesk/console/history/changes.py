"""The History page's table of changes, and the panel that shows one change and undoes it."""

from collections.abc import Callable
from datetime import UTC, datetime

import pandas as pd
import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import digest
from rankdesk.console.widgets.forms import Form, dialog, write_button
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import HEADER_HEIGHT, TALL_ROW_HEIGHT
from rankdesk.console.widgets.times import local_time
from rankdesk.core.actors import RIGHT_BY_ACTION
from rankdesk.ingest.undo import undo_period
from rankdesk.inventory.markets import LABELS
from rankdesk.merchandising.history import Change, priority_steps, undo, undone_by
from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.merchandising.priorities.text import describe_dates
from strategies.base.fields import FIELDS
from strategies.base.phrases import count_noun
from strategies.index.homes import DEFAULT_PRIORITY


def changes_table(changes: list[Change]) -> Change:
    """Draw the changes and return the selected one, by default the latest."""
    # Look the clicked row up among the ids last drawn, since a new change may have shifted the rows.
    key, drawn_ids = st.session_state.get("changes_drawn", ("changes", []))
    clicked = st.session_state.get(key, {}).get("selection", {}).get("rows", [])
    ids = [change.id for change in changes]
    index = ids.index(drawn_ids[clicked[0]]) if clicked and drawn_ids[clicked[0]] in ids else 0
    key = f"changes_{hash(tuple(ids))}"
    st.session_state["changes_drawn"] = (key, ids)
    table = pd.DataFrame(
        [(change.summary, local_time(change.at), change.actor, change.reason) for change in changes],
        columns=["What", "When", "Who", "Why"],  # a phone shows only the first
    )
    widths = {"What": 300, "When": 90, "Who": 135, "Why": 215}
    st.dataframe(
        table,
        key=key,
        on_select="rerun",
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [index]}},
        hide_index=True,
        placeholder="",
        row_height=TALL_ROW_HEIGHT,
        height=HEADER_HEIGHT + TALL_ROW_HEIGHT * min(len(table), 10),
        column_config={name: st.column_config.Column(width=width) for name, width in widths.items()},
    )
    return changes[index]


def change_panel(change: Change) -> None:
    """Draw one change's details, with an undo button if the user may undo it and any of it is left."""
    st.markdown(f"**{plain(change.summary)}**")
    st.caption(plain(f"Change {change.id}, by {change.actor} on {local_time(change.at)}"))
    if change.reason:
        st.markdown(plain(f"“{change.reason}”"))
    may_undo = change.can_be_undone and current_actor().may(RIGHT_BY_ACTION[change.action])
    buttons = st.container(horizontal=True)
    ticked: Callable[[], set[str]] = set
    if change.action == "priority":
        ticked, is_in_effect = _show_priority_steps(change, may_undo)
        may_undo &= is_in_effect
    elif change.action == "import":
        may_undo &= _show_import(change)
    elif change.can_be_undone:
        may_undo &= _show_undo(change) is None
        _show_field_changes(change)
    if may_undo and change.action == "import":
        if buttons.button("Undo this import", icon=":material/undo:", key=f"undo_import_{change.id}"):
            _undo_import_dialog(change)
    elif may_undo:
        with buttons:
            write_button(
                f"Undo for {len(ticked()):,} ticked" if ticked() else "Undo this change",
                lambda: undo(current_desk(), current_actor(), change.id, ticked() or None),
                "undo",
                change.id,
                icon=":material/undo:",
            )


def _show_undo(change: Change) -> Change | None:
    """Show who undid an import or an edit, if anyone has, and return the change that undid it."""
    if undo_change := undone_by(current_desk(), current_actor(), change.id):
        st.info(
            plain(f"{undo_change.summary} ({undo_change.actor}, {local_time(undo_change.at)})."),
            icon=":material/undo:",
        )
    return undo_change


def _show_import(change: Change) -> bool:
    """Draw an import's confirmed concerns and notes. Return whether any of it may be left to undo."""
    details, desk = change.details, current_desk()
    for concern in details.get("concerns", []):
        st.markdown(plain(f"Confirmed: {concern}"))
    if file := details.get("file"):
        st.caption(plain(" ".join([f"From {file}.", *details.get("notes", [])])))
    if not change.can_be_undone:
        return False
    undo_change = _show_undo(change)
    if change.at < datetime.now(UTC) - (period := undo_period(desk.settings)):
        st.caption(f"An import can be undone for {count_noun(period.days, 'day')}.")
        return False
    return not undo_change or undo_change.details["is_partial"]


@dialog("Undo this import?")
def _undo_import_dialog(form: Form, change: Change) -> None:
    st.markdown(f"**{plain(change.summary)}**")
    st.write(
        "What it replaced is put back, and homes that it added are removed. Later changes and bookings stay. "
        "To have it again, you would import the file again."
    )
    with st.container(horizontal=True):
        form.submit(
            "Undo the import", lambda: undo(current_desk(), current_actor(), change.id), waiting="Undoing"
        )
        st.button("Cancel", on_click=form.close)


def _show_priority_steps(change: Change, may_tick: bool) -> tuple[Callable[[], set[str]], bool]:
    """Draw what a priority change did to each home.

    Return a function that gives the ticked homes' ids, and whether any of the change is still in effect.
    """
    steps = priority_steps(current_desk(), current_actor(), change.id)
    catalog = current_desk().snapshot().catalog
    rows = catalog.homes.rows_of([step.home_id for step in steps])

    def score_text(stored: StoredPriority | None, other: StoredPriority | None) -> str:
        if stored:
            return str(stored.priority.score)
        return "none" if other and other.priority.is_dated else str(DEFAULT_PRIORITY)

    table = pd.DataFrame(
        [
            {
                "Home": home_name(catalog, row),
                "Priority": f"{score_text(step.before, step.after)} → {score_text(step.after, step.before)}",
                "Now": step.state,
                "Dates": describe_dates(touched.priority),
                "Reason": touched.reason,
                "Id": step.home_id,
            }
            for step, row in zip(steps, rows, strict=True)
            if (touched := step.after or step.before)
        ]
    )
    if table.empty:
        st.caption("Its homes have been removed.")
        return set, False
    # Drop a column whose one value the panel already shows, as it would push the others out of sight.
    shown_text = f"{change.summary} {change.reason}"
    for name in ("Dates", "Reason"):
        if len(values := set(table[name].fillna(""))) == 1 and values.pop() in shown_text:
            del table[name]
    # Streamlit stores ticks by row index, so a new key clears them when the rows change, as after an undo.
    key = f"steps_{change.id}_{digest([(step.home_id, step.state) for step in steps])}"
    st.dataframe(
        table,
        key=key,
        on_select="rerun" if may_tick and len(steps) > 1 else "ignore",
        hide_index=True,
        row_height=30,
        height=min(420, 52 + 30 * len(table)),
        column_config={"Home": st.column_config.Column(width=190)},
    )

    def ticked() -> set[str]:
        return {
            steps[index].home_id
            for index in st.session_state.get(key, {}).get("selection", {}).get("rows", [])
        }

    return ticked, any(step.state == "stands" for step in steps)


def _show_field_changes(change: Change) -> None:
    def format_value(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "unknown" if value is None else ", ".join(value) if isinstance(value, list) else str(value)

    def label(name: str) -> str:
        return FIELDS[name].label if name in FIELDS else LABELS.get(name, name.replace("_", " ")).capitalize()

    if change.action == "home":
        catalog = current_desk().snapshot().catalog
        if (row := catalog.homes.rows_of([change.details["home"]])[0]) >= 0:
            st.markdown(plain(home_name(catalog, row)))
    rows = [(label(name), *map(format_value, pair)) for name, pair in change.details["fields"].items()]
    st.dataframe(pd.DataFrame(rows, columns=["Detail", "Before", "After"]), hide_index=True, row_height=30)
