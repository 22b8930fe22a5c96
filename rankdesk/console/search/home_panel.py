"""The selected home beside the results: why it ranks there, and its priority."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from rankdesk.analysis.rank_reports.causes import exclusions_in_order
from rankdesk.console.priorities.form import AfterSave, priority_form
from rankdesk.console.search.home_form import edit_home_dialog
from rankdesk.console.session import current_actor
from rankdesk.console.widgets.feedback import showing_errors
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.points_chart import points_chart
from rankdesk.console.widgets.revenue import show_revenue_status
from rankdesk.console.widgets.search_bar import search_in_link
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.search.results import page_of_rank
from rankdesk.search.searches import Query
from strategies.base.arrays import Ints
from strategies.engine import Ranking
from strategies.explain import Explanation, explain
from strategies.index.homes import RPV_DAYS

BEFORE_SAVE = "order_before_save"


def home_in_link(ranking: Ranking) -> str | None:
    """The selected home. Of other owners' homes, an owner can select only those that the search shows."""
    home_id, actor, homes = st.query_params.get("home"), current_actor(), ranking.catalog.homes
    if not home_id or actor.may(Right.SEE_INSIDE):
        return home_id
    rows = homes.rows_of([home_id])
    is_shown = rows[0] >= 0 and (actor.may_see_home(homes["owner_id"][rows[0]]) or ranking.ranks_of(rows)[0])
    return home_id if is_shown else None


def home_panel(
    query: Query,
    ranking: Ranking,
    home_id: str,
    *,
    on_change: Callable[[], None] | None = None,
) -> None:
    """`on_change` is called once the panel is closed, or has changed the home."""
    actor = current_actor()
    changed = on_change or (lambda: None)

    def close() -> None:
        update_link({"home": None})
        changed()

    def saved(after: AfterSave) -> None:
        _follow(ranking, after, turn_page="home" in st.query_params)
        changed()

    heading = st.container(horizontal=True, wrap=False, gap=None)
    small: dict[str, Any] = {"type": "tertiary", "size": "small", "width": 28}
    with showing_errors():
        row = query.snapshot.row_of(home_id)
        heading.markdown(f"**{plain(home_name(ranking.catalog, row))}**", width="stretch")
        if actor.may(Right.EDIT_DATA):
            editing: dict[str, Any] = {"on_click": edit_home_dialog, "args": [home_id, changed]}
            heading.button(":material/edit:", help="Edit or deactivate", key="edit_home", **small | editing)
        st.caption(plain(f"{home_facts(ranking.catalog, row)} · id {home_id}"))
        why = explain(ranking, row)
        why_it_ranks(why, ranking.search.market.page_size, with_points=actor.may(Right.SEE_INSIDE))
        if actor.may(Right.SEE_INSIDE) and not RPV_DAYS.keys().isdisjoint(ranking.strategy.reads):
            show_revenue_status(ranking.catalog, ranking.search)
        if actor.may_see_home(ranking.catalog.homes["owner_id"][row]):
            link = search_in_link() | {"home": home_id, "view": "search"}
            st.page_link(
                page_path("home"), label=":primary[Where it ranks, and what would help]", query_params=link
            )
        if actor.may(Right.STEER):
            priority_form(query, ranking, row, on_saved=saved)
    heading.button(":material/close:", help="Close", key="close_home", on_click=close, **small)


def why_it_ranks(why: Explanation, page_size: int, *, with_points: bool = True) -> None:
    if why.rank is None:
        reasons = "".join(
            f"\n- {plain(exclusion.reason)}" for exclusion in exclusions_in_order(why.excluded_by)
        )
        st.warning(f"**Not in these results**{reasons}")
        return
    score = "" if why.score is None or not with_points else f", with {why.score:,.1f} points"
    page = page_of_rank(why.rank, page_size)
    st.markdown(f"**Rank {why.rank:,}** of {why.total:,}, on page {page:,}{score}")
    if not with_points:
        return
    if ring := why.ring:
        st.caption(f"Ring “{ring.name}”: place {ring.place:,} of {ring.size:,}, taken {ring.take} at a time.")
    for shift in why.shifts:
        st.caption(plain(str(shift)))
    if why.parts:
        points_chart(why.parts)
    else:
        st.caption(
            "Sorted by "
            + ", then ".join(plain(f"{label.lower()} ({value})") for label, value in why.sorted_by)
        )


def _follow(before: Ranking, after: AfterSave, turn_page: bool) -> None:
    """After a save, turn to the page that the home is on now, and keep the old order for the arrows."""
    query = after.query
    st.session_state[BEFORE_SAVE] = (query.request, query.snapshot.revision, before.home_ids)
    if after.rank and turn_page:
        update_link({"page": page_of_rank(after.rank, query.search.market.page_size)})


def moves_since_save(query: Query, ranking: Ranking) -> Ints | None:
    """Each place's rank before the priority that was just saved, for as long as nothing else changes."""
    request, revision, old_ids = st.session_state.get(BEFORE_SAVE, (None, None, None))
    if (request, revision) != (query.request, query.snapshot.revision):
        st.session_state.pop(BEFORE_SAVE, None)
        return None
    old_ranks = {home_id: rank for rank, home_id in enumerate(old_ids, 1)}
    return np.array([old_ranks.get(home_id, 0) for home_id in ranking.home_ids], np.int64)
