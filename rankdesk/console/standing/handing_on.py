"""What support does next: print a report, share a link, ask the revenue managers, or record a complaint."""

from urllib.parse import urlencode, urlsplit

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.access.origins import is_loopback
from rankdesk.console.changes import local_time
from rankdesk.console.feedback import attempt, confirm, show_refusal, showing_errors
from rankdesk.console.session import current_actor, current_desk, own_site
from rankdesk.console.standing.report import PRINTABLE, SHARED, search_among
from rankdesk.console.text import plain
from rankdesk.experiments.complaints import complaints_about, record_complaint
from rankdesk.searches import SearchRequest
from rankdesk.standing.links import MOST_DAYS, USUAL_DAYS, make_link, revoke_link, working_links
from rankdesk.standing.requests import LONGEST_NOTE, Note, ask_for_a_look, closed_requests, open_requests
from rankdesk.standing.subjects import Subject
from strategies.phrases import count


def actions(subject: Subject) -> None:
    """The report and the link include the one search, while that view is open."""
    names = [name for name in SearchRequest.model_fields if name in st.query_params]
    asked = {name: st.query_params.get_all(name) for name in names if st.query_params.get("view") == "search"}
    address = f"{PRINTABLE}?{urlencode({'home': subject.id} | asked, doseq=True)}"
    st.link_button("Report", address, icon=":material/print:")
    if current_actor().may(Right.SUPPORT_OWNERS):
        if st.button("Share a link", icon=":material/link:"):
            st.session_state.pop("new_link", None)
            _share(subject.id, asked)
        if st.button("Ask for a look", icon=":material/flag:"):
            _ask(subject.id)
        if st.button("Record a complaint", icon=":material/feedback:"):
            _complain(subject.id)


def signed(note: Note) -> str:
    return plain(f"{note.author}, {local_time(note.at)}")


def requests_about(subject: Subject) -> None:
    desk, actor = current_desk(), current_actor()
    lines = [
        f":orange-badge[Waiting for a look] {plain(one.asked.text)} ({signed(one.asked)})"
        for one in open_requests(desk, actor, subject.id)
    ]
    for one in closed_requests(desk, actor, subject.id, limit=1):
        assert one.answer
        lines.append(f":primary-badge[Last answer] {plain(one.answer.text)} ({signed(one.answer)})")
    if complaints := complaints_about(desk, actor, subject.id):
        last = complaints[0].note
        lines.append(
            f":gray-badge[{count(len(complaints), 'complaint')}] {plain(last.text)} ({signed(last)})"
        )
    if lines:
        st.caption("  \n".join(lines))


@st.dialog("Share a read-only link")
def _share(home_id: str, asked: dict[str, list[str]]) -> None:
    desk, actor = current_desk(), current_actor()

    def revoke(link_id: int) -> None:
        with attempt("link"):
            st.session_state.pop("new_link", None)
            revoke_link(desk, actor, link_id)

    st.markdown(
        f"Anyone with the link sees this home's report{', with this search,' * bool(asked)} without signing "
        "in. It never holds priorities or points."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        days = st.number_input("Days until it expires", 1, MOST_DAYS, USUAL_DAYS)
        is_wanted = st.button("Make a link", type="primary")
    if is_wanted:
        with showing_errors():
            st.session_state["new_link"] = make_link(desk, actor, home_id, days, search_among(asked))
    if token := st.session_state.get("new_link"):
        st.code(f"{own_site()}{SHARED}{token}", language=None, wrap_lines=True)
        st.caption("Copy it now: it is not shown again.")
        if is_loopback(urlsplit(own_site()).hostname):
            st.warning("This address works on this machine only. An admin can set `RANKDESK_PUBLIC_URL`.")
    show_refusal("link")
    for link in working_links(desk, actor, home_id):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            made, ends = local_time(link.made_at), local_time(link.expires_at)
            st.caption(plain(f"Made by {link.author} on {made}; works until {ends}"))
            st.button("Revoke", key=f"revoke_{link.id}", on_click=revoke, args=[link.id])


@st.dialog("Ask the revenue managers to look")
def _ask(home_id: str) -> None:
    with st.form("ask", border=False):
        note = st.text_area("What should they look at?", max_chars=LONGEST_NOTE)
        st.caption("They find it under Requests, and their answer shows on this page. Owners see neither.")
        is_sent = st.form_submit_button("Send the request", type="primary")
    if is_sent:
        with showing_errors():
            ask_for_a_look(current_desk(), current_actor(), home_id, note)
            confirm("Sent to the revenue managers.")
            st.rerun()


@st.dialog("Record an owner's complaint")
def _complain(home_id: str) -> None:
    with st.form("complain", border=False):
        text = st.text_area("What did the owner say about this home's rank?", max_chars=LONGEST_NOTE)
        st.caption("It shows here and beside any experiment running in this market. Owners do not see it.")
        is_sent = st.form_submit_button("Record it", type="primary")
    if is_sent:
        with showing_errors():
            record_complaint(current_desk(), current_actor(), home_id, text)
            confirm("Recorded the complaint.")
            st.rerun()
