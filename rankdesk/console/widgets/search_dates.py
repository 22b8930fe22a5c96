"""The search bar's dates: a stay and how far it may move, or a move-in date."""

from datetime import date
from typing import Any

import streamlit as st

from rankdesk.console.widgets.linked import linked
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from strategies.base.markets import Market
from strategies.base.phrases import count_noun
from strategies.base.stays import MAX_FLEX_DAYS, Stay

DATE_OPTIONS = ("check_in", "check_out", "flex_days", "move_in")
FLEX_LABELS = {0: "Exact"} | {days: f"± {count_noun(days, 'day')}" for days in range(1, MAX_FLEX_DAYS + 1)}
# A URL has `flex_days` only beside dates, so the session holds the choice while there are none.
FLEX_KEY = "chosen_flex_days"
RESETS = ("page", "month")


def date_controls(market: Market, values: dict[str, Any]) -> None:
    """Draw the date controls that suit a market. `values` has the valid options in the URL, parsed."""
    # Dates that a link gives keep their own kind of control, so that they can be cleared.
    if "move_in" in values or (market.is_monthly and "check_in" not in values):
        _move_in_box(values)
        return
    if "check_in" in values:
        st.session_state[FLEX_KEY] = values.get("flex_days", 0)
    _dates_box(values)
    if not market.is_monthly or values.get("flex_days"):
        _flex_box()


def stay_parameters(stay: Stay) -> dict[str, Any]:
    """Return the changes to the URL that make it search exactly these dates."""
    days = {"check_in": stay.check_in, "check_out": stay.check_out}
    return dict.fromkeys((*DATE_OPTIONS, *RESETS)) | ({"move_in": stay.check_in} if stay.is_move_in else days)


def _move_in_box(values: dict[str, Any]) -> None:
    st.date_input(
        "Move-in date",
        None,
        FIRST_DAY,
        LAST_DAY,
        format="YYYY-MM-DD",
        width=140,
        **linked("move_in", values.get("move_in"), resets=RESETS),
    )


def _dates_box(values: dict[str, Any]) -> None:
    def to_link(days: tuple[date, ...]) -> dict[str, Any]:
        if len(days) < 2:
            return dict.fromkeys(DATE_OPTIONS)
        return {
            "check_in": days[0],
            "check_out": days[1],
            "flex_days": st.session_state.get(FLEX_KEY) or None,
        }

    stay = (values["check_in"], values["check_out"]) if "check_in" in values and "check_out" in values else ()
    half_chosen = st.session_state.get("linked_dates", ())
    # Choosing a check-in removes the stay from the URL, so a stay that is there came from the Back button.
    shown = half_chosen if len(half_chosen) == 1 and not stay else tuple(sorted(stay))
    st.date_input(
        "Check-in and check-out",
        [],
        FIRST_DAY,
        LAST_DAY,
        format="YYYY-MM-DD",
        quick_select_options=False,
        width=235,
        **linked("dates", shown, resets=RESETS, to_link=to_link),
    )


def _flex_box() -> None:
    def to_link(days: int) -> dict[str, Any]:
        st.session_state[FLEX_KEY] = days
        return {"flex_days": days if days and "check_in" in st.query_params else None}

    st.selectbox(
        "Flexible dates",
        width=112,
        **linked(
            "flex_days",
            st.session_state.get(FLEX_KEY, 0),
            labels=FLEX_LABELS,
            resets=["page"],
            to_link=to_link,
        ),
    )
