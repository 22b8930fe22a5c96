"""The Home rank page: where one home ranks and why, for support staff and for its owner."""

import streamlit as st

from rankdesk.analysis.rank_reports.subjects import find_subject
from rankdesk.console.rank_reports.finder import choose_home, identifying_details
from rankdesk.console.rank_reports.sharing import report_actions, show_requests_about
from rankdesk.console.rank_reports.views import cached_overview, show_rank_overview
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.home_text import home_name
from rankdesk.console.widgets.search_bar import require_homes
from rankdesk.console.widgets.text import plain

snapshot = current_desk().snapshot()
require_homes(snapshot)

if home_id := choose_home(snapshot):
    subject = find_subject(current_desk(), current_actor(), home_id, snapshot)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(gap=None, key="home_heading"):
            demo_badge = " &nbsp; :gray-badge[Demo: this home is made up]" if subject.market.is_demo else ""
            st.markdown(f"**{plain(home_name(subject.catalog, subject.row))}**{demo_badge}")
            st.caption(plain(identifying_details(subject.catalog, subject.row)))
            if subject.is_staff_view:
                show_requests_about(subject)
        buttons = st.container(horizontal=True, width="content", gap="xsmall")
    show_rank_overview(cached_overview(subject))
    with buttons:  # last, because a view can set the search that the report includes
        report_actions(subject)
