"""The Import page: upload a file, preview what it would change, then store it."""

from functools import partial

import streamlit as st

from rankdesk.console.importing.flow import show_import
from rankdesk.console.importing.report import show_recent_imports
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import linked, linked_switch
from rankdesk.console.widgets.search_bar import follow_renames
from rankdesk.ingest.exports import homes_workbook
from rankdesk.ingest.registry import IMPORT_KINDS

kind = IMPORT_KINDS.get(st.query_params.get("kind", ""), IMPORT_KINDS["homes"])
snapshot = current_desk().snapshot()
markets = [market.name for market in snapshot.markets if kind.allows_demo_market or not market.is_demo]
if not kind.creates_markets:  # otherwise a market's former name may be meant for a new one
    follow_renames(snapshot)
market = st.query_params.get("market") or None
if market and market not in markets and not kind.creates_markets:
    market = None

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Import", anchor=False, width="content")
    linked_switch(
        "Kind of file", "kind", {name: other.label for name, other in IMPORT_KINDS.items()}, kind.name
    )
    st.selectbox(
        "Market",
        index=None,
        accept_new_options=kind.creates_markets,
        placeholder=kind.market_prompt,
        label_visibility="collapsed",
        width=320,
        **linked("market", market, labels=[*markets, *filter(None, [market])]),
    )

if not show_import(kind.name, market):
    if kind.name == "homes" and markets:
        st.download_button(
            "Download the stored homes",
            partial(homes_workbook, current_desk(), current_actor(), market if market in markets else None),
            "homes.xlsx",
            icon=":material/download:",
            help="A workbook that you can edit and import again.",
            on_click="ignore",
        )
    show_recent_imports()
