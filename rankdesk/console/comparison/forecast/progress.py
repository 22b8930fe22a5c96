"""Forecasts under way. Their progress is read from the database, so a reload loses nothing."""

from functools import partial

import streamlit as st

from rankdesk.analysis.forecast.runs import Forecast, cancel_forecast, get_forecast, may_cancel
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError

REFRESH_SECONDS = 1


@st.fragment(run_every=REFRESH_SECONDS)
def watch(forecast_id: int, *, is_form_open: bool = False) -> None:
    """The page runs again when it ends, unless that would close an open form: closing that runs it."""
    try:
        forecast = get_forecast(current_desk(), current_actor(), forecast_id)
    except RankdeskError:  # its market has been removed, which the whole page must show
        st.rerun()
    if not forecast.is_running:
        if is_form_open:
            return
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        words = f"{forecast.asked_by}'s {forecast.noun} is {forecast.progress:.0%} done"
        st.progress(
            forecast.progress, plain(f"{words}{_time_left(forecast)}. It goes on if you leave this page.")
        )
        if may_cancel(forecast, current_actor()):
            cancel = partial(cancel_forecast, current_desk(), current_actor(), forecast_id)
            write_button("Cancel", cancel, "cancel forecast", forecast_id)


def _time_left(forecast: Forecast) -> str:
    if forecast.progress < (0.01 if forecast.seconds > 30 else 0.1):
        return ""
    seconds = forecast.seconds * (1 / forecast.progress - 1)
    left = f"{round(seconds / 60):,} minutes" if seconds > 90 else f"{5 * (int(seconds / 5) + 1)} seconds"
    return f", with about {left} to go"
