"""A ranking learned from bookings, and how any strategy would have done on past searches."""

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.changes import local_time
from rankdesk.console.feedback import show_refusal
from rankdesk.console.learning.asking import SHOWN, replay_dialog, training_dialog
from rankdesk.console.learning.reading import show_report
from rankdesk.console.learning.watching import REFUSAL, watch
from rankdesk.console.linked import linked, number_in_link
from rankdesk.console.search_bar import market_in_link, require_homes
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.learning.runs import list_runs

desk, actor = current_desk(), current_actor()
snapshot = desk.snapshot()
require_homes(snapshot)
names = [market.name for market in snapshot.markets]
market = market_in_link(snapshot, names)
runs = list_runs(desk, actor, market)
reports = {run.id: run.report for run in runs if run.report}
labels = {run.id: f"{run.report.strategy.label} · {local_time(run.started_at)}" for run in runs if run.report}
asked = number_in_link(SHOWN, 0, 10**11) if st.query_params.get(SHOWN) else None
shown = asked if asked in reports else next(iter(reports), None)

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    st.title("Learning", anchor=False, width="content")
    st.space("xsmall")
    st.selectbox(
        "Market",
        names,
        label_visibility="collapsed",
        width=220,
        **linked("market", market.name, resets=[SHOWN]),
    )
    if shown:
        st.selectbox(
            "Kept reports",
            labels,
            format_func=labels.__getitem__,
            label_visibility="collapsed",
            width=400,
            **linked(SHOWN, shown),
        )
    st.space("stretch")
    form = None
    if actor.may(Right.STEER):
        if st.button("Replay a strategy", icon=":material/replay:"):
            form = replay_dialog
        if st.button("Train a model", icon=":material/add:", type="secondary" if shown else "primary"):
            form = training_dialog
    if form:
        form(market)

show_refusal(REFUSAL)
running = [run for run in runs if run.is_running]
with st.container():
    for run in running:
        watch(run.id, is_form_open=form is not None)
    if runs and runs[0].failure:
        st.warning(plain(f"The last {runs[0].plan.noun} did not finish. {runs[0].failure}"))
    if asked and asked != shown:
        st.warning(f"Report {asked} is not among those that are kept for this market.")

if shown:
    show_report(desk.snapshot().library, market, next(run for run in runs if run.id == shown), reports[shown])
elif not running:
    st.subheader(plain(f"{market.name} has no report yet"), anchor=False)
    st.markdown(
        "**Train a model** learns from logged or imported searches which homes guests book, and saves that "
        "as a draft strategy. **Replay a strategy** says how high any strategy would have put the homes that "
        "were booked. A revenue manager starts either, and a draft is also trained each night."
    )
