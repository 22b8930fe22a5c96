"""A short summary of a market's priorities: how many homes are boosted, lowered or about to lapse."""

import streamlit as st

from rankdesk.console.priorities.form import warn_if_priority_is_ignored
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.revenue import show_revenue_status
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.merchandising.priorities.crowding import crowding_warning
from rankdesk.merchandising.priorities.timeline import ENDING_WITHIN_DAYS, dated_timeline, state_on
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.index.homes import DEFAULT_PRIORITY


def show_overview(ranking: Ranking) -> None:
    catalog, search = ranking.catalog, ranking.search
    scores = Candidates(catalog, search, catalog.homes.rows_in_market(search.market.id)).priorities()
    dated = dated_timeline(current_desk(), current_actor(), search.market, search.today)
    ending = sum(state_on(search.today, stored.priority) == "Ending soon" for stored in dated)
    st.markdown(f"**{plain(search.market.name)}**")
    with st.grid(2, min_column_width=100):
        st.metric("Homes", f"{len(scores):,}")
        st.metric("Boosted", f"{(scores > DEFAULT_PRIORITY).sum():,}")
        st.metric("Lowered", f"{(scores < DEFAULT_PRIORITY).sum():,}")
        st.metric(f"Ending in {ENDING_WITHIN_DAYS} days", f"{ending:,}")
    warn_if_priority_is_ignored(ranking)
    if warning := crowding_warning(ranking):
        st.warning(plain(warning))
    show_revenue_status(catalog, search)
    st.caption(
        f"Priorities run from 0 to 100, and are {DEFAULT_PRIORITY} unless set. Tick one home to see why "
        "it ranks where it does."
    )
    if current_actor().may(Right.STEER):
        st.caption(
            "Type in the **Set to** column, or tick several homes and set them together. You see who "
            "moves before you save."
        )
