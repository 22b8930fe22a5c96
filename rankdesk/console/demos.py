"""Adding and removing the generated markets."""

import streamlit as st

from rankdesk.actors import Right
from rankdesk.console.feedback import attempt, confirm, show_refusal, showing_errors
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.demo import DEMOS, add_demo, demos_in, remove_demo
from rankdesk.demo.forecasts import add_demo_forecasts
from strategies.markets import Market


def demo_buttons() -> None:
    """One for each demo that is not there yet."""
    desk = current_desk()
    present = demos_in(desk).values()
    for demo in DEMOS.values():
        if demo not in present and st.button(plain(f"Add {demo.name}"), help=f"{demo.about}, all made up."):
            with showing_errors(), st.spinner("Generating homes and guests", show_time=True):
                add_demo(desk, current_actor(), demo)
                add_demo_forecasts(desk)
                confirm(f"Added {demo.name}.")
                st.query_params.from_dict({"market": demo.name})
                st.rerun()


def demo_notice(market: Market) -> None:
    def remove() -> None:
        with attempt("demo"):
            if demo := demos_in(current_desk()).get(market.id):
                remove_demo(current_desk(), current_actor(), demo)

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("These homes are made up. Your first import of real homes removes them.", width="content")
        if current_actor().may(Right.EDIT_DATA):
            with st.popover("Remove the demo", type="tertiary", key=f"remove_demo_{market.id}"):
                st.write(
                    f"This removes {plain(market.name)}, with its priorities and history. Strategies stay."
                )
                st.button("Remove it", on_click=remove)
            demo_buttons()
    show_refusal("demo")
