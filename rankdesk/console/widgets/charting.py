"""What several charts share."""

from typing import Any

import altair as alt

INK = "currentColor"  # The page's own, since a change of theme does not run the page again.
COLOUR = alt.Color("colour:N", scale=None)  # each row carries its own colour, in the field "colour"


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
