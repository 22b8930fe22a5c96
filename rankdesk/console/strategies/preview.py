"""The strategy editor's preview: a draft's results beside the live strategy's, or on a map."""

import streamlit as st

from rankdesk.console.strategies.charts import ring_runs_chart
from rankdesk.console.strategies.side_by_side import side_by_side
from rankdesk.console.widgets.alternatives import show_alternatives
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import FieldPath
from rankdesk.merchandising.publishing.drafts import Draft, describe_first_page_change
from rankdesk.merchandising.publishing.gaps import data_gap_warnings
from rankdesk.search.searches import Query
from strategies.explain import why_empty

VIEW_KEY = "preview_view"
LISTS, MAP = "Beside live", "On the map"
TABS: dict[FieldPath, str] = {("onion",): "Rings", ("rules",): "Page rules"}


def show_preview(draft: Draft, query: Query, height: int) -> None:
    live, ranking = query.run(strategy=query.live.strategy), query.run(strategy=draft.strategy)
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", wrap=False
    ):
        if draft.problems:
            tab = TABS.get(next(iter(draft.problems))[:1], "Order")
            st.markdown(
                f":red[**A setting under {tab} is not valid.**] These are the results from before it."
            )
        elif empty := why_empty(ranking):
            st.markdown(f"**No homes to compare.** {plain(empty.reason)}")
        else:
            st.markdown(f"**{describe_first_page_change(live, ranking)}**")
        st.session_state.setdefault(VIEW_KEY, LISTS)
        view = st.segmented_control(
            "View", [LISTS, MAP], required=True, label_visibility="collapsed", key=VIEW_KEY
        )
    # One container whatever it holds, so that the map below keeps its place and need not load again.
    with st.container(gap="xsmall"):
        if show_alternatives(query, ranking):
            height -= 45
        if notes := data_gap_warnings(ranking.catalog, draft.strategy, [query.search.market]):
            st.warning(plain(" ".join(notes)), icon=":material/data_alert:")
            height -= 60
        if draft.strategy.is_personal and not query.request.member_id:
            st.caption(
                "This is for an anonymous guest. To see a member's order, set **As member** under Filters."
            )
            height -= 30
        if view == MAP and draft.strategy.onion:
            ring_runs_chart(ranking)
            height -= 40
    if view == MAP:
        result_map(query, ranking, key="draft_map", height=height, earlier_ranks=live.ranks_of(ranking.rows))
    elif ranking.total:
        side_by_side(live, query.live.label, ranking, height)
