"""The Streamlit console: its server, its access control, the shared widgets and one folder for each page."""
