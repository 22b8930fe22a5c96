"""The form fields that limit a priority to dates: when it is live, and which stays it applies to."""

from datetime import UTC, date, datetime

import streamlit as st

from rankdesk.console.widgets.forms import Form
from rankdesk.console.widgets.text import plain
from rankdesk.merchandising.priorities.edits import why_ended, why_invalid
from rankdesk.search.searches import FIRST_DAY, LAST_DAY, Query
from strategies.index.priorities import Priority

LABELS = {
    "live_from": "Starts on",
    "live_until": "Last day",
    "stay_from": "Only stays from",
    "stay_until": "Only stays until",
}
SHOWS_DATES = "shows_dates"


def dates_button(form: Form) -> None:
    """Draw a button that shows the date fields, or empties and hides them."""
    if form.edits.get(SHOWS_DATES):
        st.button("No dates", key=f"no dates {form.scope}", on_click=set_dates, args=[form, Priority(0)])
    else:
        st.button("Dates", key=f"dates {form.scope}", on_click=form.set, args=[SHOWS_DATES, True])


def date_fields(form: Form, query: Query) -> None:
    """Draw the four date inputs, if `dates_button` has switched them on.

    Draw them below the form's buttons: an open calendar would cover those, and take a click on Save as a day.
    """
    if form.edits.get(SHOWS_DATES):
        with st.grid(2, min_column_width=130, gap="xsmall"):
            for name, label in LABELS.items():
                form.field(st.date_input, label, name=name, min_value=FIRST_DAY, max_value=LAST_DAY)
        today = query.search.market.today(datetime.now(UTC))
        if why_ended(dated_priority(form, 0), today) and not why_dates_are_refused(form, query):
            st.warning("This ends before today, so only previews as of an earlier day will see it.")


def set_dates(form: Form, priority: Priority) -> None:
    """Fill the form with the dates of `priority`. Call it from a widget callback."""
    form.set(SHOWS_DATES, priority.is_dated or None)
    for name in LABELS:
        form.set(name, getattr(priority, name))


def dated_priority(form: Form, score: int) -> Priority:
    """Build a priority of `score` with the form's dates."""
    return Priority(score, **{name: form.edits.get(name) for name in LABELS})


def why_dates_are_refused(form: Form, query: Query) -> str | None:
    """Return why a save would refuse the form's dates, to show beforehand, or None if it would not."""
    priority = dated_priority(form, 0)
    today = min(query.search.market.today(datetime.now(UTC)), query.request.as_of or date.max)
    return why_invalid(priority) or why_ended(priority, today)


def show_refusal(form: Form, validation_error: str | None) -> None:
    """Show what would stop a save, or else what stopped the last one.

    It uses one container either way, so that the date inputs below keep what is half typed in them.
    """
    with st.container():
        if validation_error:
            st.error(plain(validation_error), icon=":material/error:")
        else:
            form.show_refusal()
