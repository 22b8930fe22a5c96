"""Editing priorities in a spreadsheet: the download, and the way back in."""

from functools import partial

import streamlit as st

from rankdesk.console.importing.flow import show_import
from rankdesk.console.session import current_actor, current_desk
from rankdesk.core.actors import Right
from rankdesk.merchandising.priorities.sheet_export import export_priorities
from rankdesk.search.searches import Query
from strategies.engine import Ranking

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def show_spreadsheet(query: Query, ranking: Ranking) -> None:
    actor, market = current_actor(), query.search.market
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download the workbook",
            partial(export_priorities, current_desk(), actor, query),
            f"priorities-{market.today(query.search.now)}.xlsx",
            XLSX,
            icon=":material/download:",
            on_click="ignore",
        )
        st.caption(
            "One row a home of this market, with its rank in this search."
            + " Edit the teal columns; rows that you leave alone change nothing." * actor.may(Right.STEER)
        )
    if actor.may(Right.STEER):
        show_import("priorities", market.name, ranking)
