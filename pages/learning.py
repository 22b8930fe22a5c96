"""The Learning page: train a ranking model on bookings, or replay a strategy on past searches."""

import streamlit as st

from rankdesk.analysis.learning.runs import list_runs
from rankdesk.console.learning.form import REPORT_PARAMETER, replay_dialog, training_dialog
from rankdesk.console.learning.progress import learning_progress
from rankdesk.console.learning.report import show_report
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.streamlit_internals import has_open_dialog
from rankdesk.console.widgets.linked import linked, number_in_link
from rankdesk.console.widgets.search_bar import market_box, market_in_link, require_homes
from rankdesk.console.widgets.text import plain
from rankdesk.console.widgets.times import local_time
from rankdesk.core.actors import Right
from rankdesk.core.errors import for_page

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
market = market_in_link(snapshot, [market.name for market in snapshot.markets])
runs = list_runs(desk, actor, market)
finished = {run.id: (run, run.report) for run in runs if run.report}
requested_id = number_in_link(REPORT_PARAMETER, 0, 10**11) if st.query_params.get(REPORT_PARAMETER) else None
shown_id = requested_id if requested_id in finished else next(iter(finished), None)

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    st.title("Learning", anchor=False, width="content")
    st.space("xsmall")
    market_box(snapshot, market, resets=[REPORT_PARAMETER], label_visibility="collapsed", width=220)
    if shown_id:
        labels = {
            run.id: f"{report.strategy.label} · {local_time(run.started_at)}"
            for run, report in finished.values()
        }
        st.selectbox(
            "Kept reports",
            label_visibility="collapsed",
            width=400,
            **linked(REPORT_PARAMETER, shown_id, labels=labels),
        )
    st.space("stretch")
    if actor.may(Right.STEER):
        st.button("Replay a strategy", icon=":material/replay:", on_click=replay_dialog, args=[market])
        st.button(
            "Train a model",
            key="train",
            icon=":material/add:",
            type="secondary" if shown_id else "primary",
            on_click=training_dialog,
            args=[market],
        )

running = [run for run in runs if run.is_running]
with st.container():
    for run in running:
        learning_progress(run.id, is_form_open=has_open_dialog())
    if runs and runs[0].failure:
        st.warning(plain(f"The last {runs[0].plan.noun} did not finish. {for_page(runs[0].failure)}"))
    if requested_id and requested_id != shown_id:
        st.warning(f"Report {requested_id} is not among those that are kept for this market.")

if shown_id:
    show_report(desk.snapshot().registry, market, *finished[shown_id])
elif not running:
    st.subheader(plain(f"{market.name} has no report yet"), anchor=False)
    st.markdown(
        "**Train a model** learns from logged or imported searches which homes guests book, and saves that "
        "as a draft strategy. **Replay a strategy** says how high any strategy would have put the homes that "
        "were booked. A revenue manager starts either, and a draft is also trained each night."
    )
