"""The Access page: people's accounts with their roles, and programs' API keys."""

import streamlit as st

from rankdesk.console.accounts.keys import show_keys
from rankdesk.console.accounts.people import show_people
from rankdesk.console.widgets.linked import choice_in_link, view_switch

VIEWS = {"accounts": "Accounts", "keys": "API keys"}

view = choice_in_link("view", VIEWS)
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Access", anchor=False, width="content")
    view_switch(VIEWS, view)
    toolbar = st.container(
        horizontal=True, horizontal_alignment="right", vertical_alignment="center", key="card_text_tools"
    )
with st.container(key=f"access_{view}"):
    (show_people if view == "accounts" else show_keys)(toolbar)
