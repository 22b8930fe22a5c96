"""The bar chart of the points that each signal adds to a home's score."""

from typing import Any

import altair as alt
import streamlit as st

from rankdesk.console.widgets.charting import TEXT_COLOUR, spec_without_data
from rankdesk.console.widgets.colours import ACCENT, MUTED
from rankdesk.console.widgets.text import plain
from strategies.explain import Part

ROW_HEIGHT = 30
MAX_LABEL_LENGTH = 56


@st.cache_resource
def _specification() -> dict[str, object]:
    """Build the chart's specification, once: Altair takes longer to validate it than the engine to rank."""
    rows = alt.Chart().encode(y=alt.Y("place:O", axis=None))
    bars = rows.mark_bar(size=9, cornerRadius=2, yOffset=8).encode(
        x=alt.X("points:Q", axis=None, stack=None),
        color=alt.when(alt.datum.points < 0).then(alt.value(MUTED)).otherwise(alt.value(ACCENT)),
    )
    text_style: dict[str, Any] = {"dy": -6, "fontSize": 12}
    labels = rows.mark_text(align="left", limit=265, **text_style).encode(
        x=alt.value(0), text="label:N", tooltip="label:N"
    )
    points = rows.mark_text(align="right", fontWeight="bold", **text_style).encode(
        x=alt.value("width"), text=alt.Text("points:Q", format=",.1f")
    )
    chart = alt.layer(bars, labels, points, data=alt.NamedData("points")).properties(padding={"right": 3})
    return spec_without_data(chart)


def points_chart(parts: list[Part]) -> None:
    """Draw a bar for each part of a score. Evidence too long for its bar's label goes below the chart."""
    lines = [f"{part.label}: {part.evidence}" for part in parts]
    rows = [
        {"place": index, "label": part.label if len(line) > MAX_LABEL_LENGTH else line, "points": part.points}
        for index, (part, line) in enumerate(zip(parts, lines, strict=True))
    ]
    st.vega_lite_chart(
        rows,
        _specification() | {"config": {"text": {"color": TEXT_COLOUR}}},
        height=ROW_HEIGHT * len(parts) + 20,
        alt="Points: " + "; ".join(f"{part.label} {part.points:.1f}" for part in parts),
    )
    for line in lines:
        if len(line) > MAX_LABEL_LENGTH:
            st.caption(plain(f"{line}."))
