"""The Compare page: which strategy earns more, which is fairer to owners, and how sure that is."""

import streamlit as st

from rankdesk.console.comparison.forecast.form import FORECAST_PARAMETER
from rankdesk.console.comparison.forecast.frontier import TRY_PARAMETER
from rankdesk.console.comparison.rendering import TEMPLATES
from rankdesk.console.comparison.selection import selection_controls
from rankdesk.console.comparison.views import VIEWS, report_button
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.linked import choice_in_link, view_switch
from rankdesk.console.widgets.search_bar import require_homes

snapshot = current_desk().snapshot()
require_homes(snapshot)
st.html(TEMPLATES / "parts.css")
view = choice_in_link("view", VIEWS)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Compare", anchor=False, width="content")
    choice = selection_controls(snapshot, is_used=view != "frontier")
    report_button(choice)
with st.container(horizontal=True, vertical_alignment="center"):
    view_switch(
        {name: title for name, (title, _) in VIEWS.items()}, view, resets=[FORECAST_PARAMETER, TRY_PARAMETER]
    )
    toolbar = st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center")
with st.container(key=f"compared_{view}"):
    VIEWS[view][1](choice, toolbar)
