"""The answer to where a home ranks, and the three views under it."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from rankdesk.analysis.rank_reports.figures import Figures
from rankdesk.analysis.rank_reports.levers import Lever
from rankdesk.analysis.rank_reports.overview import Standing, history_of, standing_of
from rankdesk.analysis.rank_reports.reasons import Reason
from rankdesk.analysis.rank_reports.sightings import levers_in, own_search, sight
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.console.rank_reports import text
from rankdesk.console.rank_reports.history_chart import has_a_line, history_rows, history_specification
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.linked import choice_in_link, update_link, view_switch
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.points_chart import points_chart
from rankdesk.console.widgets.result_map import result_map
from rankdesk.console.widgets.search_bar import WHERE, search_bar, search_map_area
from rankdesk.console.widgets.search_summary import search_summary
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import COUNT
from strategies.base.phrases import listing, long_date

VIEWS = {"why": "Why, and what helps", "search": "One search", "places": "By place"}
EFFECTS = {
    "helps": ":primary[:material/arrow_upward:]",
    "holds back": ":orange[:material/arrow_downward:]",
    "neutral": ":gray[:material/remove:]",
}
MAP_HEIGHT = 480

Result = TypeVar("Result")


def remembered_standing(subject: Subject) -> Standing:
    """Worked out once for a home, and again when anything that it rests on changes."""
    # A home that is not listed is put in a catalog of its own on every run.
    homes = subject.catalog if subject.is_listed else subject.snapshot.revision
    key = (homes, subject.catalog.homes.record(subject.row), subject.inside, subject.today, subject.live.id)
    with st.spinner("Ranking it in typical searches"):
        return _remembered("standing", key, lambda: standing_of(current_desk(), subject))


def _remembered(name: str, key: object, work: Callable[[], Result]) -> Result:
    """The result for the latest key, which is kept for this tab."""
    if st.session_state.get(name, [None])[0] != key:
        st.session_state[name] = (key, work())
    return st.session_state[name][1]


def show_standing(standing: Standing) -> None:
    subject = standing.subject
    view = choice_in_link("view", VIEWS)
    answer = text.usual_answer(standing.survey, is_listed=subject.is_listed)
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="answer"):
        with st.container(gap=None, key="answer_words"):
            _headline(answer)
            if view != "search":  # which has an answer of its own to keep in sight
                st.markdown(plain(" ".join(answer.details)))
        with st.container(horizontal=True, width="content", key="answer_figures"):
            for label, value in text.key_figures(standing.survey.figures).items():
                st.metric(label, value, width="content")
    with st.container(horizontal=True, vertical_alignment="center"):
        view_switch(VIEWS, view)
        if subject.inside and subject.is_listed:
            _onward(standing)
    with st.container(key=f"view_{view}"):
        {"why": _why, "search": _one_search, "places": _places}[view](standing)


def _onward(standing: Standing) -> None:
    link = {"market": standing.subject.market.name, "find": standing.subject.id}
    st.page_link(
        page_path("guest_searches"),
        label="Guests who saw it",
        icon=":material/manage_search:",
        query_params=link,
    )
    if "reposts" in standing.survey.failed:
        st.page_link(
            page_path("health"),
            label="Its re-post match",
            icon=":material/content_copy:",
            query_params=link | {"view": "reposts"},
        )


def _headline(answer: text.Answer) -> None:
    icon = ":orange[:material/visibility_off:] " * answer.is_hidden
    st.subheader(icon + plain(answer.headline), anchor=False)


def _why(standing: Standing) -> None:
    subject, nearby = standing.subject, standing.nearby
    left, right = st.columns(2, gap="medium")
    with left, st.container(gap="xsmall"):
        st.markdown("#### Why", anchors=False)
        st.markdown(plain(text.described_answer(nearby, is_bare=True)))
        _reasons(nearby.reasons)
    with right, st.container(gap="xsmall"):
        _levers(standing.levers, len(standing.survey.typical), standing.survey.figures.found)
        if subject.is_listed:
            _history(standing)
    st.caption(plain(text.about_typical(standing.survey, subject.market)))


def _reasons(reasons: list[Reason]) -> None:
    lines = [f"{EFFECTS[one.effect]} **{plain(one.topic)}.** {plain(one.text)}" for one in reasons]
    st.markdown("\n\n".join(lines))


def _levers(levers: list[Lever], searches: int, found: int) -> None:
    st.markdown("#### What would help", anchors=False)
    lines = [
        f"- {plain(one.change)}: **{plain(text.lever_outcome(one, searches))}**"
        for one in levers
        if one.helps
    ]
    st.markdown("\n".join(lines) or text.no_lever(found))
    if idle := [one.change[0].lower() + one.change[1:] for one in levers if not one.helps]:
        st.caption(plain(f"Tried, with no gain: {listing(idle)}."))


def _history(standing: Standing) -> None:
    subject = standing.subject
    history = history_of(current_desk(), subject, standing.survey.figures)
    st.markdown("#### Rank over time", anchors=False)
    if has_a_line(history):
        first, last = (
            f"{one.figures.usual or 'none'} on {long_date(one.day)}"
            for one in (history.days[0], history.days[-1])
        )
        st.vega_lite_chart(
            history_rows(history), history_specification(), height=210, alt=f"Usual rank: {first}, {last}"
        )
    st.caption(plain(text.about_history(history, subject.market)))
    if marks := [f"1. {long_date(mark.day)}: {plain(mark.text)}" for mark in history.marks]:
        st.markdown("\n".join(marks))


def _one_search(standing: Standing) -> None:
    subject = standing.subject
    if not any(name in st.query_params for name in ("market", *WHERE)):
        update_link(own_search(subject).model_dump(exclude_defaults=True))
    query = search_bar(subject.snapshot)
    key = (standing, query.request, query.version.id)
    sighting = _remembered("sighting", key, lambda: sight(current_desk(), subject, query.request))
    answer = text.search_answer(sighting)
    with st.container(gap=None, key="search_answer"):
        _headline(answer)
        st.markdown("\n".join(f"- **{plain(line)}**" for line in answer.details))
        search_summary(sighting.query, sighting.why.total)
    left, right = st.columns([5, 2], gap="medium")
    with left:
        result_map(
            sighting.query,
            sighting.ranking,
            key="neighbours",
            page=sighting.page or 1,
            selected=subject.id,
            height=MAP_HEIGHT,
            show_priority=subject.inside,
            on_search_area=search_map_area,
        )
    with right, st.container(gap="xsmall"):
        if sighting.why.rank:
            st.markdown("#### Why", anchors=False)
            _reasons(sighting.reasons)
            if sighting.why.parts:
                points_chart(sighting.why.parts)
        _levers(
            _remembered("levers", sighting, lambda: levers_in(subject, sighting)), 1, bool(sighting.why.rank)
        )


def _places(standing: Standing) -> None:
    from rankdesk.console.rank_reports.places_map import HEIGHT, places_map

    subject, places = standing.subject, standing.survey.places
    left, right = st.columns(2, gap="medium")
    with left:
        places_map(subject, places)
    with right:
        rows: list[dict[str, Any]] = [text.place_row(place) | _sortable(place.figures) for place in places]
        percent = st.column_config.NumberColumn(format="percent")
        st.dataframe(
            rows,
            hide_index=True,
            placeholder=text.NOTHING,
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
        st.caption(plain(text.about_typical(standing.survey, subject.market)))


def _sortable(figures: Figures) -> dict[str, float | None]:
    return {
        "Searches": figures.searches,
        "Usual rank": figures.usual,
        "On page one": round(figures.on_page_one / figures.searches, 2),
        "Shown at all": round(figures.found / figures.searches, 2),
    }
