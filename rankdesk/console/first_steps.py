"""What a page shows while there are no homes."""

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.navigation import page_path
from rankdesk.console.session import current_actor, current_desk


def first_steps() -> None:
    st.subheader("There are no homes yet", anchor=False)
    if not current_actor().may(Right.EDIT_DATA):
        st.write("They show here once a revenue manager or an admin has imported them.")
        return
    st.write("Import a file of homes to rank them, or look around with a generated market first.")
    with st.container(horizontal=True):
        if st.button("Import homes", type="primary", icon=":material/upload:"):
            st.switch_page(page_path("imports"))
        if st.button("Add the demo market"):
            from rankdesk.demo import add_demo
            from rankdesk.demo.forecasts import add_demo_forecasts

            with st.spinner("Generating homes"):
                add_demo(current_desk(), current_actor())
            add_demo_forecasts(current_desk())
            st.rerun()
