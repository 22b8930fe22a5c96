"""The Compare page's two simulated views: the forecast, and the search for a better strategy."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from rankdesk.analysis.forecast.plans import Kind, Plan
from rankdesk.analysis.forecast.results import Result
from rankdesk.analysis.forecast.runs import (
    NOUNS,
    Forecast,
    changes_since_forecast,
    default_forecast,
    get_forecast,
    list_forecasts,
)
from rankdesk.analysis.forecast.tables import describe_scope, what_if_warning
from rankdesk.console.comparison.forecast.answers import show_answers, show_assumptions
from rankdesk.console.comparison.forecast.form import FORECAST_PARAMETER, forecast_dialog
from rankdesk.console.comparison.forecast.frontier import TRY_PARAMETER, show_frontier
from rankdesk.console.comparison.forecast.progress import forecast_progress
from rankdesk.console.comparison.selection import Selection, strategies_link
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import Container, has_open_dialog
from rankdesk.console.widgets.feedback import toast_error
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.times import local_time
from rankdesk.core.errors import RankdeskError, for_page
from strategies.base.phrases import count_noun

START_LABELS = {"forecast": "New forecast", "frontier": "Try strategies"}
EMPTY_STATE_TEXTS = {
    "forecast": "**New forecast** sends months of simulated guests through the strategies chosen above, "
    "and says which earns more and which gets more owners a booking.",
    "frontier": "**Try strategies** sets many weights and rings before simulated guests, looking for "
    "the review sort's revenue with twice its share of bookings for new homes.",
}


def show_forecasts(kind: Kind, selection: Selection, toolbar: Container) -> None:
    """Show the forecast that the URL names, or else the latest one that covers the selected strategies."""
    desk, actor, market = current_desk(), current_actor(), selection.market
    recent = list_forecasts(desk, actor, market, kind)
    requested = _forecast_in_link(kind, selection)
    finished = [forecast for forecast in recent if forecast.result]
    versions = selection.versions if kind == "forecast" else []
    lacks_strategies = kind == "forecast" and not versions
    shown = requested or (None if lacks_strategies else default_forecast(desk, actor, market, kind, versions))
    with toolbar:
        _results_selector(selection, finished, shown)
        st.button(
            START_LABELS[kind],
            type="primary",
            icon=":material/add:",
            disabled=lacks_strategies,
            on_click=forecast_dialog,
            args=[market, kind, selection.versions, _last_plan(shown or next(iter(recent), None))],
        )
    _show_progress(recent)
    if shown and shown.result:
        _show_result(
            selection,
            shown,
            shown.result,
            shows_all=shown is requested and not _is_narrowed(selection, shown),
        )
    elif not any(forecast.is_running for forecast in recent):
        of_these = " of these strategies" if finished else ""
        st.subheader(plain(f"{market.name} has no {NOUNS[kind]}{of_these} yet"), anchor=False)
        st.markdown(EMPTY_STATE_TEXTS[kind])


def _is_narrowed(selection: Selection, forecast: Forecast) -> bool:
    """Return whether two or more of a forecast's strategies are selected, but not all that still exist."""
    stored_ids = {version.id for version in selection.snapshot.registry.versions}
    forecast_ids = {contender.version_id for contender in forecast.plan.contenders} & stored_ids
    return len(selection.versions) > 1 and {version.id for version in selection.versions} < forecast_ids


def _last_plan(last: Forecast | None) -> Plan | None:
    """Return the plan that a new forecast starts from, without assumptions that another user overrode."""
    if last is None or last.asked_by == current_actor().name:
        return last.plan if last else None
    return last.plan.model_copy(update={"assumed": {}})


def _forecast_in_link(kind: Kind, selection: Selection) -> Forecast | None:
    """Return the finished forecast that the URL names. One that does not fit the view is dropped from it."""
    if st.query_params.get(FORECAST_PARAMETER):
        try:
            forecast = get_forecast(
                current_desk(), current_actor(), number_in_link(FORECAST_PARAMETER, 1, 10**11)
            )
            if forecast.result and (forecast.market_id, forecast.plan.kind) == (selection.market.id, kind):
                return forecast
        except RankdeskError as error:  # a link can outlast its forecast
            toast_error(error)
        update_link({FORECAST_PARAMETER: None, TRY_PARAMETER: None})
    return None


def _results_selector(selection: Selection, finished: Sequence[Forecast], shown: Forecast | None) -> None:
    forecasts = {forecast.id: forecast for forecast in (*finished, shown) if forecast}

    def to_link(forecast_id: int | None) -> dict[str, Any]:
        """Link to a forecast and select its strategies, so that the other views show them too."""
        if forecast_id is None or forecasts[forecast_id].plan.kind == "frontier":
            return {FORECAST_PARAMETER: forecast_id}
        versions = {version.id: version for version in selection.snapshot.registry.versions}
        ids = dict.fromkeys(contender.version_id for contender in forecasts[forecast_id].plan.contenders)
        return {FORECAST_PARAMETER: forecast_id} | strategies_link(
            [versions[version_id] for version_id in ids if version_id in versions]
        )

    if forecasts:
        # The latest result can change without a click. The key then changes too, or a browser that is behind
        # would report the previous result as the user's choice.
        forecast_id = shown and shown.id
        labels = {forecast.id: _label(forecast) for forecast in forecasts.values()}
        st.selectbox(
            "Kept results",
            index=0 if shown else None,
            placeholder="Earlier forecasts",
            label_visibility="collapsed",
            width=400,
            **linked(
                f"{FORECAST_PARAMETER}_{forecast_id}",
                forecast_id,
                labels=labels,
                resets=[TRY_PARAMETER],
                to_link=to_link,
            ),
        )


def _label(forecast: Forecast) -> str:
    names = ", ".join(contender.label for contender in forecast.plan.contenders)
    subject = names if forecast.plan.kind == "forecast" else count_noun(forecast.plan.tries, "try", "tries")
    mark = " · What-if" if forecast.plan.is_what_if else ""
    return f"No. {forecast.id}{mark} · {local_time(forecast.started_at)} · {subject}"


def _show_progress(recent: Sequence[Forecast]) -> None:
    """Draw a progress bar for each running forecast, and a warning if the latest one failed."""
    if recent and (recent[0].failure or any(forecast.is_running for forecast in recent)):
        with st.container():
            for forecast in recent:
                if forecast.is_running:
                    forecast_progress(forecast.id, is_form_open=has_open_dialog())
            if recent[0].failure:
                st.warning(plain(f"The last {recent[0].noun} did not finish. {for_page(recent[0].failure)}"))


def _show_result(selection: Selection, forecast: Forecast, result: Result, *, shows_all: bool) -> None:
    about = f"{describe_scope(forecast.plan, result)} Run by {forecast.asked_by}."
    st.markdown(f":orange-badge[Simulated] :gray[{plain(about)}]")
    if warning := what_if_warning(forecast.plan, forecast.asked_by):
        st.warning(plain(warning), icon=":material/edit:")
    if changes := changes_since_forecast(current_desk(), forecast):
        st.markdown(f":orange[:material/update:] {plain(' '.join(changes))} Run it again to catch up.")
    if forecast.plan.kind == "frontier":
        show_frontier(forecast.id, selection.market, result)
    else:
        selected_ids = {version.id for version in selection.versions}
        outcomes = [
            outcome
            for outcome in result.outcomes
            if shows_all or outcome.contender.version_id in selected_ids
        ]
        show_answers(selection.market, outcomes, is_what_if=forecast.plan.is_what_if)
    show_assumptions(result)
