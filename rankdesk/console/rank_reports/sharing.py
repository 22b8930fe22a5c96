"""The actions on a home's rank report: print it, share a link, ask for a review, or record a complaint."""

from contextlib import suppress
from functools import partial
from urllib.parse import urlencode, urlsplit

import streamlit as st

from rankdesk.analysis.experiments.complaints import complaints_about, record_complaint
from rankdesk.analysis.rank_reports.links import (
    DEFAULT_LINK_DAYS,
    MAX_LINK_DAYS,
    active_links,
    make_link,
    revoke_link,
)
from rankdesk.analysis.rank_reports.requests import (
    MAX_NOTE_LENGTH,
    Note,
    closed_requests,
    create_look_request,
    open_requests,
    without_member,
)
from rankdesk.analysis.rank_reports.search_check import without_staff_options
from rankdesk.analysis.rank_reports.subjects import Subject
from rankdesk.console.access.origins import is_loopback
from rankdesk.console.rank_reports.report import PRINTABLE_PATH, SHARED_PATH
from rankdesk.console.rank_reports.search_links import (
    describe_staff_options,
    describe_with_staff_options,
    parse_search_parameters,
)
from rankdesk.console.session import current_actor, current_desk, site_origin
from rankdesk.console.widgets.forms import Form, dialog, page_form, write_button
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.times import local_time
from rankdesk.core.actors import Right
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import SearchRequest
from strategies.base.phrases import count_noun, join_with_and

WITH_SEARCH = "with search"


def report_actions(subject: Subject) -> None:
    """Draw the report's buttons.

    The printable report includes the URL's search only while the One search view is open. The dialogs for a
    link and a request ask whether to include it.
    """
    parameters = {
        name: st.query_params.get_all(name) for name in SearchRequest.model_fields if name in st.query_params
    }
    printed = parameters if st.query_params.get("view") == "search" else {}
    url = f"{PRINTABLE_PATH}?{urlencode({'home': subject.id} | printed, doseq=True)}"
    st.link_button("Report", url, icon=":material/print:")
    if current_actor().may(Right.SUPPORT_OWNERS):
        search = None
        with suppress(RankdeskError):  # the One search view shows the error
            search = parse_search_parameters(parameters)
        st.button("Share a link", icon=":material/link:", on_click=lambda: _share_dialog(subject, search, []))
        st.button("Ask for a look", icon=":material/flag:", on_click=_request_dialog, args=[subject, search])
        st.button(
            "Record a complaint", icon=":material/feedback:", on_click=_complaint_dialog, args=[subject]
        )


def byline(note: Note) -> str:
    """Return a note's author and time, escaped for Markdown."""
    return plain(f"{note.author}, {local_time(note.at)}")


def show_requests_about(subject: Subject) -> None:
    """Show a home's open requests, the latest answer and the latest complaint."""
    desk, actor = current_desk(), current_actor()
    lines = [
        f":orange-badge[Waiting for a look] {plain(request.question.text)} ({byline(request.question)})"
        for request in open_requests(desk, actor, subject.id)
    ]
    for request in closed_requests(desk, actor, subject.id, limit=1):
        assert request.answer
        lines.append(f":primary-badge[Last answer] {plain(request.answer.text)} ({byline(request.answer)})")
    if complaints := complaints_about(desk, actor, subject.id):
        last = complaints[0].note
        lines.append(
            f":gray-badge[{count_noun(len(complaints), 'complaint')}] {plain(last.text)} ({byline(last)})"
        )
    if lines:
        st.caption("  \n".join(lines))


def _show_home_name(subject: Subject) -> None:
    st.markdown(f"**{plain(home_name(subject.catalog, subject.row))}**")


def _include_search_field(form: Form, subject: Subject, search: SearchRequest | None) -> None:
    if search:
        label = f"Include the search {describe_with_staff_options(subject, search)}"
        form.field(st.checkbox, plain(label), True, name=WITH_SEARCH)


def _included_search(form: Form, search: SearchRequest | None) -> SearchRequest | None:
    return search if search and form[WITH_SEARCH] else None


@dialog("Share a read-only link")
def _share_dialog(
    dialog_form: Form, subject: Subject, search: SearchRequest | None, tokens: list[str]
) -> None:
    """Create and revoke shared links. `tokens` collects those made while the dialog is open.

    It submits a page form rather than the dialog's own, since saving that would close the dialog.
    """
    desk, actor = current_desk(), current_actor()
    form, as_shared = page_form("link", dialog_form.scope), search and without_staff_options(search)

    def make() -> None:
        seen = subject.catalog.homes.record(subject.row)
        tokens.append(
            make_link(desk, actor, subject.id, form["days"], _included_search(form, search), seen=seen)
        )

    _show_home_name(subject)
    st.markdown(
        "Anyone with the link sees this home's report without signing in. It holds no priority and no points."
    )
    _include_search_field(form, subject, as_shared)
    if search and (left_out := describe_staff_options(search)):
        st.caption(
            plain(f"The report shows it as guests get it today, and so not {join_with_and(left_out)}.")
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        form.field(
            st.number_input,
            "Days until it expires",
            DEFAULT_LINK_DAYS,
            name="days",
            min_value=1,
            max_value=MAX_LINK_DAYS,
            required=True,
        )
        form.submit("Make a link", make)
    form.show_refusal()
    links = active_links(desk, actor, subject.id)
    if tokens and (new := next((link for link in links if link.has_token(tokens[-1])), None)):
        st.code(f"{site_origin()}{SHARED_PATH}{tokens[-1]}", language=None, wrap_lines=True)
        st.caption(plain(f"It works until {local_time(new.expires_at)}. Copy it now: it is not shown again."))
        if is_loopback(urlsplit(site_origin()).hostname):
            st.warning("This address works on this machine only. An admin can give the console a public one.")
    for link in links:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            made, ends = local_time(link.made_at), local_time(link.expires_at)
            st.caption(plain(f"Made by {link.author} on {made}; works until {ends}"))
            write_button("Revoke", partial(_revoke, link.id), "revoke link", link.id)


def _revoke(link_id: int) -> str:
    revoke_link(current_desk(), current_actor(), link_id)
    return "Revoked. That link no longer opens."


@dialog("Ask the revenue managers to look")
def _request_dialog(form: Form, subject: Subject, search: SearchRequest | None) -> None:
    def send() -> str:
        create_look_request(
            current_desk(), current_actor(), subject.id, form["note"], _included_search(form, search)
        )
        return "Sent to the revenue managers."

    _show_home_name(subject)
    with form.batched():
        form.field(st.text_area, "What should they look at?", name="note", max_chars=MAX_NOTE_LENGTH)
        _include_search_field(form, subject, search and without_member(search))
        if search and search.member_id:
            st.caption("The member's id is not kept with it.")
        st.caption("They find it under Requests, and their answer shows on this page. Owners see neither.")
        form.submit("Send the request", send)


@dialog("Record an owner's complaint")
def _complaint_dialog(form: Form, subject: Subject) -> None:
    def record() -> str:
        record_complaint(current_desk(), current_actor(), subject.id, form["text"])
        return "Recorded the complaint."

    _show_home_name(subject)
    with form.batched():
        label = "What did the owner say about this home's rank?"
        form.field(st.text_area, label, name="text", max_chars=MAX_NOTE_LENGTH)
        st.caption("It shows here and beside any experiment running in this market. Owners do not see it.")
        form.submit("Record it", record)
