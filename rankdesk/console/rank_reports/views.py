"""Draws a home's rank report on a page: the headline, and the views Why, One search and By place."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from rankdesk.analysis.rank_reports.figures import RankStats
from rankdesk.analysis.rank_reports.levers import Lever
from rankdesk.analysis.rank_reports.overview import Overview, history_of, overview_of
from rankdesk.analysis.rank_reports.reasons import Reason
from rankdesk.analysis.rank_reports.search_check import check_search, levers_for_search, nearby_search
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.console.rank_reports import text
from rankdesk.console.rank_reports.history_chart import can_chart_history, history_rows, history_specification
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.linked import choice_in_link, update_link, view_switch
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.points_chart import points_chart
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.search_bar import LOCATION_OPTIONS, search_bar, search_map_area
from rankdesk.console.widgets.search_summary import search_summary
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import COUNT
from strategies.base.phrases import join_with_and, long_date

VIEWS = {"why": "Why, and what helps", "search": "One search", "places": "By place"}
EFFECT_ICONS = {
    "helps": ":primary[:material/arrow_upward:]",
    "holds back": ":orange[:material/arrow_downward:]",
    "neutral": ":gray[:material/remove:]",
}
MAP_HEIGHT = 480

Result = TypeVar("Result")


def cached_overview(subject: Subject) -> Overview:
    """Return a home's rank overview, cached for this browser tab until any of its inputs changes."""
    # A prospect gets a new catalog on every script run, so the revision stands in for it in the key.
    homes = subject.catalog if subject.is_listed else subject.snapshot.revision
    key = (
        homes,
        subject.catalog.homes.record(subject.row),
        subject.is_staff_view,
        subject.today,
        subject.live.id,
    )
    with st.spinner("Ranking it in typical searches"):
        return _cached("rank_overview", key, lambda: overview_of(current_desk(), subject))


def _cached(name: str, key: object, work: Callable[[], Result]) -> Result:
    """Return the result of `work`, cached in the session under `name` until `key` changes."""
    if st.session_state.get(name, [None])[0] != key:
        st.session_state[name] = (key, work())
    return st.session_state[name][1]


def show_rank_overview(overview: Overview) -> None:
    """Draw the headline and key figures, the view switch, and the view that the URL names."""
    subject = overview.subject
    view = choice_in_link("view", VIEWS)
    answer = text.usual_answer(overview.survey, is_listed=subject.is_listed)
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="answer"):
        with st.container(gap=None, key="answer_words"):
            _show_headline(answer)
            if view != "search":  # that view needs the room for its own answer
                st.markdown(plain(" ".join(answer.details)))
        with st.container(horizontal=True, width="content", key="answer_figures"):
            for label, value in text.key_figures(overview.survey.figures).items():
                st.metric(label, value, width="content")
    with st.container(horizontal=True, vertical_alignment="center"):
        view_switch(VIEWS, view)
        if subject.is_staff_view and subject.is_listed:
            _related_links(overview)
    with st.container(key=f"view_{view}"):
        {"why": _why_view, "search": _one_search_view, "places": _places_view}[view](overview)


def _related_links(overview: Overview) -> None:
    link = {"market": overview.subject.market.name, "find": overview.subject.id}
    st.page_link(
        page_path("guest_searches"),
        label="Guests who saw it",
        icon=":material/manage_search:",
        query_params=link,
    )
    if "reposts" in overview.survey.all_failures:
        st.page_link(
            page_path("health"),
            label="Its re-post match",
            icon=":material/content_copy:",
            query_params=link | {"view": "reposts"},
        )


def _show_headline(answer: text.Answer) -> None:
    icon = ":orange[:material/visibility_off:] " if answer.is_hidden else ""
    st.subheader(icon + plain(answer.headline), anchor=False)


def _why_view(overview: Overview) -> None:
    subject, nearby = overview.subject, overview.nearby
    left, right = st.columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        st.markdown("#### Why", anchors=False)
        st.markdown(plain(text.answer_with_search(nearby, is_bare=True)))
        _show_reasons(nearby.reasons)
    with right, st.container(gap="xsmall"):
        _show_levers(overview.levers, len(overview.survey.query_set), overview.survey.figures.found)
        if subject.is_listed:
            _show_history(overview)
    st.caption(plain(text.describe_typical_searches(overview.survey, subject.market)))


