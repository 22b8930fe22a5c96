"""The list of changes, and one change in detail."""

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
from rankdesk.core.actors import WRITES
from rankdesk.ingest.undo import undo_period
from rankdesk.inventory.markets import LABELS
from rankdesk.merchandising.history import Change, priority_steps, undo, undone_by
from rankdesk.merchandising.priorities.stored import StoredPriority
from rankdesk.merchandising.priorities.text import describe_dates
from strategies.base.fields import FIELDS
from strategies.base.phrases import count
from strategies.index.homes import DEFAULT_PRIORITY


def changes_table(changes: list[Change]) -> Change:
    """Draw the changes, and give the one that is chosen: the latest, to begin with."""
    # Someone else's change must not slide in under the row that was just clicked.
    key, earlier = st.session_state.get("changes_drawn", ("changes", []))
    clicked = st.session_state.get(key, {}).get("selection", {}).get("rows", [])
    ids = [change.id for change in changes]
    place = ids.index(earlier[clicked[0]]) if clicked and earlier[clicked[0]] in ids else 0
    key = f"changes_{hash(tuple(ids))}"
    st.session_state["changes_drawn"] = (key, ids)
    table = pd.DataFrame(
        [(one.summary, local_time(one.at), one.actor, one.reason) for one in changes],
        columns=["What", "When", "Who", "Why"],  # a phone shows only the first
    )
    widths = {"What": 300, "When": 90, "Who": 135, "Why": 215}
    st.dataframe(
        table,
        key=key,
        on_select="rerun",
        selection_mode="single-row-required",
        selection_default={"selection": {"rows": [place]}},
        hide_index=True,
        placeholder="",
        row_height=TALL_ROW_HEIGHT,
        height=HEADER_HEIGHT + TALL_ROW_HEIGHT * min(len(table), 10),
        column_config={name: st.column_config.Column(width=width) for name, width in widths.items()},
    )
    return changes[place]


def change_panel(change: Change) -> None:
    st.markdown(f"**{plain(change.summary)}**")
    st.caption(plain(f"Change {change.id}, by {change.actor} on {local_time(change.at)}"))
    if change.reason:
        st.markdown(plain(f"“{change.reason}”"))
    may_undo = change.can_be_undone and current_actor().may(WRITES[change.action])
    buttons = st.container(horizontal=True)
    ticked: Callable[[], set[str]] = set
    if change.action == "priority":
        ticked, stands = _priorities(change, may_undo)
        may_undo &= stands
    elif change.action == "import":
        may_undo &= _import(change)
    elif change.can_be_undone:
        may_undo &= _undoing(change) is None
        _fields(change)
    if may_undo and change.action == "import":
        if buttons.button("Undo this import", icon=":material/undo:", key=f"undo_import_{change.id}"):
            _ask_to_undo(change)
    elif may_undo:
        with buttons:
            write_button(
                f"Undo for {len(ticked()):,} ticked" if ticked() else "Undo this change",
                lambda: undo(current_desk(), current_actor(), change.id, ticked() or None),
                "undo",
                change.id,
                icon=":material/undo:",
            )


def _undoing(change: Change) -> Change | None:
    """Say who undid an import or an edit, if anyone has, and give that change."""
    if undoing := undone_by(current_desk(), current_actor(), change.id):
        st.info(
            plain(f"{undoing.summary} ({undoing.actor}, {local_time(undoing.at)})."), icon=":material/undo:"
        )
    return undoing


def _import(change: Change) -> bool:
    """Draw what an import said of itself. Give whether any of it may be left to undo."""
    details, desk = change.details, current_desk()
    for concern in details.get("concerns", []):
        st.markdown(plain(f"Confirmed: {concern}"))
    if file := details.get("file"):
        st.caption(plain(" ".join([f"From {file}.", *details.get("notes", [])])))
    if not change.can_be_undone:
        return False
    undoing = _undoing(change)
    if change.at < datetime.now(UTC) - (period := undo_period(desk.settings)):
        st.caption(f"An import can be undone for {count(period.days, 'day')}.")
        return False
    return not undoing or undoing.details["is_partial"]


@dialog("Undo this import?")
def _ask_to_undo(form: Form, change: Change) -> None:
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


def _priorities(change: Change, may_tick: bool) -> tuple[Callable[[], set[str]], bool]:
    """Draw what it did to each home. Give a function for the ticked homes, and whether any of it stands."""
    steps = priority_steps(current_desk(), current_actor(), change.id)
    catalog = current_desk().snapshot().catalog
    rows = catalog.homes.rows_of([step.home_id for step in steps])

    def words(one: StoredPriority | None, other: StoredPriority | None) -> str:
        if one:
            return str(one.priority.score)
        return "none" if other and other.priority.is_dated else str(DEFAULT_PRIORITY)

    table = pd.DataFrame(
        [
            {
                "Home": home_name(catalog, row),
                "Priority": f"{words(step.before, step.after)} → {words(step.after, step.before)}",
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
    # What the panel already says of them all would only push the other columns out of sight.
    said = f"{change.summary} {change.reason}"
    for name in ("Dates", "Reason"):
        if len(values := set(table[name].fillna(""))) == 1 and values.pop() in said:
            del table[name]
    # Ticks are held by row, so they go when the rows change, as they do once the ticked homes are undone.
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
            steps[place].home_id
            for place in st.session_state.get(key, {}).get("selection", {}).get("rows", [])
        }

    return ticked, any(step.state == "stands" for step in steps)


def _fields(change: Change) -> None:
    def words(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "unknown" if value is None else ", ".join(value) if isinstance(value, list) else str(value)

    def label(name: str) -> str:
        return FIELDS[name].label if name in FIELDS else LABELS.get(name, name.replace("_", " ")).capitalize()

    if change.action == "home":
        catalog = current_desk().snapshot().catalog
        if (row := catalog.homes.rows_of([change.details["home"]])[0]) >= 0:
            st.markdown(plain(home_name(catalog, row)))
    rows = [(label(name), *map(words, pair)) for name, pair in change.details["fields"].items()]
    st.dataframe(pd.DataFrame(rows, columns=["Detail", "Before", "After"]), hide_index=True, row_height=30)
