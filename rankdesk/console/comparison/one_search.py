"""One search under each strategy: first pages on maps side by side, and how homes move between them."""

from html import escape

import numpy as np
import streamlit as st

from rankdesk.analysis.comparison.comparing import Comparison
from rankdesk.console.comparison.charts import colours_of, moves_chart
from rankdesk.console.comparison.drawing import draw
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.search_bar import search_bar
from rankdesk.console.widgets.search_summary import empty_words
from rankdesk.search.searches import Query
from strategies.engine import Ranking
from strategies.explain import why_empty

HEIGHT = 620


def show_maps(comparison: Comparison) -> None:
    query, rankings = _search(comparison)
    selected, first, size = st.query_params.get("home"), rankings[0], comparison.market.page_size
    rows = first.catalog.homes.rows_of([selected] if selected else [])
    columns = zip(
        st.columns(len(rankings), gap="xsmall"), colours_of(comparison).items(), rankings, strict=True
    )
    for place, (column, (label, colour), whole) in enumerate(columns):
        page = whole.rows[:size]
        shared = int(np.isin(page, first.rows[:size]).sum())
        words = f"shares {shared} of {len(page)} with the first" if place else "large dots are the top ten"
        if len(rows) and rows[0] >= 0:
            rank = int(whole.ranks_of(rows)[0])
            words = f"chosen home is {f'no. {rank:,}' if rank else 'not a result'}"
        with column, st.container(gap="xxsmall"):
            st.html(
                f'<p class="compared column" title="{escape(label)}"><b style="color: {colour}">●</b> '
                f'<b>{escape(label)}</b><br><span class="faint">{words.capitalize()}</span></p>'
            )
            result_map(
                query,
                whole,
                key=f"compared_{place}",
                selected=selected,
                height=HEIGHT,
                dot_colour=colour,
                earlier_ranks=first.ranks_of(whole.rows),
                on_select=lambda home_id: update_link({"home": None if home_id == selected else home_id}),
            )


def show_moves(comparison: Comparison) -> None:
    _, rankings = _search(comparison)
    draw(moves_chart(comparison, rankings, st.query_params.get("home")), 460)


def _search(comparison: Comparison) -> tuple[Query, list[Ranking]]:
    """Draw the search's controls, and give its whole orders. With no results, the page ends here."""
    query = search_bar(comparison.snapshot, with_strategy=False, with_market=False)
    rankings = [query.run(strategy=version.strategy) for version in comparison.versions]
    if empty := None if any(ranking.total for ranking in rankings) else why_empty(rankings[0]):
        st.markdown(f"**No homes to compare.** {empty_words(empty)}")
        st.stop()
    return query, rankings
