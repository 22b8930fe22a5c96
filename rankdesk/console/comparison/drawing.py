"""Draws on the Streamlit page the HTML templates and charts that it shares with the report."""

from typing import Any

import streamlit as st

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.console.comparison.charts import Chart, spread_charts
from rankdesk.console.comparison.rendering import render_comparison
from rankdesk.console.widgets.text import plain


def show_template(template: str, comparison: Comparison, **values: Any) -> None:
    """Draw one of the comparison's HTML templates, named without its extension."""
    st.html(render_comparison(template, comparison, **values))


def draw_chart(chart: Chart, height: int) -> None:
    """Draw a chart under its title and caption. `height` is in pixels."""
    with st.container(gap=None):
        st.markdown(f"**{plain(chart.title)}**")
        if chart.caption:
            st.caption(plain(chart.caption))
        st.vega_lite_chart(chart.rows, chart.specification, height=height, alt=chart.title)


def preload_chart_script(comparison: Comparison) -> None:
    """Draw one hidden chart a session, so that the browser loads Vega while the summary is being read."""
    if not st.session_state.get("has_warm_charts"):
        st.session_state["has_warm_charts"] = True
        with st.container(key="unseen"):
            draw_chart(spread_charts(comparison)[0], 100)
