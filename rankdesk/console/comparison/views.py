"""The Compare page's views. `VIEWS` maps each one's name in the URL to its title and drawing function.

A view takes the selection and `toolbar`, the container next to the view switch, to which it may add.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import streamlit as st

from rankdesk.analysis.comparison.actuals import actuals_of
from rankdesk.analysis.comparison.comparing import MIN_STRATEGIES, Comparison, compare
from rankdesk.analysis.comparison.movers import MAX_MOVERS
from rankdesk.analysis.comparison.summary import describe_scope
from rankdesk.console.comparison.charts import actuals_charts, spread_charts
from rankdesk.console.comparison.drawing import draw_chart, preload_chart_script, show_template
from rankdesk.console.comparison.forecasts import show_forecasts
from rankdesk.console.comparison.one_search import show_maps, show_moves
from rankdesk.console.comparison.overview import show_overview
from rankdesk.console.comparison.report import render_report
from rankdesk.console.comparison.selection import Selection
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import Container
from rankdesk.console.widgets.linked import choice_in_link, linked, linked_switch
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Actor, Right

MOVER_LABELS = {"home": "Homes", "owner": "Owners"}
ONE_SEARCH_DISPLAYS = {"maps": ("Maps", show_maps), "moves": ("How homes move", show_moves)}


def report_button(selection: Selection) -> None:
    """Draw the report's download button. The report is built on the click, outside the page's script run."""
    actor, day = current_actor(), selection.as_of or selection.market.today(datetime.now(UTC))

    def report() -> str:
        comparison = _compare(selection, actor)
        return render_report(comparison, actuals_of(current_desk(), actor, comparison))

    st.download_button(
        "Report",
        report,
        f"comparison-{day}.html",
        "text/html",
        help="One file with the summary, figures and charts, to send on or print.",
        icon=":material/download:",
        on_click="ignore",
        disabled=len(selection.versions) < MIN_STRATEGIES,
    )


def _compare(selection: Selection, actor: Actor) -> Comparison:
    names, market = [version.reference for version in selection.versions], selection.market.name
    return compare(current_desk(), actor, market, names, as_of=selection.as_of, snapshot=selection.snapshot)


def _comparison_or_stop(selection: Selection, toolbar: Container, *, with_scope: bool = True) -> Comparison:
    """Run the comparison behind a spinner. With too few strategies, ask for more and stop the page."""
    if len(selection.versions) < MIN_STRATEGIES:
        st.markdown(
            "**Choose two to four strategies** to see which earns more and which is fairer to owners."
        )
        st.stop()
    with toolbar:
        with st.spinner("Ranking the typical searches"):
            comparison = _compare(selection, current_actor())
        demo = " &nbsp; :gray-badge[Made-up homes]" if selection.market.is_demo else ""
        st.caption((plain(describe_scope(comparison)) if with_scope else "") + demo, text_alignment="right")
    return comparison


def _summary_view(selection: Selection, toolbar: Container) -> None:
    comparison = _comparison_or_stop(selection, toolbar)
    show_overview(comparison)
    preload_chart_script(comparison)


def _one_search_view(selection: Selection, toolbar: Container) -> None:
    comparison = _comparison_or_stop(selection, toolbar, with_scope=False)
    display = choice_in_link("as", ONE_SEARCH_DISPLAYS)
    with toolbar:
        linked_switch(
            "Shown as", "as", {name: title for name, (title, _) in ONE_SEARCH_DISPLAYS.items()}, display
        )
    ONE_SEARCH_DISPLAYS[display][1](comparison)


def _spread_view(selection: Selection, toolbar: Container) -> None:
    comparison = _comparison_or_stop(selection, toolbar)
    show_template("legend", comparison)
    charts = spread_charts(comparison)
    for column, chart in zip(st.columns(len(charts), gap="medium"), charts, strict=True):
        with column:
            draw_chart(chart, 310)
    with st.container(width=760):
        show_template("overlap", comparison)


def _movers_view(selection: Selection, toolbar: Container) -> None:
    comparison = _comparison_or_stop(selection, toolbar)
    labels = {version.reference: version.label for version in comparison.versions}

    def pick(name: str, title: str, options: list[str]) -> str:
        chosen = choice_in_link(name, options)
        st.markdown(title, width="content")
        binding = linked(name, chosen, labels={option: labels[option] for option in options})
        st.selectbox(title, label_visibility="collapsed", width=280, **binding)
        return chosen

    with st.container(horizontal=True, vertical_alignment="center"):
        live = comparison.snapshot.registry.live(comparison.market.id, comparison.sample.now).reference
        before = pick("from", "Going from", sorted(labels, key=lambda reference: reference != live))
        after = pick("to", "to", [reference for reference in labels if reference != before])
        noun = choice_in_link("of", MOVER_LABELS)
        linked_switch("Of", "of", MOVER_LABELS, noun)
    indexes = {"before": list(labels).index(before), "after": list(labels).index(after)}
    show_template("movers", comparison, **indexes, nouns=[noun], max_movers=MAX_MOVERS, home_page="home")


def _bookings_view(selection: Selection, toolbar: Container) -> None:
    comparison = _comparison_or_stop(selection, toolbar, with_scope=False)
    if actuals := actuals_of(current_desk(), current_actor(), comparison):
        show_template("actuals", comparison, actuals=actuals)
        for chart in actuals_charts(actuals, comparison.market):
            draw_chart(chart, 215)
        return
    st.subheader(plain(f"No bookings have been reported in {comparison.market.name}"), anchor=False)
    st.markdown("They show here, marked with each publish, once your website sends them or you import them.")
    if current_actor().may(Right.EDIT_DATA):
        st.page_link(page_path("imports"), label="Import past events", icon=":material/upload:")


VIEWS: dict[str, tuple[str, Callable[[Selection, Container], None]]] = {
    "summary": ("Summary", _summary_view),
    "search": ("One search", _one_search_view),
    "spread": ("Spread", _spread_view),
    "movers": ("Gains and losses", _movers_view),
    "forecast": ("Forecast", partial(show_forecasts, "forecast")),
    "frontier": ("Find a better strategy", partial(show_forecasts, "frontier")),
    "bookings": ("Actual bookings", _bookings_view),
}
