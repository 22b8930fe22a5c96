"""Shows the report of a training or a replay: the verdict, then the charts that support it."""

from datetime import UTC, datetime
from functools import partial

import streamlit as st

from rankdesk.analysis.learning import text
from rankdesk.analysis.learning.reports import Report
from rankdesk.analysis.learning.runs import Run
from rankdesk.console.learning.charts import importance_bars, position_bias_chart, score_bars
from rankdesk.console.learning.form import experiment_dialog
from rankdesk.console.session import current_actor
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market


def show_report(registry: StrategyRegistry, market: Market, run: Run, report: Report) -> None:
    live = registry.live(market.id, datetime.now(UTC))
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(key="answer_words", gap="xxsmall"):
            st.subheader(plain(text.headline(report)), anchor=False)
            badge = ":orange-badge[Simulated] " if report.is_simulated else ""
            st.markdown(badge + plain(text.describe_evidence(report)))
        _next_steps(registry, market, run.version_of(report.strategy, registry), live)
    if run.version_of(report.live, registry) != live:
        notice = f"“{report.live.label}” was live when this report was made. Guests now get “{live.label}”."
        st.markdown(f":orange[:material/update:] {plain(notice)}")
    for warning in text.warnings(report):
        st.warning(plain(warning), icon=":material/warning:")
    scores_column, *importance_columns, bias_column = st.columns(
        3 if report.feature_importance else 2, border=True
    )
    with scores_column, st.container(gap="xxsmall"):
        st.markdown("**How high booked homes come**", help=text.SCALE_NOTE)
        st.caption("Allowing for position")
        score_bars(report, "corrected_ndcg")
        st.caption("Plain, which favours what was shown")
        score_bars(report, "ndcg")
    for column in importance_columns:
        with column, st.container(gap="xsmall"):
            st.markdown("**What the model leans on**")
            importance_bars(report)
    with bias_column, st.container(gap="xsmall"):
        st.markdown(
            "**Attention by position**",
            help="How often the same home would be booked in each position, as a share of the top's.",
        )
        position_bias_chart(report)
    st.caption(plain(text.POSITION_BIAS_NOTE))
    st.caption(plain(" ".join(text.notes(report))))


def _next_steps(registry: StrategyRegistry, market: Market, version: Version | None, live: Version) -> None:
    """Draw the links that compare, edit and A/B test the report's strategy. `version` is None if deleted."""
    if version is None:
        st.caption("This strategy has been deleted since.", width="content")
        return
    if version != live:
        compare_link = {"market": market.name, "strategies": [live.reference, version.reference]}
        st.page_link(
            page_path("compare"), label="Compare", icon=":material/compare_arrows:", query_params=compare_link
        )
    if current_actor().may(Right.STEER):
        is_newest = version == registry.versions_of(version)[-1]
        link = {"edit": version.name if is_newest else version.reference, "market": market.name}
        st.page_link(page_path("strategy_editor"), label="Edit", icon=":material/tune:", query_params=link)
        if version != live:
            open_dialog = partial(experiment_dialog, market, version)
            st.button("Start an A/B test", icon=":material/science:", type="primary", on_click=open_dialog)
