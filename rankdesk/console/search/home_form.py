"""The dialog that edits a home's fields."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any, get_args

import numpy as np
import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text import plain
from rankdesk.core.reasons import MAX_REASON_LENGTH
from rankdesk.inventory.facets import facet_values
from rankdesk.inventory.homes import EDITABLE, edit_home
from strategies.base.arrays import day_number
from strategies.base.fields import HomeField, Section
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and
from strategies.index.catalog import Catalog
from strategies.index.terms import Term

TOP_FIELDS = ("active", "name")  # drawn above the sections
# The fields that a calendar can also set for a night, and then its value counts.
CALENDAR_FIELDS: tuple[Term, ...] = ("price", "min_nights", "max_nights")
NIGHTS_AHEAD = 365


def edit_home_dialog(home_id: str, today: date, on_saved: Callable[[], None]) -> None:
    """Open the dialog on the home as it is stored now, which may be newer than the page."""
    snapshot = current_desk().snapshot()
    _edit_dialog(snapshot.catalog, snapshot.row_of(home_id), today, on_saved)


@dialog("Edit home", width=760, position="right")
def _edit_dialog(form: Form, catalog: Catalog, row: int, today: date, on_saved: Callable[[], None]) -> None:
    seen, market = catalog.homes.record(row), catalog.market_of(row)

    def save() -> str:
        edits = {name: value for name, value in form.edits.items() if name in EDITABLE}
        changed = edit_home(
            current_desk(), current_actor(), seen["id"], edits, seen=seen, reason=form["Reason"]
        )
        if not changed:
            return "Nothing was changed."
        labels = [EDITABLE[name].noun for name in changed if name != "active"]
        confirmation = f"Saved {home_name(catalog, row)}: {join_with_and(labels)}." if labels else "Saved."
        if "active" in changed:
            confirmation += (
                " It is shown in searches again." if form["active"] else " It is now hidden from searches."
            )
        return confirmation

    st.caption(
        plain(
            f"Id {seen['id']}, in {market.name}. The next import of this home replaces what its file holds."
        )
    )
    draw = partial(_field_input, form, catalog, market, seen)
    with form.batched(enter_to_submit=False):
        with st.container(key="home_fields"):
            for name in TOP_FIELDS:
                draw(EDITABLE[name])
            for section in get_args(Section):
                _draw_section(section, market, draw)
                if not market.is_monthly and (note := _calendar_note(catalog, row, today, section)):
                    st.caption(f":orange[:material/calendar_month:] {note}")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            form.field(st.text_input, "Reason", placeholder="Optional", max_chars=MAX_REASON_LENGTH)
            form.submit("Save home", save, then=on_saved)


def _draw_section(section: Section, market: Market, draw: Callable[[HomeField], None]) -> None:
    """Draw a section's heading and those of its fields that apply in the market, the long ones last."""
    fields = [
        field
        for name, field in EDITABLE.items()
        if field.section == section
        and name not in TOP_FIELDS
        and not (field.is_nightly and market.is_monthly)
    ]
    wide = [field for field in fields if field.kind == "tags" or field.is_link]
    narrow = [field for field in fields if field not in wide]
    st.markdown(f"**{section}**")
    columns = 3 if len(narrow) % 4 else 4  # so that rows are full where they can be
    with st.grid(columns, min_column_width=130, gap="xsmall", vertical_alignment="bottom"):
        for field in narrow:
            draw(field)
    for field in wide:
        draw(field)


def _calendar_note(catalog: Catalog, row: int, today: date, section: Section) -> str | None:
    """Say which of a section's fields the home's calendar overrides, and on how many coming nights."""
    slots, start = catalog.homes["slot"][[row]], day_number(today)
    overridden = [
        f"the {EDITABLE[name].noun} on {nights}"
        for name in CALENDAR_FIELDS
        if EDITABLE[name].section == section
        and (
            nights := np.count_nonzero(catalog.calendar.term_table(name, slots, start, start + NIGHTS_AHEAD))
        )
    ]
    if not overridden:
        return None
    return (
        f"Its calendar overrides {join_with_and(overridden)} of the next {NIGHTS_AHEAD} nights. "
        "To change those nights, import a calendar or a sheet of rates."
    )


def _field_input(
    form: Form, catalog: Catalog, market: Market, home: dict[str, Any], field: HomeField
) -> None:
    """Draw the widget that suits a field's kind, filled in with the home's value."""
    value = home[field.name]
    unit = market.currency if field.kind == "money" else "%" if field.parser == "discount" else None
    label = f"{field.label} ({unit})" if unit else field.label
    draw = partial(form.field, name=field.name, help=field.hint or None)
    if field.kind == "flag":
        draw(st.toggle, "Active: shown in searches" if field.name == "active" else label, value)
    elif field.kind == "tags":
        draw(st.multiselect, label, value, labels=value, accept_new_options=True, placeholder="Type a tag")
    elif field.kind == "date":
        first, last = min(value or date.max, date(1990, 1, 1)), max(value or date.min, date(2099, 12, 31))
        draw(st.date_input, label, value, min_value=first, max_value=last)
    elif field.choices or field.is_category:
        labels = field.choices or facet_values(catalog.homes, market, field.name)
        draw(
            st.selectbox,
            label,
            value or None,
            labels=labels,
            index=None,
            accept_new_options=not field.choices,
            placeholder="Unknown",
        )
    elif field.kind == "text":
        draw(st.text_input, label, value)
    else:
        number_type = field.python_type
        draw(
            st.number_input,
            label,
            None if value is None else number_type(value),
            min_value=number_type(field.lowest),
            max_value=number_type(field.highest),
            format=None if field.kind == "whole" else "%.10g",
            placeholder="Unknown",
            required=field.required,
        )
