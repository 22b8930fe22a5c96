"""The empty state that a page shows while there are no homes."""

import streamlit as st

from rankdesk.console.session import current_actor
from rankdesk.console.widgets.demos import demo_buttons
from rankdesk.console.widgets.page_paths import page_path
from rankdesk.core.actors import Right


def first_steps() -> None:
    """Say that there are no homes, and offer those who may edit data an import or a demo."""
    st.subheader("There are no homes yet", anchor=False)
    if not current_actor().may(Right.EDIT_DATA):
        st.write("They show here once a revenue manager or an admin has imported them.")
        return
    st.write("Import a file of homes to rank them, or look around with a generated market first.")
    with st.container(horizontal=True):
        if st.button("Import homes", type="primary", icon=":material/upload:"):
            st.switch_page(page_path("imports"))
        demo_buttons()
