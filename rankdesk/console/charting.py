"""What several charts share."""

from typing import Any

import altair as alt
import streamlit as st


def days_across(field: str) -> alt.X:
    """Whole days along the bottom, with as many labels as fit."""
    axis = alt.Axis(
        format="%-d %b",
        tickCount={"interval": "day", "step": 1},
        labelOverlap=True,
        labelSeparation=24,
        ticks=False,
        grid=False,
        labelPadding=6,
    )
    return alt.X(f"{field}:T", title=None, scale=alt.Scale(type="utc"), axis=axis)


def without_data(chart: Any) -> dict[str, Any]:
    """A chart's specification, to which Streamlit adds the rows and its theme."""
    return {name: part for name, part in chart.to_dict().items() if name not in ("data", "config")}


def ink() -> str:
    """The colour of text in a chart."""
    return "#e8edef" if st.context.theme.type == "dark" else "#1c2529"
