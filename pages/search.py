"""The search preview."""

import streamlit as st

st.title("Search")
