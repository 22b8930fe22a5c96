"""Colours, axes and helpers that several Altair charts share."""

from typing import Any

import altair as alt

TEXT_COLOUR = "currentColor"  # inherited from the page, since a change of theme does not rerun it
COLOUR = alt.Color("colour:N", scale=None)  # each row carries its own colour, in the field "colour"


def day_axis(field: str) -> alt.X:
    """Return an x encoding of whole UTC days, with as many labels as fit."""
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


def spec_without_data(chart: Any) -> dict[str, Any]:
    """Return a chart's Vega-Lite specification without data or config. Streamlit adds rows and its theme."""
    return {name: part for name, part in chart.to_dict().items() if name not in ("data", "config")}
