"""The panel beside the search results with the selected home's rank, priority, price and calendar."""

from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st

from rankdesk.analysis.rank_reports.causes import sort_exclusions
from rankdesk.console.priorities.form import AfterSave, priority_form
from rankdesk.console.search.home_calendar import show_calendar
from rankdesk.console.search.home_form import edit_home_dialog
from rankdesk.console.search.home_price import show_price
from rankdesk.console.session import current_actor
from rankdesk.console.streamlit_internals import Container
from rankdesk.console.widgets.feedback import showing_errors
from rankdesk.console.widgets.home_text import home_facts, home_name
from rankdesk.console.widgets.linked import choice_in_link, linked, update_link
from rankdesk.console.widgets.offers import offers_of
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.points_chart import points_chart
from rankdesk.console.widgets.revenue import show_revenue_status
from rankdesk.console.widgets.search_bar import last_search_parameters
from rankdesk.console.widgets.text import plain, web_link
from rankdesk.core.actors import Right
from rankdesk.search.results import page_of_rank
from rankdesk.search.searches import Query
from strategies.base.arrays import Ints
from strategies.engine import Ranking
from strategies.explain import Explanation, explain
from strategies.index.catalog import Catalog
from strategies.index.homes import RPV_DAYS

ORDER_BEFORE_SAVE_KEY = "order_before_save"


def home_in_link(ranking: Ranking) -> str | None:
    """Return the id of the home in the URL. An owner gets another owner's home only if it is a result."""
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
    """Draw the panel of one home. `on_change` is called when the panel is closed or has changed the home."""
    actor = current_actor()
    notify_change = on_change or (lambda: None)

    def close() -> None:
        update_link(dict.fromkeys(("home", "panel", "month")))
        notify_change()

    def after_save(after: AfterSave) -> None:
        _follow_home(ranking, after, turn_page="home" in st.query_params)
        notify_change()

    heading = st.container(horizontal=True, wrap=False, gap=None)
    small: dict[str, Any] = {"type": "tertiary", "size": "small", "width": 28}
    with showing_errors():
        row = query.snapshot.row_of(home_id)
        heading.markdown(f"**{plain(home_name(ranking.catalog, row))}**", width="stretch")
        if actor.may(Right.EDIT_DATA):
            today = ranking.catalog.market_of(row).today(ranking.search.now)
            edit_arguments: dict[str, Any] = {
                "on_click": edit_home_dialog,
                "args": [home_id, today, notify_change],
            }
            heading.button(
                ":material/edit:", help="Edit or deactivate", key="edit_home", **small | edit_arguments
            )
        [offer] = offers_of(ranking.catalog, ranking.search, np.array([row]))
        facts = plain(f"{home_facts(ranking.catalog, row, offer)} · id {home_id}")
        st.caption(
            " · ".join(filter(None, [facts, web_link("Its web page", ranking.catalog.homes["url"][row])]))
        )
        explanation = explain(ranking, row)
        with st.container():  # always there, so that the tabs keep their place in the layout
            if explanation.rank is None:
                _show_exclusions(explanation)
        tabs = _tabs(ranking.catalog, row)
        with tabs["rank"], st.container(gap="xsmall"):
            _show_rank(query, ranking, row, explanation, after_save)
        for name, show in (("price", show_price), ("calendar", show_calendar)):
            if name in tabs:
                with tabs[name], st.container(gap="xsmall"):
                    show(ranking, row, offer)
    heading.button(":material/close:", help="Close", key="close_home", on_click=close, **small)


def _tabs(catalog: Catalog, row: int) -> dict[str, Container]:
    """Draw the tabs that apply to a home and the viewer. All are filled, so a switch loses no entry."""
    if catalog.market_of(row).is_monthly:
        return {"rank": st.container()}
    may_see = current_actor().may_see_home(catalog.homes["owner_id"][row])
    names = ["rank", "price", "calendar"] if may_see else ["rank", "price"]
    link = linked(
        "panel",
        choice_in_link("panel", names).capitalize(),
        to_link=lambda title: {"panel": None if title == "Rank" else title.lower()},
    )
    return dict(zip(names, st.tabs([name.capitalize() for name in names], **link), strict=True))


def _show_rank(
    query: Query,
    ranking: Ranking,
    row: int,
    explanation: Explanation,
    after_save: Callable[[AfterSave], None],
) -> None:
    actor, homes = current_actor(), ranking.catalog.homes
    is_staff = actor.may(Right.SEE_INSIDE)
    _show_explanation(explanation, ranking.search.market.page_size, with_points=is_staff)
    if is_staff and not RPV_DAYS.keys().isdisjoint(ranking.strategy.reads):
        show_revenue_status(ranking.catalog, ranking.search)
    if actor.may_see_home(homes["owner_id"][row]):
        link = last_search_parameters() | {"home": homes["id"][row], "view": "search"}
        st.page_link(
            page_path("home"), label=":primary[Where it ranks, and what would help]", query_params=link
        )
    if actor.may(Right.STEER):
        priority_form(query, ranking, row, on_saved=after_save)


def _show_exclusions(explanation: Explanation) -> None:
    reasons = (f"\n- {plain(exclusion.reason)}" for exclusion in sort_exclusions(explanation.excluded_by))
    st.warning(f"**Not in these results**{''.join(reasons)}")


def _show_explanation(explanation: Explanation, page_size: int, *, with_points: bool = True) -> None:
    """Show a home's rank, if it has one. `with_points` adds its score, ring and page-rule moves."""
    if explanation.rank is None:
        return
    score = "" if explanation.score is None or not with_points else f", with {explanation.score:,.1f} points"
    page = page_of_rank(explanation.rank, page_size)
    st.markdown(f"**Rank {explanation.rank:,}** of {explanation.total:,}, on page {page:,}{score}")
    if not with_points:
        return
    if ring := explanation.ring:
        st.caption(f"Ring “{ring.name}”: place {ring.place:,} of {ring.size:,}, taken {ring.take} at a time.")
    for shift in explanation.shifts:
        st.caption(plain(str(shift)))
    if explanation.parts:
        points_chart(explanation.parts)
    else:
        st.caption(
            "Sorted by "
            + ", then ".join(plain(f"{label.lower()} ({value})") for label, value in explanation.sorted_by)
        )


def _follow_home(before: Ranking, after: AfterSave, turn_page: bool) -> None:
    """After a save, turn to the home's new page, and store the old order for the arrows that show moves."""
    query = after.query
    st.session_state[ORDER_BEFORE_SAVE_KEY] = (query.request, query.snapshot.revision, before.home_ids)
    if after.rank and turn_page:
        update_link({"page": page_of_rank(after.rank, query.search.market.page_size)})


def ranks_before_save(query: Query, ranking: Ranking) -> Ints | None:
    """Return each result's rank before the priority that was just saved, or 0 if it was not a result.

    Return None once the search or the data has changed again.
    """
    request, revision, old_ids = st.session_state.get(ORDER_BEFORE_SAVE_KEY, (None, None, None))
    if (request, revision) != (query.request, query.snapshot.revision):
        st.session_state.pop(ORDER_BEFORE_SAVE_KEY, None)
        return None
    old_ranks = {home_id: rank for rank, home_id in enumerate(old_ids, 1)}
    return np.array([old_ranks.get(home_id, 0) for home_id in ranking.home_ids], np.int64)
