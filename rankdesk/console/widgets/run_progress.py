"""The progress bar of a background run. It is read from the database, so a reload loses nothing."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.text import plain
from rankdesk.store.tasks.attached import RunStatus

REFRESH_SECONDS = 1


@dataclass(frozen=True)
class ShownRun:
    """A run as one person sees it. `noun` says what it is, and `cancel` is None if they may not stop it."""

    status: RunStatus
    noun: str
    cancel: Callable[[], None] | None
    shows_time_left: bool = False


@st.fragment(run_every=REFRESH_SECONDS)
def run_progress(load: Callable[[], ShownRun | None], *identity: object, is_form_open: bool = False) -> None:
    """Poll and draw the run that `load` returns, None once it is gone. `identity` names its Cancel button.

    The page runs again when the run ends, unless that would close an open form: closing the form runs it.
    """
    if (shown := load()) is None or not shown.status.is_running:
        if is_form_open:
            return
        st.rerun()
    run = shown.status
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        time_left = _time_left(run) if shown.shows_time_left else ""
        summary = f"{run.asked_by}'s {shown.noun} is {run.progress:.0%} done{time_left}"
        st.progress(run.progress, plain(f"{summary}. It goes on if you leave this page."))
        if shown.cancel:
            write_button("Cancel", shown.cancel, *identity)


def _time_left(run: RunStatus) -> str:
    """Return a linear estimate of the time left as a clause, or "" while it is too early to tell."""
    if run.progress < (0.01 if run.seconds > 30 else 0.1):
        return ""
    seconds = run.seconds * (1 / run.progress - 1)
    left = f"{round(seconds / 60):,} minutes" if seconds > 90 else f"{5 * (int(seconds / 5) + 1)} seconds"
    return f", with about {left} to go"
