"""The Search page: exactly the results that a guest gets, as a list and a map."""

import streamlit as st

from rankdesk.console.search.home_panel import home_in_link, home_panel, ranks_before_save
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.alternatives import show_alternatives
from rankdesk.console.widgets.linked import linked, number_in_link, update_link
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.search_bar import search_bar, search_map_area
from rankdesk.console.widgets.search_summary import no_results_message, search_summary
from rankdesk.search.results import page_of_rank
from strategies.explain import why_empty

HEIGHT, ALTERNATIVES_HEIGHT = 570, 42

query = search_bar(current_desk().snapshot())
ranking = query.run()
page_count = page_of_rank(max(ranking.total, 1), query.search.market.page_size)
page = number_in_link("page", 1, page_count)
selected = home_in_link(ranking)

# One container whatever it holds, so that the map below keeps its place and need not load again.
with st.container(gap="xsmall"):
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        if empty := why_empty(ranking):
            st.markdown(f"**No homes found.** {no_results_message(empty)}")
        else:
            search_summary(query, ranking.total)
            st.pagination(page_count, width=420, **linked("page", page))
    height = HEIGHT - ALTERNATIVES_HEIGHT if show_alternatives(query, ranking) else HEIGHT

with st.container(horizontal=True, wrap=False):
    with st.container():
        result_map(
            query,
            ranking,
            key="results",
            page=page,
            selected=selected,
            height=height,
            earlier_ranks=ranks_before_save(query, ranking),
            on_select=lambda home_id: update_link({"home": home_id}),
            on_search_area=search_map_area,
        )
    if selected:
        with st.container(width=350, height=height, border=True, gap="xsmall", key="home_panel"):
            home_panel(query, ranking, selected)
