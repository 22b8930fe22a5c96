"""The How ranking works page: a plain explanation that is generated from a market's live strategy."""

import streamlit as st

from rankdesk.analysis.rank_reports.method import describe_method, markets_for_actor
from rankdesk.analysis.rank_reports.placement import STAFF_PLACEMENT
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.linked import linked
from rankdesk.console.widgets.search_bar import market_in_link, require_homes
from rankdesk.console.widgets.text import plain

snapshot = current_desk().snapshot()
require_homes(snapshot)
names = [market.name for market in markets_for_actor(snapshot, current_actor())]
method = describe_method(snapshot, market_in_link(snapshot, names))

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("How ranking works", anchor=False, width="content")
    st.selectbox(
        "Market",
        label_visibility="collapsed",
        width=300,
        **linked("market", method.market.name, labels=names),
    )
st.subheader(plain(method.summary), anchor=False)

columns = st.columns(2, gap="large")
has_box = bool(method.factors or method.placement)
if has_box:
    with columns[0], st.container(border=True):
        st.markdown("#### What counts, and how much", anchors=False)
        for factor in method.factors:
            with st.container(gap="xxsmall"):
                st.progress(factor.percent, f"**{plain(factor.name)}**: {factor.percent}%")
                st.caption(plain(factor.meaning))
        if method.factors:
            st.caption("A share is how far that factor can set two homes apart, next to the other factors.")
        if method.placement:
            st.markdown(f"**{STAFF_PLACEMENT}.** {plain(method.placement)}")
with columns[1 if has_box else 0], st.container(gap="xsmall"):
    for heading, text in method.steps:
        st.markdown(f"#### {heading}\n{plain(text)}", anchors=False)
