"""The page's views, by their name in its address."""

from collections.abc import Callable

import streamlit as st

from rankdesk.actors import Right
from rankdesk.comparison.actuals import actuals_of
from rankdesk.comparison.comparing import Comparison
from rankdesk.comparison.movers import MOST_MOVERS
from rankdesk.console.comparison.charts import actuals_charts, spread_charts
from rankdesk.console.comparison.drawing import draw, show
from rankdesk.console.comparison.one_search import show_maps, show_moves
from rankdesk.console.comparison.overview import show_overview
from rankdesk.console.linked import linked
from rankdesk.console.navigation import page_path
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain


def _spread(comparison: Comparison) -> None:
    show("legend", comparison)
    charts = spread_charts(comparison)
    for column, chart in zip(st.columns(len(charts), gap="medium"), charts, strict=True):
        with column:
            draw(chart, 310)
    with st.container(width=760):
        show("overlap", comparison)


def _movers(comparison: Comparison) -> None:
    labels = {one.reference: one.label for one in comparison.versions}

    def pick(name: str, title: str, options: list[str]) -> str:
        chosen = asked if (asked := st.query_params.get(name, "")) in options else options[0]
        st.markdown(title, width="content")
        st.selectbox(
            title,
            options,
            format_func=labels.__getitem__,
            label_visibility="collapsed",
            width=280,
            **linked(name, chosen),
        )
        return chosen

    with st.container(horizontal=True, vertical_alignment="center"):
        live = comparison.snapshot.library.live(comparison.market.id, comparison.sample.now).reference
        before = pick("from", "Going from", sorted(labels, key=lambda one: one != live))
        after = pick("to", "to", [one for one in labels if one != before])
        noun = "owner" if st.query_params.get("of") == "owner" else "home"
        st.segmented_control(
            "Of",
            ["home", "owner"],
            format_func=lambda one: f"{one.capitalize()}s",
            required=True,
            label_visibility="collapsed",
            **linked("of", noun),
        )
    places = {"before": list(labels).index(before), "after": list(labels).index(after)}
    show("movers", comparison, **places, nouns=[noun], most=MOST_MOVERS, home_page="home")


def _bookings(comparison: Comparison) -> None:
    if actuals := actuals_of(current_desk(), current_actor(), comparison):
        show("actuals", comparison, actuals=actuals)
        for chart in actuals_charts(actuals, comparison.market):
            draw(chart, 215)
        return
    st.subheader(plain(f"No bookings have been reported in {comparison.market.name}"), anchor=False)
    st.markdown("They show here, marked with each publish, once your website sends them or you import them.")
    if current_actor().may(Right.EDIT_DATA):
        st.page_link(page_path("imports"), label="Import past events", icon=":material/upload:")


VIEWS: dict[str, tuple[str, Callable[[Comparison], None]]] = {
    "summary": ("Summary", show_overview),
    "maps": ("Maps", show_maps),
    "moves": ("How homes move", show_moves),
    "spread": ("Spread", _spread),
    "movers": ("Gains and losses", _movers),
    "bookings": ("Actual bookings", _bookings),
}
OF_TYPICAL_SEARCHES = ("summary", "spread", "movers")
