"""Axes that several charts share."""

import altair as alt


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
