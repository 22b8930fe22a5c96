"""The card for a request from support to review a home's rank, with its answer or the form for one."""

import streamlit as st

from rankdesk.analysis.rank_reports.requests import MAX_NOTE_LENGTH, LookRequest, close_request
from rankdesk.analysis.rank_reports.search_check import nearby_search
from rankdesk.analysis.rank_reports.subjects import Subject, find_subject
from rankdesk.console.rank_reports.finder import identifying_details
from rankdesk.console.rank_reports.search_links import describe_with_staff_options, search_parameters
from rankdesk.console.rank_reports.sharing import byline
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import page_form
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.search.searches import SearchRequest
from rankdesk.store.catalog.snapshot import Snapshot


def request_card(snapshot: Snapshot, request: LookRequest) -> None:
    actor = current_actor()
    subject = find_subject(current_desk(), actor, request.home_id, snapshot)
    may_answer = actor.may(Right.STEER) and not request.answer
    left, right = st.container(border=True).columns(2, gap="medium")
    with left, st.container(gap="xxsmall"):
        st.markdown(f"**{plain(home_name(subject.catalog, subject.row))}**")
        st.caption(plain(identifying_details(subject.catalog, subject.row)))
        st.markdown(plain(request.question.text))
        rank_then = (
            f"its usual rank was {request.usual_rank:,}" if request.usual_rank else "no search showed it"
        )
        st.caption(f"Asked by {byline(request.question)}, when {rank_then}")
        if request.search:
            rank = f"showed it at rank {request.search_rank:,}" if request.search_rank else "did not show it"
            st.caption(plain(f"The search {describe_with_staff_options(subject, request.search)}, {rank}."))
        _home_links(subject, request.search, may_answer)
    with right, st.container(gap="xxsmall"):
        if request.answer:
            st.markdown(plain(request.answer.text))
            st.caption(f"Answered by {byline(request.answer)}")
        elif may_answer:
            _answer_form(request.id)
        else:
            st.caption("Not answered yet.")


def _home_links(subject: Subject, search: SearchRequest | None, may_steer: bool) -> None:
    """Draw links to the home's rank report and priority form, in the search that the request is about."""
    home = {"home": subject.id}
    in_search = search_parameters(search or nearby_search(subject)) | home
    with st.container(horizontal=True):
        st.page_link(
            page_path("home"),
            label="Where it ranks",
            icon=":material/home_pin:",
            query_params=in_search | {"view": "search"} if search else home,
        )
        if may_steer:
            st.page_link(
                page_path("search"),
                label="Set its priority",
                icon=":material/low_priority:",
                query_params=in_search,
            )


def _answer_form(request_id: int) -> None:
    form = page_form("answer", request_id)

    def close() -> str:
        close_request(current_desk(), current_actor(), request_id, form["answer"])
        return "Closed. Support sees the answer on the home's page."

    with form.batched():
        form.field(
            st.text_area, "What was done or decided", name="answer", max_chars=MAX_NOTE_LENGTH, height=80
        )
        form.submit("Answer and close", close, type="secondary")
    form.show_refusal()
