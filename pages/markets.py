"""The Markets page: a market's settings, the names of its areas, and deleting it."""

import streamlit as st

from rankdesk.console.markets.forms import area_names_form, delete_button, settings_form
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.demos import demo_notice
from rankdesk.console.widgets.search_bar import market_box, market_in_link, require_homes

snapshot = current_desk().snapshot()
require_homes(snapshot)
names = [market.name for market in snapshot.markets]
market = market_in_link(snapshot, names)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Markets", anchor=False, width="content")
    market_box(snapshot, market, label_visibility="collapsed", width=300)
    if not market.is_demo:  # a demo is removed from its notice instead
        st.space("stretch")
        delete_button(market)
if market.is_demo:
    demo_notice(market)

left, right = st.columns([3, 2])
with left.card("Settings"):
    settings_form(market)
with right.card("Area names"):
    area_names_form(snapshot, market)
