"""The Guests' searches page: find a logged search, and see what that guest saw and did."""

import streamlit as st

from rankdesk.console.guests.finder import show_finder
from rankdesk.console.guests.replay import back_button, show_replay
from rankdesk.console.session import current_actor, current_desk
from rankdesk.core.errors import RankdeskError
from rankdesk.tracking.events.replay import replay

if search_id := st.query_params.get("search"):
    try:
        replayed = replay(current_desk(), current_actor(), search_id)
    except RankdeskError:
        back_button()
        raise
    show_replay(replayed)
else:
    show_finder(current_desk().snapshot())
