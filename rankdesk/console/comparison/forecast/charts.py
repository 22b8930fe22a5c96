"""A forecast's monthly charts. A strategy has the same colour in all of them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import altair as alt
import numpy as np
import streamlit as st

from rankdesk.analysis.forecast.results import Measure, Outcome
from rankdesk.analysis.forecast.tables import TITLES, format_measure
from rankdesk.console.widgets.charting import COLOUR, spec_without_data
from rankdesk.console.widgets.colours import strategy_colours
from strategies.base.markets import Market


def colours_of(outcomes: Sequence[Outcome]) -> dict[str, str]:
    """Return each outcome's colour, by label."""
    colours = strategy_colours([outcome.contender.name for outcome in outcomes])
    return {outcome.label: colour for outcome, colour in zip(outcomes, colours, strict=True)}


def monthly_chart(market: Market, outcomes: Sequence[Outcome], measure: Measure) -> None:
    """Draw each strategy's monthly mean of `measure`, in a band from the lowest run to the highest."""
    colours, rows = colours_of(outcomes), []
    for outcome in outcomes:
        for month, values in enumerate(outcome.monthly(measure).T, 1):
            if len(known := values[~np.isnan(values)]):
                mean, low, high = known.mean(), known.min(), known.max()
                formatted = [format_measure(market, measure, value) for value in (mean, low, high)]
                rows.append(
                    {"strategy": outcome.label, "colour": colours[outcome.label], "month": month}
                    | {"mean": mean, "low": low, "high": high, "shown": "{} ({} to {})".format(*formatted)}
                )
    if not rows:
        st.caption("Nothing was booked.")
        return
    st.vega_lite_chart(
        rows, _monthly_specification(measure), height=215, alt=f"{TITLES[measure]} by month, simulated"
    )


@cache
def _monthly_specification(measure: Measure) -> dict[str, Any]:
    """Build the chart's specification. It is cached, because Altair's validation is too slow for a page."""
    axis = alt.Axis(format="~s" if measure == "revenue" else ".2~%", tickCount=4)
    base = alt.Chart().encode(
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
    return spec_without_data(alt.layer(band, line, data=alt.NamedData("months")))
