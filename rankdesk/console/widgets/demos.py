"""The buttons that add and remove the generated demo markets."""

from functools import partial

import streamlit as st

from rankdesk.admin.demo.forecasts import add_demo_forecasts
from rankdesk.admin.demo.markets import DEMOS, Demo, add_demo, installed_demos, remove_demo
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import write_button
from rankdesk.console.widgets.linked import update_link
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.core.errors import ConflictError
from strategies.base.markets import Market


def demo_buttons() -> None:
    """Draw an Add button for each demo that is not installed yet."""
    installed = installed_demos(current_desk()).values()
    for demo in DEMOS.values():
        if demo not in installed:
            write_button(
                plain(f"Add {demo.name}"),
                partial(_add, demo),
                then=partial(st.query_params.from_dict, {"market": demo.name}),
                waiting="Generating homes and guests",
                help=f"{demo.about}, all made up.",
            )


def _add(demo: Demo) -> str:
    try:
        add_demo(current_desk(), current_actor(), demo)
    except ConflictError:
        if demo not in installed_demos(current_desk()).values():
            raise
        return f"A colleague has already added {demo.name}."
    add_demo_forecasts(current_desk())
    return f"Added {demo.name}."


def demo_notice(market: Market) -> None:
    """Say that a market is a demo, and offer those who may edit data to remove it or add another."""

    def remove() -> str:
        if demo := installed_demos(current_desk()).get(market.id):
            remove_demo(current_desk(), current_actor(), demo)
        return f"Removed {market.name}."

    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("These homes are made up. Your first import of real homes removes them.", width="content")
        if current_actor().may(Right.EDIT_DATA):
            with st.popover("Remove the demo", type="tertiary", key=f"remove_demo_{market.id}"):
                st.write(
                    f"This removes {plain(market.name)}, with its priorities and history. Strategies stay."
                )
                leave = partial(update_link, {"market": None})
                write_button("Remove it", remove, "remove demo", market.id, then=leave)
            demo_buttons()
