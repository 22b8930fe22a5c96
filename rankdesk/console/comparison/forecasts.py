"""The two simulated views: the chosen strategies' forecast, and the search for a better strategy."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from rankdesk.analysis.forecast.plans import Kind, Plan
from rankdesk.analysis.forecast.results import Result
from rankdesk.analysis.forecast.runs import (
    NOUNS,
    Forecast,
    changed_since,
    default_forecast,
    get_forecast,
    list_forecasts,
)
from rankdesk.analysis.forecast.tables import scope, what_if_warning
from rankdesk.console.comparison.choosing import Choice, link_to
from rankdesk.console.comparison.forecast.answers import show_answers, show_grounds
from rankdesk.console.comparison.forecast.form import SHOWN, ask
from rankdesk.console.comparison.forecast.frontier import CHOSEN, show_frontier
from rankdesk.console.comparison.forecast.progress import watch
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import Container, has_open_dialog
from rankdesk.console.widgets.feedback import mention
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.times import local_time
from rankdesk.core.errors import RankdeskError, for_page
from strategies.base.phrases import count

STARTS = {"forecast": "New forecast", "frontier": "Try strategies"}
INVITATIONS = {
    "forecast": "**New forecast** sends months of simulated guests through the strategies chosen above, "
    "and says which earns more and which gets more owners a booking.",
    "frontier": "**Try strategies** sets many weights and rings before simulated guests, looking for "
    "the review sort's revenue with twice its share of bookings for new homes.",
}


def show_forecasts(kind: Kind, choice: Choice, beside: Container) -> None:
    """The result that the address names, or else the latest that has the chosen strategies."""
    desk, actor, market = current_desk(), current_actor(), choice.market
    recent = list_forecasts(desk, actor, market, kind)
    named, finished = _named(kind, choice), [one for one in recent if one.result]
    versions = choice.versions if kind == "forecast" else []
    lacks_strategies = kind == "forecast" and not versions
    shown = named or (None if lacks_strategies else default_forecast(desk, actor, market, kind, versions))
    with beside:
        _kept_results(choice, finished, shown)
        st.button(
            STARTS[kind],
            type="primary",
            icon=":material/add:",
            disabled=lacks_strategies,
            on_click=ask,
            args=[market, kind, choice.versions, _last_plan(shown or next(iter(recent), None))],
        )
    _under_way(recent)
    if shown and shown.result:
        _result(choice, shown, shown.result, is_whole=shown is named and not _is_narrowed(choice, shown))
    elif not any(one.is_running for one in recent):
        of_these = " of these strategies" * bool(finished)
        st.subheader(plain(f"{market.name} has no {NOUNS[kind]}{of_these} yet"), anchor=False)
        st.markdown(INVITATIONS[kind])


def _is_narrowed(choice: Choice, forecast: Forecast) -> bool:
    """Whether two or more of a forecast's strategies are chosen, and others that could be are not."""
    offered = {one.id for one in choice.snapshot.library.versions}
    own = {one.version_id for one in forecast.plan.contenders} & offered
    return len(choice.versions) > 1 and {one.id for one in choice.versions} < own


def _last_plan(last: Forecast | None) -> Plan | None:
    """What a new forecast starts from. A colleague's hand-set assumptions are not passed on."""
    if last is None or last.asked_by == current_actor().name:
        return last.plan if last else None
    return last.plan.model_copy(update={"assumed": {}})


def _named(kind: Kind, choice: Choice) -> Forecast | None:
    if st.query_params.get(SHOWN):
        try:
            found = get_forecast(current_desk(), current_actor(), number_in_link(SHOWN, 1, 10**11))
            if found.result and (found.market_id, found.plan.kind) == (choice.market.id, kind):
                return found
        except RankdeskError as error:  # a link can outlast its forecast
            mention(error)
        update_link({SHOWN: None, CHOSEN: None})
    return None


def _kept_results(choice: Choice, finished: Sequence[Forecast], shown: Forecast | None) -> None:
    kept = {one.id: one for one in (*finished, shown) if one}

    def to_link(number: int | None) -> dict[str, Any]:
        """A forecast's strategies become the chosen ones, so that the other views are of them too."""
        if number is None or kept[number].plan.kind == "frontier":
            return {SHOWN: number}
        versions = {one.id: one for one in choice.snapshot.library.versions}
        ids = dict.fromkeys(one.version_id for one in kept[number].plan.contenders)
        return {SHOWN: number} | link_to([versions[one] for one in ids if one in versions])

    if kept:
        # The latest result can change by itself. It then gets a new widget, or a browser that is behind would
        # report the last one as the person's choice.
        number, labels = shown and shown.id, {one.id: _label(one) for one in kept.values()}
        st.selectbox(
            "Kept results",
            index=0 if shown else None,
            placeholder="Earlier forecasts",
            label_visibility="collapsed",
            width=400,
            **linked(f"{SHOWN}_{number}", number, labels=labels, resets=[CHOSEN], to_link=to_link),
        )


def _label(forecast: Forecast) -> str:
    names = ", ".join(one.label for one in forecast.plan.contenders)
    what = names if forecast.plan.kind == "forecast" else count(forecast.plan.tries, "try", "tries")
    mark = " · What-if" if forecast.plan.is_what_if else ""
    return f"No. {forecast.id}{mark} · {local_time(forecast.started_at)} · {what}"


def _under_way(recent: Sequence[Forecast]) -> None:
    if recent and (recent[0].failure or any(one.is_running for one in recent)):
        with st.container():
            for one in recent:
                if one.is_running:
                    watch(one.id, is_form_open=has_open_dialog())
            if recent[0].failure:
                st.warning(plain(f"The last {recent[0].noun} did not finish. {for_page(recent[0].failure)}"))


def _result(choice: Choice, forecast: Forecast, result: Result, *, is_whole: bool) -> None:
    about = f"{scope(forecast.plan, result)} Run by {forecast.asked_by}."
    st.markdown(f":orange-badge[Simulated] :gray[{plain(about)}]")
    if warning := what_if_warning(forecast.plan, forecast.asked_by):
        st.warning(plain(warning), icon=":material/edit:")
    if changes := changed_since(current_desk(), forecast):
        st.markdown(f":orange[:material/update:] {plain(' '.join(changes))} Run it again to catch up.")
    if forecast.plan.kind == "frontier":
        show_frontier(forecast.id, choice.market, result)
    else:
        chosen = {one.id for one in choice.versions}
        outcomes = [one for one in result.outcomes if is_whole or one.contender.version_id in chosen]
        show_answers(choice.market, outcomes, is_what_if=forecast.plan.is_what_if)
    show_grounds(result)
