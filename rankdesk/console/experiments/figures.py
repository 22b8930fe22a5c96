"""Draws an experiment's tables of arms, and the chart of their changes with confidence intervals."""

from html import escape
from math import isfinite

import altair as alt
import pandas as pd
import streamlit as st

from rankdesk.analysis.experiments.readouts import Readout
from rankdesk.analysis.experiments.tables import Cell, measure_rows
from rankdesk.analysis.experiments.text import format_change, format_interval
from rankdesk.console.widgets.charting import COLOUR, TEXT_COLOUR
from rankdesk.console.widgets.colours import MUTED, strategy_colours
from rankdesk.store.catalog.experiments import Experiment

MAX_CHARTED_CHANGE = 3.0  # an interval that goes beyond +300% ends in an arrow


def arms_table(
    title: str, experiment: Experiment, rows: dict[str, list[Cell]], *, is_brief: bool = False
) -> None:
    """Draw an HTML table with a column for each arm. `is_brief` heads the columns with the names alone."""
    control_mark = "" if experiment.arms[0].name.casefold() == "control" else " <small>control</small>"
    headers = "".join(
        f'<th scope="col"><span style="color:{colour}">●</span> {escape(arm.name if is_brief else arm.label)}'
        f"{control_mark if index == 0 else ''}</th>"
        for index, (arm, colour) in enumerate(zip(experiment.arms, _colours(experiment), strict=True))
    )
    body = "".join(
        f'<tr><th scope="row">{escape(name)}</th>{"".join(map(_cell, cells))}</tr>'
        for name, cells in rows.items()
    )
    st.html(
        f'<div class="arms"><table><thead><tr><th scope="col">{title}</th>{headers}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def changes_chart(readout: Readout) -> None:
    """Draw each arm's change from the control with its interval. One that excludes zero is significant."""
    arms, colours = readout.experiment.arms, _colours(readout.experiment)
    rows = [
        {
            "measure": title,
            "arm": arm.label,
            "colour": colour,
            "change": min(contrast.change, MAX_CHARTED_CHANGE),
            "low": min(contrast.low, MAX_CHARTED_CHANGE),
            "high": min(contrast.high, MAX_CHARTED_CHANGE),
            "goes_on": contrast.high > MAX_CHARTED_CHANGE,
            "shown": f"{format_change(contrast.change)} ({format_interval(contrast)})",
        }
        for title, cells in measure_rows(readout).items()
        for arm, colour, (_, contrast, _) in zip(arms, colours, cells, strict=True)
        if contrast
    ]
    labels = alt.Axis(labelFontSize=12, labelColor=TEXT_COLOUR, labelLimit=160, labelOverlap=False)
    base = alt.Chart(pd.DataFrame(rows)).encode(
        y=alt.Y("measure:N", sort=None, title=None, axis=labels),
        yOffset=alt.YOffset("arm:N", sort=None),
        color=COLOUR,
        tooltip=[alt.Tooltip("arm:N", title="Arm"), alt.Tooltip("shown:N", title="Change")],
    )
    axis = alt.Axis(format="+.0%", tickCount=5, labelExpr="datum.value ? datum.label : 'No change'")
    intervals = base.mark_rule(strokeWidth=7, strokeCap="round", opacity=0.45).encode(
        x=alt.X("low:Q", title=None, axis=axis, scale=alt.Scale(zero=True, padding=12)), x2="high:Q"
    )
    points = base.mark_circle(size=110, opacity=1).encode(x="change:Q")
    arrows = base.mark_point(shape="triangle-right", size=170, filled=True, opacity=1, xOffset=5)
    arrows = arrows.encode(x="high:Q").transform_filter("datum.goes_on")
    zero = alt.Chart(pd.DataFrame({"at": [0]})).mark_rule(color=MUTED, strokeWidth=1.5).encode(x="at:Q")
    st.altair_chart(
        (zero + intervals + arrows + points).properties(padding=0),
        height=95 + 14 * len(rows),
        alt="Change from the control: " + "; ".join(f"{row['measure']} {row['shown']}" for row in rows),
    )


def _colours(experiment: Experiment) -> list[str]:
    return strategy_colours([arm.version.name if arm.version else arm.label for arm in experiment.arms])


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    if cell.is_breached:
        return f'<td class="down">⚠ {text}</td>'
    if not (contrast := cell.contrast) or not isfinite(contrast.change):
        return f"<td>{text}</td>"
    tone = ("up" if contrast.low > 0 else "down") if contrast.is_significant else "unclear"
    interval = f"<small>({format_interval(contrast)})</small>"
    change = f'<span class="{tone}">{format_change(contrast.change)}</span> {interval}'
    return f'<td>{text} <span class="change">{change}</span></td>'
