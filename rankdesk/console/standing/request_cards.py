"""One request from support, with its answer or the form that gives it."""

import streamlit as st

from rankdesk.actors import Right
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.console.feedback import attempt, confirm, show_refusal
from rankdesk.console.home_words import home_name
from rankdesk.console.navigation import page_path
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.standing.finder import identity
from rankdesk.console.standing.handing_on import signed
from rankdesk.console.text import plain
from rankdesk.standing.requests import LONGEST_NOTE, LookRequest, close_request
from rankdesk.standing.sightings import own_search
from rankdesk.standing.subjects import look_up


def request_card(snapshot: Snapshot, request: LookRequest) -> None:
    actor = current_actor()
    subject = look_up(current_desk(), actor, request.home_id, snapshot)
    may_answer = actor.may(Right.STEER) and not request.answer
    left, right = st.container(border=True).columns(2, gap="medium")
    with left, st.container(gap="xxsmall"):
        st.markdown(f"**{plain(home_name(subject.catalog, subject.row))}**")
        st.caption(plain(identity(subject.catalog, subject.row)))
        st.markdown(plain(request.asked.text))
        then = f"its usual rank was {request.usual_rank:,}" if request.usual_rank else "no search showed it"
        st.caption(f"Asked by {signed(request.asked)}, when {then}")
        with st.container(horizontal=True):
            home = {"home": subject.id}
            st.page_link(
                page_path("home"), label="Where it ranks", icon=":material/home_pin:", query_params=home
            )
            if may_answer:
                search = own_search(subject).model_dump(exclude_defaults=True) | home
                st.page_link(
                    page_path("search"),
                    label="Set its priority",
                    icon=":material/low_priority:",
                    query_params=search,
                )
    with right, st.container(gap="xxsmall"):
        show_refusal(f"request_{request.id}")
        if request.answer:
            st.markdown(plain(request.answer.text))
            st.caption(f"Answered by {signed(request.answer)}")
        elif may_answer:
            with st.form(f"request_{request.id}", border=False):
                st.text_area(
                    "What was done or decided", max_chars=LONGEST_NOTE, height=80, key=f"answer_{request.id}"
                )
                st.form_submit_button("Answer and close", on_click=_close, args=[request.id])
        else:
            st.caption("Not answered yet.")


def _close(request_id: int) -> None:
    with attempt(f"request_{request_id}"):
        close_request(current_desk(), current_actor(), request_id, st.session_state[f"answer_{request_id}"])
        confirm("Closed. Support sees the answer on the home's page.")
