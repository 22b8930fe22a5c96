"""The Streamlit front: the server, and the widgets that pages share."""
