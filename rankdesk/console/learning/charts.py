"""A learning report's charts: NDCG scores, feature importance and position bias."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from rankdesk.analysis.learning import text
from rankdesk.analysis.learning.reports import Report
from rankdesk.console.widgets.charting import TEXT_COLOUR
from rankdesk.console.widgets.colours import ACCENT, MUTED, STRATEGIES, strategy_colours

HEIGHT, ROW_HEIGHT = 290, 34
MAX_FEATURES_SHOWN = 8
FAINT = f"{MUTED}66"  # translucent, to differ from a strategy that is grey
SERIES = {
    "position_bias": ("Attention", ACCENT),
    "bookings": ("Bookings as logged", MUTED),
    "shuffled": ("In shuffled searches", STRATEGIES[1]),
}


def score_bars(report: Report, measure: str) -> None:
    """Draw a bar for each scored order. `measure` names a field of `Score`: `ndcg` or `corrected_ndcg`."""
    scores = text.scores_by_label(report)
    names = [score.reference.partition("@")[0] for score in scores.values() if score.reference]
    rows = [
        {"label": label, "value": getattr(score, measure), "colour": colour}
        for (label, score), colour in zip(scores.items(), [*strategy_colours(names), FAINT], strict=True)
    ]
    _bars(rows, ".3f", max(max(score.ndcg, score.corrected_ndcg) for score in scores.values()))


def importance_bars(report: Report) -> None:
    """Draw the importance of the model's most important features."""
    rows = [
        {
            "label": f"{feature.label}: {text.DIRECTION_LABELS[feature.favours].lower()}",
            "value": feature.share,
            "colour": STRATEGIES[1] if feature.is_old_order else ACCENT,
        }
        for feature in report.feature_importance[:MAX_FEATURES_SHOWN]
    ]
    _bars(rows, ".0%", report.feature_importance[0].share)


def _bars(rows: list[dict[str, Any]], number_format: str, highest: float) -> None:
    """Draw horizontal bars, each with its label and value above it. `highest` is the full width's value."""
    base = alt.Chart(pd.DataFrame(rows).reset_index()).encode(y=alt.Y("index:O", axis=None))
    bars = base.mark_bar(size=9, cornerRadius=2, yOffset=8).encode(
        x=alt.X("value:Q", axis=None, scale=alt.Scale(domain=[0, highest or 1], nice=False)),
        color=alt.Color("colour:N", scale=None),
    )
    text_style: dict[str, Any] = {"dy": -6, "fontSize": 13, "color": TEXT_COLOUR}
    labels = base.mark_text(align="left", limit=alt.ExprRef("width - 45"), **text_style)
    figures = base.mark_text(align="right", fontWeight="bold", **text_style)
    st.altair_chart(
        alt.layer(
            bars,
            labels.encode(x=alt.value(0), text="label:N", tooltip="label:N"),
            figures.encode(x=alt.value("width"), text=alt.Text("value:Q", format=number_format)),
        ).properties(padding={"right": 3}),
        height=ROW_HEIGHT * len(rows) + 20,
        alt="; ".join(f"{row['label']} {row['value']:{number_format}}" for row in rows),
    )


def position_bias_chart(report: Report) -> None:
    """Draw position bias as a line, and the logged and shuffled booking rates as points. The top is 100%."""
    rows = [
        {"position": point.position, "series": title, "share": share}
        for point in report.positions
        for name, (title, _) in SERIES.items()
        if (share := getattr(point, name)) is not None
    ]
    drawn = {
        title: colour for title, colour in SERIES.values() if any(row["series"] == title for row in rows)
    }
    legend = alt.Legend(orient="top-right", title=None, labelLimit=200, offset=0, symbolType="circle")
    last = report.positions[-1]
    ticks = [1, *range(5, last.position + 1, 5)]
    base = alt.Chart(pd.DataFrame(rows)).encode(
        x=alt.X(
            "position:Q",
            title="Position on the page",
            scale=alt.Scale(domain=[0.5, last.position + 0.5], nice=False, zero=False),
            axis=alt.Axis(values=ticks, format="d", grid=False),
        ),
        y=alt.Y("share:Q", title=None, axis=alt.Axis(format=".0%", tickCount=4)),
        color=alt.Color("series:N", scale=alt.Scale(domain=[*drawn], range=[*drawn.values()]), legend=legend),
        tooltip=[
            alt.Tooltip("series:N", title="Figure"),
            alt.Tooltip("position:Q", title="Position"),
            alt.Tooltip("share:Q", title="Of the top's", format=".0%"),
        ],
    )
    is_line = alt.datum.series == SERIES["position_bias"][0]
    points = base.transform_filter(~is_line).mark_point(filled=True, size=45, opacity=1)
    st.altair_chart(
        base.transform_filter(is_line).mark_line() + points,
        height=HEIGHT,
        alt=f"Position {last.position} gets {last.position_bias:.0%} of the attention that the top gets",
    )
