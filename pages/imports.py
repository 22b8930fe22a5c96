"""Import a file: upload it, see what it would do, then store it."""

import streamlit as st

from rankdesk.console.import_flow import preview_and_import, show_finished
from rankdesk.console.import_report import show_recent_imports
from rankdesk.console.import_upload import upload_box
from rankdesk.console.linked import linked
from rankdesk.console.session import current_desk
from rankdesk.imports.kinds import KINDS

name = st.query_params.get("kind", "")
name = name if name in KINDS else "homes"
kind = KINDS[name]
markets = [market.name for market in current_desk().snapshot().markets if not market.is_demo]
market = st.query_params.get("market") or None
if market and market not in markets and name != "homes":
    market = None

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Import", anchor=False, width="content")
    st.segmented_control(
        "Kind of file",
        list(KINDS),
        format_func=lambda one: KINDS[one].label,
        required=True,
        label_visibility="collapsed",
        **linked("kind", name),
    )
    st.selectbox(
        "Market",
        list(dict.fromkeys([*markets, *filter(None, [market])])),
        index=None,
        accept_new_options=name == "homes",
        placeholder="Choose a market, or type a new one" if name == "homes" else "Choose a market",
        label_visibility="collapsed",
        width=320,
        **linked("market", market),
    )
    upload = upload_box(name, kind)

if upload:
    preview_and_import(upload, kind, market)
else:
    if not show_finished():
        st.write(f"{kind.about} You see what a file would change before anything is stored.")
    show_recent_imports()
