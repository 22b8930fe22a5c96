"""The progress bar of a forecast."""

from functools import partial

import streamlit as st

from rankdesk.analysis.forecast.runs import cancel_forecast, get_forecast, may_cancel
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.run_progress import ShownRun, run_progress
from rankdesk.core.errors import RankdeskError


def forecast_progress(forecast_id: int, *, is_form_open: bool = False) -> None:
    """Draw a running forecast's self-refreshing progress bar, with Cancel for those who may cancel it."""
    run_progress(partial(_load, forecast_id), "cancel forecast", forecast_id, is_form_open=is_form_open)


def _load(forecast_id: int) -> ShownRun:
    desk, actor = current_desk(), current_actor()
    try:
        forecast = get_forecast(desk, actor, forecast_id)
    except RankdeskError:  # its market has been removed, which the whole page must show
        st.rerun()
    cancel = partial(cancel_forecast, desk, actor, forecast_id) if may_cancel(forecast, actor) else None
    return ShownRun(forecast, forecast.noun, cancel, shows_time_left=True)
