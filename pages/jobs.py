"""The Jobs page: how each daily job last ran, when it runs next, and a button to run it now."""

import streamlit as st

from rankdesk.console.jobs.board import job_board
from rankdesk.console.session import current_desk
from rankdesk.console.widgets.search_bar import require_homes

require_homes(current_desk().snapshot())
st.title("Jobs", anchor=False)
job_board()
