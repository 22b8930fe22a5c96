"""The table of homes, in which priorities are typed."""

from dataclasses import dataclass, field
from itertools import count as counting
from typing import Any

import pandas as pd
import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.priorities.draft import draft, draft_round, redraw_table
from rankdesk.console.priorities.narrowing import narrowing_controls
from rankdesk.console.search_filters import price_unit
from rankdesk.console.session import current_actor
from rankdesk.priorities.edits import Edit
from rankdesk.priorities.needs import NIGHTS_AHEAD
from rankdesk.priorities.table import Narrowing, homes_table, narrowed
from rankdesk.searches import Query
from strategies.engine import Ranking
from strategies.homes import RPV_DAYS
from strategies.phrases import count
from strategies.priorities import Priority
from strategies.traffic import DAYS

OPTIONAL = ("booked", "views", "area", "capacity", "age", "price", "rating", "reviews", "owner_id")
_editor_numbers = counting()


@dataclass
class Sheet:
    """The rows as they were sent to the browser.

    They stay the same while the person types: an editor that is fed its own output loses edits, and its
    edits go by position. `revision` is therefore exactly what the person was looking at.
    """

    drawn_for: tuple[Any, ...]
    revision: int
    rows: pd.DataFrame
    blank: set[str]  # the columns for which no home of the market has a value
    key: str = field(default_factory=lambda: f"homes_table_{next(_editor_numbers)}")
    typed_in: set[int] = field(default_factory=set)

    @property
    def cells(self) -> dict[int, dict[str, Any]]:
        return dict(st.session_state.get(self.key, {}).get("edited_rows", {}))

    @property
    def ticked(self) -> list[str]:
        return [self.rows["id"].iat[place] for place, own in self.cells.items() if own.get("tick")]

    def copy_to_draft(self) -> None:
        typed = {place: own["new"] for place, own in self.cells.items() if "new" in own}
        # A cell that is typed back to what was sent leaves the editor's list of edits.
        for place in self.typed_in | typed.keys():
            home_id, score = self.rows["id"].iat[place], typed.get(place, self.rows["new"].iat[place])
            if pd.isna(score):
                draft().pop(home_id, None)
            else:
                self.put(home_id, score)
        self.typed_in |= typed.keys()

    def put(self, home_id: str, score: float) -> None:
        earlier = draft().get(home_id)
        draft()[home_id] = Edit(home_id, Priority(int(score)), earlier.seen if earlier else self.revision)


def show_homes_table(query: Query, ranking: Ranking, height: int) -> list[str]:
    """Draw the table with its controls, and give the ids of the ticked homes."""
    may_edit = current_actor().may(Right.STEER)
    controls = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with controls:
        sheet = _sheet(query, ranking, narrowing_controls(ranking))
    if sheet.rows.empty:
        st.info("No home matches. Clear the words you typed, the areas, or what is set under Narrow.")
        return []
    if may_edit:
        with controls:
            _set_many(sheet)
    columns = _columns(query, may_edit, sheet.blank)
    st.data_editor(
        sheet.rows,
        key=sheet.key,
        on_change=sheet.copy_to_draft,
        height=height,
        row_height=30,
        hide_index=True,
        placeholder="",
        column_order=columns,
        column_config=columns,
        disabled=[name for name in sheet.rows.columns if name not in ("tick", "new")],
        alt="Homes, with their ranks and priorities",
    )
    return sheet.ticked


def _sheet(query: Query, ranking: Ranking, by: Narrowing) -> Sheet:
    drawn_for = (query.request, by, draft_round())
    sheet: Sheet | None = st.session_state.get("homes_sheet")
    if sheet is None or sheet.drawn_for != drawn_for or sheet.key not in st.session_state:
        whole = homes_table(current_actor(), ranking)
        blank = {name for name in OPTIONAL if whole[name].isna().all()}
        rows = narrowed(whole, ranking, by).reset_index(drop=True)
        scores = {home_id: edit.priority.score for home_id, edit in draft().items()}
        notes = (
            pd.Series("", rows.index)
            .mask(rows["is_new"], "New")
            .mask(rows["is_passed_over"], "Seen, not booked")
            .mask(rows["priority"] != rows["standing"], "Dated priority")
        )
        rows = rows.assign(
            tick=False,
            name=rows["name"].fillna("Home " + rows["id"]),
            new=rows["id"].map(scores).astype(float),
            note=notes.mask(~rows["active"], "Deactivated"),
        ).drop(columns=["standing", "is_new", "is_passed_over", "active"])
        sheet = st.session_state["homes_sheet"] = Sheet(drawn_for, query.snapshot.revision, rows, blank)
    return sheet


def _set_many(sheet: Sheet) -> None:
    def apply() -> None:
        for home_id in sheet.ticked or sheet.rows["id"]:
            sheet.put(home_id, st.session_state["priority_for_many"])
        redraw_table()

    ticked = len(sheet.ticked)
    whom = f"{ticked:,} ticked" if ticked else f"all {len(sheet.rows):,}"
    with (
        st.popover(f"Set {whom}", icon=":material/edit:", key=f"set_many_{draft_round()}"),
        st.container(width=240),
    ):
        st.number_input("New priority", 0, 100, 70, key="priority_for_many")
        st.button(f"Apply to {count(ticked or len(sheet.rows), 'home')}", type="primary", on_click=apply)
        st.caption("Nothing is saved until you have seen what it does.")


def _columns(query: Query, may_edit: bool, blank: set[str]) -> dict[str, Any]:
    """Blank columns come last, as does revenue per view while it is neutral throughout."""
    column = st.column_config

    def number(label: str, width: int, style: str = "localized", **more: Any) -> Any:
        return column.NumberColumn(label, width=width, format=style, **more)

    traffic = {
        "views": number("Views", 56, help=f"In {DAYS} days. Empty while they are not known."),
        **{
            name: number(
                f"RPV {days}d",
                68,
                "%.2f",
                help=f"Revenue per view over {count(days, 'day')}, where 1 is the market's average.",
            )
            for name, days in reversed(RPV_DAYS.items())
        },
    }
    columns = {
        "tick": column.CheckboxColumn("", width=34, pinned=True),
        "name": column.TextColumn("Home", width=350),
        "rank": number("Rank", 56, help="In the search above. Empty if a filter removes the home."),
        "priority": number("Priority", 62, help="The one that applies to the search above."),
        "new": number(
            "Set to", 74, min_value=0, max_value=100, step=1, help="Type a new priority, 0 to 100."
        ),
        "booked": column.ProgressColumn(
            "Booked",
            width=105,
            format="%d%%",
            min_value=0,
            max_value=100,
            color="primary",
            help=f"Booked or blocked over the next {NIGHTS_AHEAD} days. Empty where the calendar does "
            "not say.",
        ),
        **traffic,
        "area": column.TextColumn("Area", width=128),
        "capacity": number("Sleeps", 58),
        "age": number("Days listed", 82),
        "note": column.TextColumn("Note", width=115),
        "price": number(
            f"Price, {price_unit(query.search.market)}", 78 + 44 * query.search.market.is_monthly
        ),
        "rating": number("Rating", 58, "%.2f"),
        "reviews": number("Reviews", 66),
        "owner_id": column.TextColumn("Owner", width=95),
        "id": column.TextColumn("Id", width=160),
    }
    last = blank | (traffic.keys() if "views" in blank else set())
    return {
        name: columns[name] for name in sorted(columns, key=last.__contains__) if may_edit or name != "new"
    }