def _show_reasons(reasons: list[Reason]) -> None:
    lines = [
        f"{EFFECT_ICONS[reason.effect]} **{plain(reason.topic)}.** {plain(reason.text)}" for reason in reasons
    ]
    st.markdown("\n\n".join(lines))


def _show_levers(levers: list[Lever], searches: int, found: int) -> None:
    st.markdown("#### What would help", anchors=False)
    lines = [
        f"- {plain(lever.change)}: **{plain(text.describe_lever_outcome(lever, searches))}**"
        for lever in levers
        if lever.helps
    ]
    st.markdown("\n".join(lines) or text.no_lever_message(found))
    if unhelpful := [lever.change[0].lower() + lever.change[1:] for lever in levers if not lever.helps]:
        st.caption(plain(f"Tried, with no gain: {join_with_and(unhelpful)}."))


def _show_history(overview: Overview) -> None:
    subject = overview.subject
    history = history_of(current_desk(), subject, overview.survey.figures)
    st.markdown("#### Rank over time", anchors=False)
    if can_chart_history(history):
        first, last = (
            f"{day.figures.median or 'none'} on {long_date(day.day)}"
            for day in (history.days[0], history.days[-1])
        )
        st.vega_lite_chart(
            history_rows(history), history_specification(), height=210, alt=f"Usual rank: {first}, {last}"
        )
    st.caption(plain(text.describe_history(history, subject.market)))
    if marks := [f"1. {long_date(mark.day)}: {plain(mark.text)}" for mark in history.marks]:
        st.markdown("\n".join(marks))


def _one_search_view(overview: Overview) -> None:
    subject = overview.subject
    if not any(name in st.query_params for name in ("market", *LOCATION_OPTIONS)):
        update_link(nearby_search(subject).model_dump(exclude_defaults=True))
    query = search_bar(subject.snapshot)
    key = (overview, query.request, query.version.id)
    check = _cached("search_check", key, lambda: check_search(current_desk(), subject, query.request))
    answer = text.search_answer(check)
    with st.container(gap=None, key="search_answer"):
        _show_headline(answer)
        st.markdown("\n".join(f"- **{plain(line)}**" for line in answer.details))
        search_summary(check.query, check.explanation.total)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        result_map(
            check.query,
            check.ranking,
            key="neighbours",
            page=check.page or 1,
            selected=subject.id,
            height=MAP_HEIGHT,
            show_priority=subject.is_staff_view,
            on_search_area=search_map_area,
        )
    with right, st.container(gap="xsmall"):
        if check.explanation.rank:
            st.markdown("#### Why", anchors=False)
            _show_reasons(check.reasons)
            if check.explanation.parts:
                points_chart(check.explanation.parts)
        _show_levers(
            _cached("levers", check, lambda: levers_for_search(subject, check)),
            1,
            bool(check.explanation.rank),
        )


def _places_view(overview: Overview) -> None:
    from rankdesk.console.rank_reports.places_map import HEIGHT, places_map

    subject, places = overview.subject, overview.survey.places
    left, right = st.columns(2, gap="medium")
    with left:
        places_map(subject, places)
    with right:
        rows: list[dict[str, Any]] = [
            text.place_row(place) | _numeric_cells(place.figures) for place in places
        ]
        percent = st.column_config.NumberColumn(format="percent")
        st.dataframe(
            rows,
            hide_index=True,
            placeholder=text.NO_VALUE,
            row_height=30,
            height=min(HEIGHT, 38 + 30 * len(rows)),
            column_config={
                "Usual rank": COUNT,
                "Best to worst": st.column_config.TextColumn(alignment="right"),
                "On page one": percent,
                "Shown at all": percent,
            },
            alt="The home's ranks from each place searched",
        )
        st.caption(plain(text.describe_typical_searches(overview.survey, subject.market)))


def _numeric_cells(figures: RankStats) -> dict[str, float | None]:
    """Return the cells that must be numbers rather than text, so that their columns sort correctly."""
    return {
        "Searches": figures.searches,
        "Usual rank": figures.median,
        "On page one": round(figures.on_page_one / figures.searches, 2),
        "Shown at all": round(figures.found / figures.searches, 2),
    }
