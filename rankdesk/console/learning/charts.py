"""Pictures of a report: the scores, what the model leans on, and attention by position."""

from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from rankdesk.analysis.learning import text
from rankdesk.analysis.learning.reports import Report
from rankdesk.console.widgets.charting import INK
from rankdesk.console.widgets.colours import ACCENT, MUTED, STRATEGIES, strategy_colours

HEIGHT, ROW_HEIGHT = 290, 34
MOST_LEANINGS = 8
FAINT = f"{MUTED}66"  # apart from a strategy that is grey
SERIES = {
    "attention": ("Attention", ACCENT),
    "bookings": ("Bookings as logged", MUTED),
    "shuffled": ("In shuffled searches", STRATEGIES[1]),
}


def score_bars(report: Report, measure: str) -> None:
    """`measure` names a figure of a `Score`."""
    scores = text.scores(report)
    names = [one.reference.partition("@")[0] for one in scores.values() if one.reference]
    rows = [
        {"label": label, "value": getattr(one, measure), "colour": colour}
        for (label, one), colour in zip(scores.items(), [*strategy_colours(names), FAINT], strict=True)
    ]
    _bars(rows, ".3f", max(max(one.ndcg, one.corrected_ndcg) for one in scores.values()))


def leaning_bars(report: Report) -> None:
    rows = [
        {
            "label": f"{one.label}: {text.WAYS[one.favours].lower()}",
            "value": one.share,
            "colour": STRATEGIES[1] if one.is_old_order else ACCENT,
        }
        for one in report.leanings[:MOST_LEANINGS]
    ]
    _bars(rows, ".0%", report.leanings[0].share)


def _bars(rows: list[dict[str, Any]], form: str, highest: float) -> None:
    """Each bar has its words and its figure above it."""
    base = alt.Chart(pd.DataFrame(rows).reset_index()).encode(y=alt.Y("index:O", axis=None))
    bars = base.mark_bar(size=9, cornerRadius=2, yOffset=8).encode(
        x=alt.X("value:Q", axis=None, scale=alt.Scale(domain=[0, highest or 1], nice=False)),
        color=alt.Color("colour:N", scale=None),
    )
    words: dict[str, Any] = {"dy": -6, "fontSize": 13, "color": INK}
    labels = base.mark_text(align="left", limit=alt.ExprRef("width - 45"), **words)
    figures = base.mark_text(align="right", fontWeight="bold", **words)
    st.altair_chart(
        alt.layer(
            bars,
            labels.encode(x=alt.value(0), text="label:N", tooltip="label:N"),
            figures.encode(x=alt.value("width"), text=alt.Text("value:Q", format=form)),
        ).properties(padding={"right": 3}),
        height=ROW_HEIGHT * len(rows) + 20,
        alt="; ".join(f"{row['label']} {row['value']:{form}}" for row in rows),
    )


def attention_chart(report: Report) -> None:
    rows = [
        {"position": place.position, "series": title, "share": share}
        for place in report.attention
        for name, (title, _) in SERIES.items()
        if (share := getattr(place, name)) is not None
    ]
    drawn = {
        title: colour for title, colour in SERIES.values() if any(row["series"] == title for row in rows)
    }
    legend = alt.Legend(orient="top-right", title=None, labelLimit=200, offset=0, symbolType="circle")
    last = report.attention[-1]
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
    is_line = alt.datum.series == SERIES["attention"][0]
    points = base.transform_filter(~is_line).mark_point(filled=True, size=45, opacity=1)
    st.altair_chart(
        base.transform_filter(is_line).mark_line() + points,
        height=HEIGHT,
        alt=f"Position {last.position} gets {last.attention:.0%} of the attention that the top gets",
    )
