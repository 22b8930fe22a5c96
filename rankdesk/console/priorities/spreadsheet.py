"""The Priorities page's spreadsheet view: downloads a workbook of priorities and imports it back."""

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
    may_edit = actor.may(Right.STEER)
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
            + (" Edit the teal columns; rows that you leave alone change nothing." if may_edit else "")
        )
    if may_edit:
        show_import("priorities", market.name, ranking)
