"""The Priorities page's editable table of homes, in which priorities are typed and homes are ticked."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rankdesk.console.priorities.draft import (
    clear_ticks,
    draft_edits,
    put_in_draft,
    table_generation,
    ticked_homes,
)
from rankdesk.console.priorities.table_filters import OUTSIDE_PARAMETER, outside_toggle, table_filter_controls
from rankdesk.console.session import current_actor
from rankdesk.console.widgets.forms import page_form
from rankdesk.console.widgets.offers import offers_of
from rankdesk.console.widgets.search_filters import price_unit
from rankdesk.core.actors import Right
from rankdesk.merchandising.priorities.needs import NIGHTS_AHEAD
from rankdesk.merchandising.priorities.table import TableFilters, filter_table, homes_table
from rankdesk.search.searches import Query
from strategies.base.arrays import Ints
from strategies.base.phrases import count_noun
from strategies.engine import Ranking
from strategies.index.homes import RPV_DAYS
from strategies.index.traffic import LONGEST_WINDOW_DAYS
from strategies.search import Search

OPTIONAL_COLUMNS = ("booked", "views", "area", "capacity", "age", "price", "rating", "reviews", "owner_id")
FOOTER_HEIGHT = 36
_editor_numbers = itertools.count()


@dataclass
class Sheet:
    """The table's rows as they were sent to the browser.

    They stay the same while the user types, because Streamlit's data editor reports edits by row index and
    loses them if it is fed its own output. `revision` is therefore exactly what the user was looking at.
    """

    cache_key: tuple[Any, ...]
    revision: int
    rows: pd.DataFrame
    blank: set[str]  # the columns for which no home of the market has a value
    outside: int  # how many homes match the table's filters, but are not results of the search
    key: str = field(default_factory=lambda: f"homes_table_{next(_editor_numbers)}")
    touched: set[tuple[int, str]] = field(default_factory=set)

    def copy_to_draft(self) -> None:
        """Copy the editor's typed priorities and ticks into the session's draft."""
        edited = st.session_state.get(self.key, {}).get("edited_rows", {})
        cells = {
            (index, name): value for index, row_edits in edited.items() for name, value in row_edits.items()
        }
        # A cell that is typed back to what was sent leaves the editor's list of edits.
        self.touched |= cells.keys()
        for index, name in sorted(self.touched):
            home_id, value = self.rows["id"].iat[index], cells.get((index, name), self.rows[name].iat[index])
            if name == "tick" and value:
                ticked_homes().setdefault(home_id, self.revision)
            elif name == "tick":
                ticked_homes().pop(home_id, None)
            elif pd.isna(value):
                draft_edits().pop(home_id, None)
            else:
                put_in_draft(home_id, int(value) if float(value).is_integer() else value, self.revision)


def show_homes_table(query: Query, ranking: Ranking, height: int) -> None:
    """Draw the table with its controls. Its edits go to `draft_edits` and `ticked_homes`."""
    may_edit, lists_outside = current_actor().may(Right.STEER), OUTSIDE_PARAMETER in st.query_params
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        sheet = _cached_sheet(query, ranking, table_filter_controls(query), lists_outside)
        if may_edit and (ticked_homes() or len(sheet.rows)):
            _bulk_edit_popover(sheet)
    if sheet.rows.empty:
        st.info(
            "No result of the search above matches. Loosen the search, or list the homes that it leaves out."
            if sheet.outside
            else "No home matches. Clear the words you typed, the areas, or what is set under Narrow."
        )
    else:
        _editor(query, sheet, may_edit, height - FOOTER_HEIGHT)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        if sheet.outside:
            outside_toggle(sheet.outside)
        _clear_ticks_button(sheet)


def _editor(query: Query, sheet: Sheet, may_edit: bool, height: int) -> None:
    columns = _column_config(query, may_edit, sheet.blank)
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


def _clear_ticks_button(sheet: Sheet) -> None:
    if ticked := len(ticked_homes()):
        hidden = ticked - int(sheet.rows["id"].isin(ticked_homes()).sum())
        label = f"Clear {count_noun(ticked, 'tick')}" + (f", {hidden:,} not listed here" if hidden else "")
        st.button(label, key="clear_ticks", type="tertiary", size="small", on_click=clear_ticks)


def _cached_sheet(query: Query, ranking: Ranking, filters: TableFilters, lists_outside: bool) -> Sheet:
    """Return the cached sheet, or build one if the search, the filters or the draft's generation changed."""
    cache_key = (query.request, query.version.id, filters, lists_outside, table_generation())
    sheet: Sheet | None = st.session_state.get("homes_sheet")
    if sheet is None or sheet.cache_key != cache_key or sheet.key not in st.session_state:
        all_homes = homes_table(current_actor(), ranking)
        if query.search.priced_stay:
            all_homes = all_homes.assign(**_stay_columns(ranking, all_homes.index.to_numpy()))
        blank = {name for name in OPTIONAL_COLUMNS if all_homes[name].isna().all()}
        matching = filter_table(all_homes, ranking, filters)
        is_outside = matching["rank"].isna()
        rows = (matching if lists_outside else matching[~is_outside]).reset_index(drop=True)
        scores = {home_id: edit.priority.score for home_id, edit in draft_edits().items()}
        notes = (
            pd.Series("", rows.index)
            .mask(rows["is_new"], "New")
            .mask(rows["is_passed_over"], "Seen, not booked")
            .mask(rows["priority"] != rows["base_priority"], "Dated priority")
        )
        rows = rows.assign(
            tick=rows["id"].isin(ticked_homes()),
            name=rows["name"].fillna("Home " + rows["id"]),
            new=rows["id"].map(scores).astype(float),
            note=notes.mask(~rows["active"], "Deactivated"),
        ).drop(columns=["base_priority", "is_new", "is_passed_over", "active"])
        sheet = Sheet(cache_key, query.snapshot.revision, rows, blank, int(is_outside.sum()))
        st.session_state["homes_sheet"] = sheet
    return sheet


