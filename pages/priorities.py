"""The Priorities page: the table of homes, suggestions, homes seen but not booked, timeline, spreadsheet."""

import streamlit as st

from rankdesk.console.priorities.draft import clear_ticks, draft_edits, drop_absent_homes, ticked_homes
from rankdesk.console.priorities.draft_panel import draft_panel, show_last_refusal
from rankdesk.console.priorities.homes_table import show_homes_table
from rankdesk.console.priorities.overview import show_overview
from rankdesk.console.priorities.remedies import show_remedies
from rankdesk.console.priorities.spreadsheet import show_spreadsheet
from rankdesk.console.priorities.suggestions import show_suggestions
from rankdesk.console.priorities.timeline import show_timeline
from rankdesk.console.search.home_panel import home_panel
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.layout import beside_panel, side_panel
from rankdesk.console.widgets.linked import choice_in_link, view_switch
from rankdesk.console.widgets.search_bar import search_bar
from rankdesk.console.widgets.search_summary import search_summary

VIEWS = ("Homes", "Suggestions", "Seen, not booked", "Timeline", "Spreadsheet")
HEIGHT = 570

view = choice_in_link("view", VIEWS)
with (top := st.container(horizontal=True, vertical_alignment="center")):
    st.title("Priorities", anchor=False, width="content")
    view_switch({title: title for title in VIEWS}, view)
query = search_bar(current_desk().snapshot())
ranking = query.run()
with top:
    search_summary(query, ranking.total)

if view == "Homes":
    drop_absent_homes(ranking)
    with beside_panel("homes"):
        with st.container(gap="xsmall"):
            show_homes_table(query, ranking, HEIGHT - 42)
        with side_panel(height=HEIGHT, key="priority_panel"):
            if draft_edits():
                draft_panel(query, ranking)
            elif len(ticked_homes()) == 1:
                home_panel(query, ranking, next(iter(ticked_homes())), on_change=clear_ticks)
            else:
                show_last_refusal()
                show_overview(ranking)
elif view == "Suggestions":
    show_suggestions(query, ranking, HEIGHT)
elif view == "Seen, not booked":
    show_remedies(query, HEIGHT)
elif view == "Timeline":
    show_timeline(query)
else:
    show_spreadsheet(query, ranking)
