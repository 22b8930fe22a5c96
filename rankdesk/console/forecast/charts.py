"""Pictures of a forecast. Every strategy keeps its colour in all of them."""

from collections.abc import Sequence
from html import escape

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st

from rankdesk.console.charting import ink
from rankdesk.console.colours import strategy_colours
from rankdesk.forecast.results import Measure, Outcome
from rankdesk.forecast.tables import TITLES, shown
from strategies.markets import Market

BAR_HEIGHT = 22
COLOUR = alt.Color("colour:N", scale=None)


def colours_of(outcomes: Sequence[Outcome]) -> dict[str, str]:
    colours = strategy_colours([one.contender.name for one in outcomes])
    return {one.label: colour for one, colour in zip(outcomes, colours, strict=True)}


def legend(outcomes: Sequence[Outcome]) -> None:
    keys = (
        f'<span style="white-space:nowrap"><span style="color:{colour}">●</span> {escape(label)}</span>'
        for label, colour in colours_of(outcomes).items()
    )
    st.html(" &ensp; ".join(keys), width="content")


def bars(market: Market, outcomes: Sequence[Outcome], measure: Measure) -> None:
    """The mean of each strategy, the highest first."""
    colours = colours_of(outcomes)
    rows = [
        {
            "strategy": one.label,
            "value": np.nan_to_num(one.mean(measure)),
            "shown": shown(market, measure, one.mean(measure)),
            "colour": colours[one.label],
        }
        for one in outcomes
    ]
    rows.sort(key=lambda row: -row["value"])
    room = alt.Scale(domain=[0, 1.35 * rows[0]["value"] or 1], nice=False)
    base = alt.Chart(pd.DataFrame(rows)).encode(
        x=alt.X("value:Q", axis=None, scale=room),
        y=alt.Y(
            "strategy:N",
            sort=None,
            title=None,
            axis=alt.Axis(labelLimit=190, labelOverlap=False, labelFontSize=12, labelColor=ink()),
        ),
        tooltip=[alt.Tooltip("strategy:N", title="Strategy"), alt.Tooltip("shown:N", title=TITLES[measure])],
    )
    figures = base.mark_text(align="left", dx=5, color=ink()).encode(text="shown:N")
    st.altair_chart(
        (base.mark_bar(cornerRadiusEnd=3).encode(color=COLOUR) + figures).properties(padding=0),
        height=BAR_HEIGHT * len(rows) + 20,
        alt=f"{TITLES[measure]}: " + ", ".join(f"{row['strategy']} {row['shown']}" for row in rows),
    )


def over_time(market: Market, outcomes: Sequence[Outcome], measure: Measure) -> None:
    """Each month's mean, in a band from the lowest run to the highest."""
    colours, rows = colours_of(outcomes), []
    for one in outcomes:
        for month, values in enumerate(one.monthly(measure).T, 1):
            if len(known := values[~np.isnan(values)]):
                mean, low, high = known.mean(), known.min(), known.max()
                words = [shown(market, measure, value) for value in (mean, low, high)]
                rows.append(
                    {"strategy": one.label, "colour": colours[one.label], "month": month}
                    | {"mean": mean, "low": low, "high": high, "shown": "{} ({} to {})".format(*words)}
                )
    if not rows:
        st.caption("Nothing was booked.")
        return
    axis = alt.Axis(format="~s" if measure == "revenue" else ".2~%", tickCount=4)
    base = alt.Chart(pd.DataFrame(rows)).encode(
        x=alt.X(
            "month:O", title="Month", axis=alt.Axis(labelAngle=0), scale=alt.Scale(type="point", padding=0.2)
        ),
        color=COLOUR,
        detail="strategy:N",
    )
    band = base.mark_area(opacity=0.15).encode(y=alt.Y("low:Q", title=None, axis=axis), y2="high:Q")
    line = base.mark_line(point=alt.OverlayMarkDef(size=25)).encode(
        y="mean:Q",
        tooltip=[
            alt.Tooltip("strategy:N", title="Strategy"),
            alt.Tooltip("month:O", title="Month"),
            alt.Tooltip("shown:N", title=TITLES[measure]),
        ],
    )
    st.altair_chart(band + line, height=215, alt=f"{TITLES[measure]} by month, simulated")
