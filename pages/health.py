"""The Data health page: a market's failed checks, its homes that are listed twice, and its gaps."""

import streamlit as st

from rankdesk.console.health.checks import show_checks
from rankdesk.console.health.gaps import show_gaps
from rankdesk.console.health.reposts import show_reposts
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.linked import choice_in_link, view_switch
from rankdesk.console.widgets.search_bar import market_box, market_in_link, require_homes

VIEWS = {"checks": "Checks", "reposts": "Re-posts", "gaps": "Gaps"}

snapshot = current_desk().snapshot()
require_homes(snapshot)
names = [market.name for market in snapshot.markets]
market = market_in_link(snapshot, names)
views = {name: title for name, title in VIEWS.items() if name != "gaps" or not market.is_monthly}
view = choice_in_link("view", views)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Data health", anchor=False, width="content")
    market_box(snapshot, market, resets=["find"], label_visibility="collapsed", width=300)
    view_switch(views, view, resets=["list"])
    if market.is_demo:
        st.badge("Demo: these homes are made up", color="gray")
with st.container(key=f"health_{view}"):
    {"checks": show_checks, "reposts": show_reposts, "gaps": show_gaps}[view](snapshot, market)
