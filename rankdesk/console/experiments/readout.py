"""Shows one experiment: its verdict, then its results and guardrail metrics."""

from pathlib import Path

import streamlit as st

from rankdesk.analysis.experiments import tables, text
from rankdesk.analysis.experiments.readouts import Readout, read_out
from rankdesk.console.experiments.controls import draft_controls, readout_controls
from rankdesk.console.experiments.figures import arms_table, changes_chart
from rankdesk.console.experiments.form import show_plan
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import Container, install_styles
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import text_table
from rankdesk.console.widgets.times import local_time
from rankdesk.core.actors import Right
from rankdesk.store.catalog.experiments import Experiment, State
from strategies.base.phrases import format_figure, long_date

STATE_BADGES: dict[State, tuple[str, str]] = {
    "running": ("Running", "primary"),
    "draft": ("Draft", "gray"),
    "stopped": ("Finished", "blue"),
    "imported": ("Imported", "violet"),
}


def show_experiment(experiment: Experiment, controls: Container, seen: int) -> None:
    """Draw a draft's plan, or any other experiment's read-out, with its buttons in `controls`.

    `seen` is a revision from before the experiment was read.
    """
    desk, actor = current_desk(), current_actor()
    st.html(Path(__file__).with_name("experiments.css"))
    install_styles("verdict.css")
    if experiment.state == "draft":
        market = desk.snapshot().catalog.markets[experiment.market_id or 0]
        st.markdown(f"{_badge(experiment)} :gray[{plain(market.name)} · No guest has met it yet]")
        with st.container(border=True):
            show_plan(experiment, market, "draft")
        if actor.may(Right.STEER):
            with controls:
                draft_controls(experiment, seen)
        return
    with st.spinner("Adding up the visitors"):
        readout = read_out(desk, actor, experiment.name)
    if actor.may(Right.STEER):
        with controls:
            readout_controls(readout, seen)
    simulated = " :orange-badge[Simulated]" if readout.market.is_demo else ""
    st.markdown(f"{_badge(experiment)}{simulated} :gray[{plain(_describe_scope(readout))}]")
    _show_verdict(readout)
    _show_figures(readout)


def _badge(experiment: Experiment) -> str:
    label, colour = STATE_BADGES[experiment.state]
    return f":{colour}-badge[{label}]"


def _describe_scope(readout: Readout) -> str:
    experiment, market, tallies = readout.experiment, readout.market, readout.tallies
    start = experiment.started_at or tallies.first
    end = tallies.last if experiment.is_imported else experiment.stopped_at
    days = " to ".join(long_date(market.today(moment)) for moment in (start, end) if moment)
    parts = [market.name, days if end else f"Since {days}"]
    if not experiment.is_imported:
        parts.append(f"{format_figure(experiment.enrolment)}% of visitors")
    parts.append("Split " + " : ".join(str(arm.weight) for arm in experiment.arms))
    parts.append(f"Looks for a {format_figure(experiment.change)}% change in {readout.measure.phrase}")
    if experiment.published_arm:
        parts.append(f"Arm {experiment.published_arm} was published")
    return " · ".join(parts)


def _show_verdict(readout: Readout) -> None:
    verdict = readout.verdict
    is_mixed = verdict.outcome == "better" and text.drawbacks(readout)
    with st.container(border=True, key=f"verdict_{'mixed' if is_mixed else verdict.outcome}"):
        has_chart = any(verdict.contrasts)
        text_column, *chart_columns = st.columns(
            [6, 5] if has_chart else 1, gap="medium", vertical_alignment="center"
        )
        text_column.subheader(plain(text.headline(readout)), anchor=False)
        text_column.markdown(plain(text.explanation(readout)))
        for warning in text.warnings(readout):
            text_column.markdown(f":orange[:material/warning:] {plain(warning)}")
        if notes := text.notes(readout):
            text_column.caption(plain(" ".join(notes)))
        if chart_columns:
            with chart_columns[0]:
                changes_chart(readout)


def _show_figures(readout: Readout) -> None:
    experiment = readout.experiment
    is_narrow = len(experiment.arms) <= 3
    left, right = st.columns([6, 5], gap="medium") if is_narrow else (st.container(), st.container())
    with left:
        arms_table("Results", experiment, tables.measure_rows(readout) | tables.count_rows(readout))
        st.caption(
            "Ranges hold the true change 95% of the time, however often you look. Conversion is the share of "
            "visitors who book. Cancelled bookings do not count."
        )
    with right:
        arms_table("Guardrails", experiment, tables.guardrail_rows(readout), is_brief=is_narrow)
        line = tables.complaints_line(readout)
        if not readout.complaints:
            st.caption(line)
            return
        with st.expander(line):
            rows = [
                {
                    "When": local_time(complaint.note.at),
                    "Home": complaint.home_id,
                    "Complaint": complaint.note.text,
                }
                for complaint in readout.complaints
            ]
            text_table(rows, "Owners' complaints during the experiment")
