"""Lists the homes that guests see often and seldom book, each with advice on what to check."""

import streamlit as st

from rankdesk.console.session import current_actor
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.layout import beside_panel, card, card_text, side_panel
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.revenue import show_revenue_status
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.merchandising.priorities.exposure import MIN_VIEWS, POOR_SCORE
from rankdesk.merchandising.priorities.remedies import Remedy, find_remedies
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun

MAX_CARDS = 30


def show_remedies(query: Query, height: int) -> None:
    current_actor().require(Right.SEE_INSIDE)
    found = find_remedies(query.snapshot.catalog, query.search.market, query.search.now)
    if not found:
        st.info("No home is known to be seen often and booked little.")
        show_revenue_status(query.snapshot.catalog, query.search)
        if query.search.market.id not in query.snapshot.catalog.traffic:
            st.caption("Views come from the website's logged clicks, or a traffic file under Data > Import.")
        return
    with beside_panel("remedies"):
        with st.container(height=height, gap="xsmall", border=False):
            for remedy in found[:MAX_CARDS]:
                _card(query, remedy)
        with side_panel(height=height):
            st.markdown(
                f"**{count_noun(len(found), 'home')}** that guests see often and book little. More exposure "
                "will not help such a home, so no boost is suggested for it."
            )
            show_revenue_status(query.snapshot.catalog, query.search)
            st.caption(
                f"Each has at least the usual number of views, and {MIN_VIEWS} or more, but a revenue "
                f"per view of at most {POOR_SCORE}, where 1 is average, and not just because it is cheap."
                + (f" These are the lowest {MAX_CARDS}; Homes has all." if len(found) > MAX_CARDS else "")
            )


def _card(query: Query, remedy: Remedy) -> None:
    catalog, row = query.snapshot.catalog, query.snapshot.row_of(remedy.home_id)
    with card():
        with card_text(remedy.home_id):
            st.markdown(f"**{plain(home_name(catalog, row))}**")
            st.caption(f"{plain(home_facts(catalog, row))}  \n{plain(remedy.evidence)}")
        st.markdown(plain(remedy.advice), width=300)
        link = {"market": query.search.market.name, "home": remedy.home_id}
        st.page_link(page_path("search"), label=":primary[Open]", query_params=link)
