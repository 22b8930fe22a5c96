"""The Compare page's Summary view: the summary, the three answer cards and the table of figures."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import streamlit as st

from rankdesk.analysis.comparison.answers import NO_FORECAST, Answer, answers_of
from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.analysis.comparison.summary import comparison_notes, summary_of
from rankdesk.analysis.forecast.plans import build_plan
from rankdesk.analysis.forecast.runs import Forecast, default_forecast, get_forecast, start_forecast
from rankdesk.console.comparison.drawing import show_template
from rankdesk.console.comparison.forecast.form import FORECAST_PARAMETER
from rankdesk.console.comparison.forecast.progress import forecast_progress
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import WriteResult, write_button
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError, for_page

STARTED_FORECAST_KEY = "compared_forecast"


def show_overview(comparison: Comparison) -> None:
    answers = answers_of(comparison)
    show_template("summary", comparison, summary=summary_of(comparison, answers))
    for card, answer in zip(st.columns(len(answers), border=True), answers, strict=True):
        with card, st.container(gap="xsmall"):
            show_template("answer", comparison, answer=answer)
            if answer is answers.earning:
                _forecast_controls(comparison, answer)
    show_template("figures", comparison)
    st.markdown("#### What this rests on", anchors=False)
    st.markdown("\n".join(f"- {plain(note)}" for note in comparison_notes(comparison)))


def _forecast_controls(comparison: Comparison, earning: Answer) -> None:
    """Draw the forecast's progress, or the buttons that open it or start one, in the revenue card."""
    if comparison.running_forecast:
        st.session_state[STARTED_FORECAST_KEY] = comparison.running_forecast.id
        forecast_progress(comparison.running_forecast.id)
        return
    if STARTED_FORECAST_KEY in st.session_state:
        with suppress(RankdeskError):  # its market has been removed
            started = get_forecast(
                current_desk(), current_actor(), st.session_state.pop(STARTED_FORECAST_KEY)
            )
            if started.failure:
                st.warning(plain(f"The forecast did not finish. {for_page(started.failure)}"))
    if comparison.outdated:
        st.markdown(f":orange[:material/update:] {plain(' '.join(comparison.outdated))}")
    with st.container(horizontal=True, vertical_alignment="center"):
        if earning.headline == NO_FORECAST:
            _start_button("Run the forecast", comparison, type="primary", icon=":material/play_arrow:")
        elif comparison.forecast:
            st.button(
                "See the forecast",
                type="tertiary",
                icon=":material/trending_up:",
                on_click=_open_forecast,
                args=[comparison, comparison.forecast],
            )
            if comparison.outdated:
                _start_button("Run it again", comparison, type="tertiary", icon=":material/refresh:")


def _open_forecast(comparison: Comparison, forecast: Forecast) -> None:
    """Open the Forecast view. The URL names the forecast if the view would default to the user's what-if."""
    default = default_forecast(
        current_desk(), current_actor(), comparison.market, "forecast", comparison.versions
    )
    update_link(
        {
            "view": "forecast",
            FORECAST_PARAMETER: None if default and default.id == forecast.id else forecast.id,
        }
    )


def _start_button(label: str, comparison: Comparison, **style: Any) -> None:
    """Draw a button that starts a forecast, with the same size as the previous one if there was one."""
    market, last = comparison.market, comparison.forecast
    options = last.plan.model_dump(include={"months", "searches", "runs", "as_of"}) if last else {}
    if (day := market.today(comparison.sample.now)) != market.today(datetime.now(UTC)):
        options["as_of"] = day

    def start() -> WriteResult[int]:
        plan, seen = build_plan(comparison.versions, **options), comparison.snapshot.revision
        return WriteResult(start_forecast(current_desk(), current_actor(), market, plan, seen=seen))

    def follow(forecast_id: int) -> None:
        st.session_state[STARTED_FORECAST_KEY] = forecast_id

    write_button(label, start, "forecast", market.id, then=follow, **style)
