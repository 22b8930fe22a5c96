"""A training or a replay under way. Its progress is read from the database, so a reload loses nothing."""

from functools import partial

import streamlit as st

from rankdesk.analysis.learning.runs import cancel_run, run_under_way
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right

REFRESH_SECONDS = 1


@st.fragment(run_every=REFRESH_SECONDS)
def watch(run_id: int, *, is_form_open: bool) -> None:
    """The page runs again when it ends, unless that would close an open form: closing that runs it."""
    if (run := run_under_way(current_desk(), current_actor(), run_id)) is None:
        if is_form_open:
            return
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        words = (
            f"{run.asked_by}'s {run.plan.noun} is {run.progress:.0%} done. It goes on if you leave this page."
        )
        st.progress(run.progress, plain(words))
        if current_actor().may(Right.STEER):
            cancel = partial(cancel_run, current_desk(), current_actor(), run_id)
            write_button("Cancel", cancel, "cancel run", run_id)
