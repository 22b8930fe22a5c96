"""The board of every job's status in every market. It refreshes itself, so that a run can be watched."""

from functools import partial
from itertools import groupby

import streamlit as st

from rankdesk.admin.jobs.registry import JOBS
from rankdesk.admin.jobs.runs import JobRun, JobsOverview, JobStatus, jobs_overview, queue_job
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.feedback import show_messages
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.layout import card_text
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.text_table import HEADER_HEIGHT, TALL_ROW_HEIGHT
from rankdesk.core.actors import RIGHT_BY_ACTION
from rankdesk.merchandising.publishing.clocks import format_market_time
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.tasks.lifecycle import CANCELLED, FAILED, RUNNING, SUCCEEDED, WAITING
from rankdesk.store.tasks.queued import format_job_label
from strategies.base.phrases import long_date

REFRESH_SECONDS = 3
STATE_COLOURS = {WAITING: "gray", RUNNING: "blue", SUCCEEDED: "primary", FAILED: "red", CANCELLED: "gray"}
# The heading reports the first of these states that any job's last run is in.
HEADLINE_VERBS = {
    FAILED: "failed",
    RUNNING: "is running",
    WAITING: "is waiting to run",
    CANCELLED: "was cancelled",
}
NO_WORKER = (
    "No worker is running, so jobs wait. One usually starts a few seconds after the console does. "
    "If this message stays, ask whoever runs the server to start one."
)


@st.fragment(run_every=REFRESH_SECONDS)
def job_board() -> None:
    """Draw each job's status by market, with a Run now button, and then the latest runs."""
    desk = current_desk()
    jobs, snapshot = jobs_overview(desk, current_actor()), desk.snapshot()
    st.subheader(plain(_summary(jobs)), anchor=False)
    with st.container():
        if not jobs.workers:
            st.warning(NO_WORKER, icon=":material/pause_circle:")
        show_messages()
    for job, statuses in groupby(jobs.statuses, lambda status: status.job):
        with st.container(border=True):
            st.markdown(f"**{_title(job.name)}** &nbsp; {plain(job.description)}")
            for status in statuses:
                _status_row(snapshot, status)
    if jobs.recent:
        st.markdown("#### Latest runs", anchors=False)
        st.dataframe(
            [_run_cells(snapshot, run) for run in jobs.recent],
            hide_index=True,
            placeholder="",
            row_height=TALL_ROW_HEIGHT,
            height=HEADER_HEIGHT + TALL_ROW_HEIGHT * min(len(jobs.recent), 8),
            column_config={
                "Seconds": st.column_config.NumberColumn(format="%.1f"),
                "Outcome": st.column_config.TextColumn(width=520),
            },
            alt="The latest runs",
        )


def _title(name: str, argument: str = "") -> str:
    title = next((job.title for job in JOBS if job.name == name and job.title), name.capitalize())
    return format_job_label(title, argument)


def _summary(jobs: JobsOverview) -> str:
    last_runs = [status.last for status in jobs.statuses if status.last]
    for state, verb in HEADLINE_VERBS.items():
        if runs := [run for run in last_runs if run.state == state]:
            more = f", and {len(runs) - 1:,} more" if len(runs) > 1 else ""
            return f"The job “{_title(runs[0].job, runs[0].argument)}” {verb} in {runs[0].market.name}{more}."
    if len(last_runs) < len(jobs.statuses):
        return "Some jobs have not run yet." if last_runs else "No job has run yet."
    return "Every job's last run succeeded."


def _status_row(snapshot: Snapshot, status: JobStatus) -> None:
    market, argument, run = status.market, status.argument, status.last
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(f"{market.name}: {argument}" if argument else market.name), width=180)
        with card_text(f"{status.job.name}_{market.id}_{argument}"):
            times = [f"Next run: {format_market_time(status.next_at, snapshot, market)}"]
            if run is None:
                st.markdown(":gray-badge[Never run]")
            else:
                retry_note = "Trying again after: " if run.state in (WAITING, RUNNING) and run.outcome else ""
                badge = f":{STATE_COLOURS[run.state]}-badge[{run.state.capitalize()}]"
                st.markdown(f"{badge} {retry_note}{plain(run.outcome or '')}")
                if run.state == RUNNING and run.progress:
                    times.insert(0, f"{run.progress:.0%} done")
                if run.started_at:
                    times.insert(0, f"Last run: {format_market_time(run.started_at, snapshot, market)}")
            st.caption(plain(" · ".join(times)))
        if current_actor().may(RIGHT_BY_ACTION["job"]):
            is_under_way = run is not None and run.state in (WAITING, RUNNING)
            write_button(
                "Run now",
                partial(_run_now, status),
                "run",
                status.job.name,
                market.id,
                argument,
                icon=":material/play_arrow:",
                disabled=is_under_way,
            )


def _run_now(status: JobStatus) -> None:
    seen = status.last.id if status.last else 0
    queue_job(
        current_desk(),
        current_actor(),
        status.job.name,
        status.market.name,
        argument=status.argument,
        seen=seen,
    )


def _run_cells(snapshot: Snapshot, run: JobRun) -> dict[str, object]:
    return {
        "Started": run.started_at and format_market_time(run.started_at, snapshot, run.market),
        "Job": _title(run.job, run.argument),
        "Market": run.market.name,
        "For the day": long_date(run.day),
        "Asked by": run.asked_by or "The schedule",
        "State": run.state.capitalize(),
        "Seconds": run.seconds,
        "Outcome": run.outcome,
    }
