"""The Home rank page: where one home ranks and why, for support staff and for its owner."""

import streamlit as st

from rankdesk.analysis.rank_reports.subjects import look_up
from rankdesk.console.rank_reports.finder import chosen_home, identity
from rankdesk.console.rank_reports.sharing import actions, requests_about
from rankdesk.console.rank_reports.views import remembered_standing, show_standing
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.search_bar import require_homes
from rankdesk.console.widgets.text import plain

snapshot = current_desk().snapshot()
require_homes(snapshot)

if home_id := chosen_home(snapshot):
    subject = look_up(current_desk(), current_actor(), home_id, snapshot)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None, key="home_heading"):
            demo_badge = " &nbsp; :gray-badge[Demo: this home is made up]" if subject.market.is_demo else ""
            st.markdown(f"**{plain(home_name(subject.catalog, subject.row))}**{demo_badge}")
            st.caption(plain(identity(subject.catalog, subject.row)))
            if subject.inside:
                requests_about(subject)
        buttons = st.container(horizontal=True, width="content", gap="xsmall")
    show_standing(remembered_standing(subject))
    with buttons:  # last, because a view can set the search that the report includes
        actions(subject)