def _stay_columns(ranking: Ranking, rows: Ints) -> dict[str, Any]:
    """Return the stay's total in each home, as its price, and its own dates if the guest's are flexible."""
    offers = offers_of(ranking.catalog, ranking.search, rows)
    return {
        "price": np.array([offer and offer.total for offer in offers], float),
        "dates": [offer and offer.dates_text for offer in offers],
        "moved": [offer and offer.move_text for offer in offers],
    }


def _bulk_edit_popover(sheet: Sheet) -> None:
    """Draw the popover that gives one priority to the ticked homes, or else to all listed ones."""
    form = page_form("priority for many")

    def apply() -> None:
        score = form["New priority"]
        for home_id, seen in (ticked_homes() or dict.fromkeys(sheet.rows["id"], sheet.revision)).items():
            put_in_draft(home_id, score, seen)

    homes = len(ticked_homes()) or len(sheet.rows)
    target = f"{homes:,} ticked" if ticked_homes() else f"all {homes:,}"
    with (
        st.popover(f"Set {target}", icon=":material/edit:", key=f"set_many_{table_generation()}"),
        st.container(width=240),
    ):
        form.field(st.number_input, "New priority", 70, min_value=0, max_value=100, required=True)
        form.submit(f"Apply to {count_noun(homes, 'home')}", apply, name="apply", then=clear_ticks)
        form.show_refusal()
        st.caption("Nothing is saved until you have seen what it does.")


def _price_column_config(search: Search) -> dict[str, Any]:
    column, market, stay = st.column_config, search.market, search.priced_stay
    if not stay:
        width = 122 if market.is_monthly else 78
        return {"price": column.NumberColumn(f"Price, {price_unit(market)}", width=width, format="localized")}
    total = column.NumberColumn(
        f"Total, {market.currency}",
        width=88,
        format=f"%,.{market.currency_decimals}f",
        help="For the stay in the search above, with fees and before taxes.",
    )
    dates = {"dates": column.TextColumn("Dates", width=110), "moved": column.TextColumn("Moved", width=100)}
    return {"price": total} | (dates if stay.flex_days else {})


def _column_config(query: Query, may_edit: bool, blank: set[str]) -> dict[str, Any]:
    """Return the columns' settings in order. Blank ones come last, as does revenue per view with no views."""
    column = st.column_config

    def number(label: str, width: int, style: str = "localized", **more: Any) -> Any:
        return column.NumberColumn(label, width=width, format=style, **more)

    traffic = {
        "views": number("Views", 56, help=f"In {LONGEST_WINDOW_DAYS} days. Empty while they are not known."),
        **{
            name: number(
                f"RPV {days}d",
                68,
                "%.2f",
                help=f"Revenue per view over {count_noun(days, 'day')}, where 1 is the market's average.",
            )
            for name, days in reversed(RPV_DAYS.items())
        },
    }
    columns = {
        "tick": column.CheckboxColumn("", width=34, pinned=True),
        "name": column.TextColumn("Home", width=350),
        "rank": number("Rank", 56, help="In the search above. Empty if a filter removes the home."),
        "priority": number("Priority", 62, help="The one that applies to the search above."),
        # No bounds or step: the editor would quietly turn 850 into 100, and -5 into 5.
        "new": number("Set to", 74, "plain", help="Type a new priority, 0 to 100."),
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
        **_price_column_config(query.search),
        "rating": number("Rating", 58, "%.2f"),
        "reviews": number("Reviews", 66),
        "owner_id": column.TextColumn("Owner", width=95),
        "id": column.TextColumn("Id", width=160),
    }
    last = blank | (traffic.keys() if "views" in blank else set())
    return {
        name: columns[name] for name in sorted(columns, key=last.__contains__) if may_edit or name != "new"
    }
