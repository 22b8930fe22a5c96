"""The console's entry point for `streamlit run app.py`. `rankdesk serve` runs the same app."""

import streamlit as st

from rankdesk.console.navigation import show_console
from rankdesk.console.server import app_options

app = st.App(show_console, **app_options())
