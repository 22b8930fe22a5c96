"""Priorities: the table of homes, suggestions, the timeline and the spreadsheet."""

import streamlit as st

from rankdesk.console.feedback import show_refusal
from rankdesk.console.home_panel import home_panel
from rankdesk.console.linked import choice_in_link, linked
from rankdesk.console.priorities.draft import draft, draft_panel, redraw_table
from rankdesk.console.priorities.homes_table import show_homes_table
from rankdesk.console.priorities.overview import show_overview
from rankdesk.console.priorities.remedies import show_remedies
from rankdesk.console.priorities.spreadsheet import show_spreadsheet
from rankdesk.console.priorities.suggestions import show_suggestions
from rankdesk.console.priorities.timeline import show_timeline
from rankdesk.console.search_bar import search_bar
from rankdesk.console.search_summary import search_summary
from rankdesk.console.session import current_desk

VIEWS = ("Homes", "Suggestions", "Seen, not booked", "Timeline", "Spreadsheet")
HEIGHT = 570

view = choice_in_link("view", VIEWS)
with (top := st.container(horizontal=True, vertical_alignment="center")):
    st.title("Priorities", anchor=False, width="content")
    st.segmented_control("View", VIEWS, required=True, label_visibility="collapsed", **linked("view", view))
query = search_bar(current_desk().snapshot())
ranking = query.run()
with top:
    search_summary(query, ranking.total)

if view == "Homes":
    with st.container(horizontal=True, wrap=False):
        with st.container(gap="xsmall"):
            ticked = show_homes_table(query, ranking, HEIGHT - 42)
        with st.container(width=350, height=HEIGHT, border=True, gap="xsmall", key="priority_panel"):
            if draft():
                draft_panel(ranking, query.request.as_of)
            elif len(ticked) == 1:
                home_panel(query, ranking, ticked[0], on_change=redraw_table)
            else:
                show_refusal("draft")
                show_overview(ranking)
elif view == "Suggestions":
    show_suggestions(query, ranking, HEIGHT)
elif view == "Seen, not booked":
    show_remedies(query, HEIGHT)
elif view == "Timeline":
    show_timeline(query)
else:
    show_spreadsheet(query, ranking)
