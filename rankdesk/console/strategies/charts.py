"""The strategy editor's charts: a signal's scoring curve, and the ring of each position on page one."""

from typing import Any

import altair as alt
import numpy as np
import streamlit as st

from rankdesk.console.widgets.charting import spec_without_data
from rankdesk.console.widgets.colours import ACCENT, RINGS
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun
from strategies.engine import Ranking
from strategies.rings import ring_names
from strategies.signals.base import BaseSignal

CURVE_HEIGHT = 140
NO_PADDING = dict.fromkeys(("top", "right", "bottom", "left"), 0)


@st.cache_data(max_entries=100, show_spinner=False)
def _curve_specification(title: str) -> dict[str, Any]:
    """Build a curve's chart without data. It is cached, as Altair's validation is slower than ranking."""
    chart = (
        alt.Chart(alt.NamedData("curve"))
        .mark_area(color=ACCENT, fillOpacity=0.15, line={"color": ACCENT})
        .encode(
            x=alt.X(
                "value:Q", title=title, scale=alt.Scale(nice=False, zero=False), axis=alt.Axis(tickCount=6)
            ),
            y=alt.Y("points:Q", title="Points", stack=None, axis=alt.Axis(tickCount=3)),
            tooltip=[
                alt.Tooltip("value:Q", title="At", format=",.4~r"),
                alt.Tooltip("points:Q", title="Points", format=",.1f"),
            ],
        )
    )
    return spec_without_data(chart.properties(padding=NO_PADDING))


def curve_chart(signal: BaseSignal, query: Query) -> None:
    """Draw the points that a signal gives across its input's range. A signal with no curve draws nothing."""
    if curve := signal.sample_curve(query.snapshot.catalog, query.search.market):
        values, points = curve.values, curve.points
        stops = [f"{points[index]:,.3g} at {values[index]:,.4g}" for index in (0, len(values) // 2, -1)]
        st.vega_lite_chart(
            {"value": values, "points": points},
            _curve_specification(curve.title),
            height=CURVE_HEIGHT,
            alt=f"Points by {curve.title.lower()}: {', '.join(stops)}",
        )


@st.cache_resource(show_spinner=False)
def _ring_runs_specification(page_size: int) -> dict[str, Any]:
    blocks = alt.Chart().encode(
        tooltip=[alt.Tooltip("ring:N", title="Ring"), alt.Tooltip("places:N", title="Places")]
    )
    scale = alt.Scale(domain=[0, page_size], nice=False)
    bars = blocks.mark_rect(cornerRadius=3, xOffset=1).encode(
        x=alt.X("start:Q", axis=None, scale=scale), x2="stop:Q", color=alt.Color("colour:N", scale=None)
    )
    sizes = blocks.mark_text(fontWeight="bold").encode(
        x=alt.X("middle:Q", axis=None),
        text="size:N",
        color=alt.when("luminance(datum.colour) > 0.22")
        .then(alt.value("black"))
        .otherwise(alt.value("white")),
    )
    return spec_without_data(
        alt.layer(bars, sizes, data=alt.NamedData("turns")).properties(padding=NO_PADDING)
    )


def ring_runs_chart(ranking: Ranking) -> None:
    """Draw page one from left to right, as runs of homes from one ring. Without rings, draw nothing."""
    onion = ranking.strategy.onion
    if onion is None or ranking.rings is None or not ranking.total:
        return
    market = ranking.search.market
    rings, names = ranking.rings[: market.page_size], ring_names(onion.edges(ranking.search), market)
    starts = np.flatnonzero(np.diff(rings, prepend=-1)).tolist()
    runs = [
        {
            "start": start,
            "stop": stop,
            "middle": (start + stop) / 2,
            "size": stop - start,
            "places": f"{start + 1}–{stop}",
            "ring": names[rings[start]],
            "colour": RINGS[rings[start]],
        }
        for start, stop in zip(starts, [*starts[1:], len(rings)], strict=True)
    ]
    alt_text = ", ".join(f"{count_noun(run['size'], 'home')} {run['ring'].lower()}" for run in runs)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption("Page one, ring by ring", width="content")
        st.vega_lite_chart(
            runs, _ring_runs_specification(market.page_size), height=24, alt=f"Page one takes {alt_text}"
        )
