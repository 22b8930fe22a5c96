"""The Strategies page: which strategy is live in each market, and every strategy with its versions."""

from datetime import UTC, datetime

import streamlit as st

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.strategies.details import strategy_details
from rankdesk.console.strategies.dialogs import import_dialog, new_strategy_dialog
from rankdesk.console.strategies.listing import selected_version, strategy_list
from rankdesk.console.strategies.live import live_board, publication_history
from rankdesk.core.actors import Right

snapshot, now = current_desk().snapshot(), datetime.now(UTC)
may_steer = current_actor().may(Right.STEER)

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    st.title("Strategies", anchor=False, width="stretch")
    if may_steer and st.button("Import", icon=":material/upload:"):
        import_dialog()
    if may_steer and st.button("New strategy", icon=":material/add:"):
        new_strategy_dialog(snapshot.registry.live(None, now))

live_board(snapshot, now)

shown = selected_version(snapshot, now)
with st.container(horizontal=True, wrap=False, key="strategies_panes"):
    with st.container(width=340, height=500, border=True, gap="small", key="strategy_list"):
        strategy_list(snapshot, shown, now)
    with st.container(border=True, gap="xsmall", height="stretch"):
        strategy_details(snapshot, shown, now)

publication_history(snapshot, now)
