"""A draft's results beside the live ones."""

import streamlit as st

from rankdesk.console.home_words import home_facts, home_name
from rankdesk.console.result_map import result_map
from rankdesk.console.strategies.charts import turns_chart
from rankdesk.console.text import plain
from rankdesk.publishing.drafts import Draft, first_page_change
from rankdesk.publishing.gaps import gaps
from rankdesk.searches import Query
from strategies.engine import Ranking
from strategies.explain import why_empty
from strategies.search import PAGE_SIZE

LINE = 54  # characters
VIEW = "preview_view"
LISTS, MAP = "Beside live", "On the map"


def preview(draft: Draft, query: Query, height: int) -> None:
    live, ranking = query.run(strategy=query.live.strategy), query.run(strategy=draft.strategy)
    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", wrap=False
    ):
        if draft.problems:
            st.markdown(":red[**A setting is not valid.**] These are the results from before that change.")
        elif empty := None if ranking.total else why_empty(ranking.catalog, query.search):
            st.markdown(f"**No homes to compare.** {plain(empty.reason)}")
        else:
            st.markdown(f"**{first_page_change(live, ranking)}**")
        st.session_state.setdefault(VIEW, LISTS)
        view = st.segmented_control(
            "View", [LISTS, MAP], required=True, label_visibility="collapsed", key=VIEW
        )
    # One container whatever it holds, so that the map below keeps its place and need not load again.
    with st.container(gap="xsmall"):
        if notes := gaps(ranking.catalog, draft.strategy, [query.search.market]):
            st.warning(plain(" ".join(notes)), icon=":material/data_alert:")
            height -= 60
        if view == MAP and draft.strategy.onion:
            turns_chart(ranking)
            height -= 40
    if view == MAP:
        result_map(query, ranking, key="draft_map", height=height, earlier_ranks=live.ranks_of(ranking.rows))
    elif ranking.total:
        _side_by_side(query, live, ranking, height)


def _side_by_side(query: Query, live: Ranking, draft: Ranking, height: int) -> None:
    before, after = live.rows[:PAGE_SIZE], draft.rows[:PAGE_SIZE]

    def home(row: int) -> str:
        name, facts = home_name(live.catalog, row), home_facts(live.catalog, row)
        name = name if len(name) <= LINE else f"{name[: LINE - 1]}…"
        while len(facts) > LINE + 10:  # the last facts matter most to an order
            facts = facts.partition(" · ")[2]
        return f"{plain(name)}  \n:gray[:small[{plain(facts)}]]" if facts else plain(name)

    st.table(
        {
            "Rank": [f"**{rank}**" for rank in range(1, len(after) + 1)],
            plain(f"Live: {query.live.label}"): [home(row) for row in before],
            "Goes to": [_goes_to(rank, new) for rank, new in enumerate(draft.ranks_of(before).tolist(), 1)],
            "Draft": [home(row) for row in after],
            "Moves": [_move(old, rank) for rank, old in enumerate(live.ranks_of(after).tolist(), 1)],
        },
        border="horizontal",
        height=height,
        hide_index=True,
        alt="Page one as guests get it, and under the draft",
    )


def _goes_to(rank: int, new: int) -> str:
    if new > PAGE_SIZE:
        return f":orange[{new:,}]  \n:orange[:small[off\u00a0page\u00a0one]]"
    return f":gray[{'stays' if new == rank else new}]"


def _move(old: int, rank: int) -> str:
    if old == rank:
        return ":gray[–]"
    arrow = f":primary[**▲\u00a0{old - rank:,}**]" if old > rank else f":orange[▼\u00a0{rank - old:,}]"
    return arrow + ("  \n:primary[:small[onto\u00a0page\u00a0one]]" if old > PAGE_SIZE else "")
