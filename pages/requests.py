"""The Requests page: homes that support has asked the revenue managers to look at."""

import streamlit as st

from rankdesk.analysis.rank_reports.requests import closed_requests, open_requests
from rankdesk.console.rank_reports.request_cards import request_card
from rankdesk.console.session import current_actor, current_desk
from strategies.base.phrases import count_noun

desk, actor = current_desk(), current_actor()
waiting, closed = open_requests(desk, actor), closed_requests(desk, actor, limit=20)
snapshot = desk.snapshot()

st.title("Requests", anchor=False)
if waiting:
    st.subheader(f"{count_noun(len(waiting), 'request')} waiting for a revenue manager", anchor=False)
else:
    st.subheader("No request is waiting", anchor=False)
    st.markdown("Support sends one with **Ask for a look** on a home's page.")
for request in waiting:
    request_card(snapshot, request)

if closed:
    st.markdown("#### Answered lately", anchors=False)
for request in closed:
    request_card(snapshot, request)
