"""The Compare page's view of one search: each strategy's first page on a map, and how homes move."""

from html import escape

import numpy as np
import streamlit as st

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.console.comparison.charts import colours_of, moves_chart
from rankdesk.console.comparison.drawing import draw_chart
from rankdesk.console.widgets.alternatives import show_alternatives
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.search_bar import search_bar
from rankdesk.console.widgets.search_summary import no_results_message
from rankdesk.search.searches import Query
from strategies.engine import Ranking
from strategies.explain import why_empty

HEIGHT = 620


def show_maps(comparison: Comparison) -> None:
    """Draw a map for each strategy, captioned with how its first page compares with the first strategy's."""
    query, rankings = _run_search(comparison)
    selected, first, page_size = st.query_params.get("home"), rankings[0], comparison.market.page_size
    rows = first.catalog.homes.rows_of([selected] if selected else [])
    columns = zip(
        st.columns(len(rankings), gap="xsmall"), colours_of(comparison).items(), rankings, strict=True
    )
    for index, (column, (label, colour), ranking) in enumerate(columns):
        page = ranking.rows[:page_size]
        shared = int(np.isin(page, first.rows[:page_size]).sum())
        caption = f"shares {shared} of {len(page)} with the first" if index else "large dots are the top ten"
        if len(rows) and rows[0] >= 0:
            rank = int(ranking.ranks_of(rows)[0])
            caption = f"chosen home is {f'no. {rank:,}' if rank else 'not a result'}"
        with column, st.container(gap="xxsmall"):
            st.html(
                f'<p class="compared column" title="{escape(label)}"><b style="color: {colour}">●</b> '
                f'<b>{escape(label)}</b><br><span class="faint">{caption.capitalize()}</span></p>'
            )
            result_map(
                query,
                ranking,
                key=f"compared_{index}",
                selected=selected,
                height=HEIGHT,
                dot_colour=colour,
                earlier_ranks=first.ranks_of(ranking.rows),
                on_select=lambda home_id: update_link({"home": None if home_id == selected else home_id}),
            )


def show_moves(comparison: Comparison) -> None:
    """Draw the chart of how the top homes' ranks differ between the strategies."""
    _, rankings = _run_search(comparison)
    draw_chart(moves_chart(comparison, rankings, st.query_params.get("home")), 460)


def _run_search(comparison: Comparison) -> tuple[Query, list[Ranking]]:
    """Draw the search bar and return the query and each strategy's ranking. Stop the page on no results."""
    query = search_bar(comparison.snapshot, with_strategy=False, with_market=False)
    rankings = [query.run(strategy=version.strategy) for version in comparison.versions]
    if empty := None if any(ranking.total for ranking in rankings) else why_empty(rankings[0]):
        st.markdown(f"**No homes to compare.** {no_results_message(empty)}")
        show_alternatives(query, rankings[0])
        st.stop()
    return query, rankings
