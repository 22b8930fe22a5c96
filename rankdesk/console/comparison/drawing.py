"""Putting the shared cards, tables and charts on the page."""

from typing import Any

import streamlit as st

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.console.comparison.charts import Chart, spread_charts
from rankdesk.console.comparison.parts import render
from rankdesk.console.widgets.text import plain


def show(template: str, comparison: Comparison, **values: Any) -> None:
    st.html(render(template, comparison, **values))


def draw(chart: Chart, height: int) -> None:
    with st.container(gap=None):
        st.markdown(f"**{plain(chart.title)}**")
        if chart.caption:
            st.caption(plain(chart.caption))
        st.vega_lite_chart(chart.rows, chart.specification, height=height, alt=chart.title)


def warm_charts(comparison: Comparison) -> None:
    """Draw a chart unseen, once, so that the browser loads their script while the summary is being read."""
    if not st.session_state.get("has_warm_charts"):
        st.session_state["has_warm_charts"] = True
        with st.container(key="unseen"):
            draw(spread_charts(comparison)[0], 100)
