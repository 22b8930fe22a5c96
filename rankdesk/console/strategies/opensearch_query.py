"""Shows a strategy as OpenSearch queries, for engineers whose site calls OpenSearch itself."""

import json

import streamlit as st

from rankdesk.console.session import current_desk
from rankdesk.console.widgets.search_bar import default_market
from rankdesk.console.widgets.text import plain
from rankdesk.search.opensearch.queries import export_requests, msearch_text
from rankdesk.search.opensearch.servable import why_unservable
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from strategies.base.phrases import join_with_and
from strategies.search_areas import DEFAULT_RADIUS_MILES


def opensearch_query(snapshot: Snapshot, version: Version) -> None:
    """Draw a version's query for a sample search, one for each ring, or say why OpenSearch cannot run it."""
    if cause := why_unservable(version):
        st.info(plain(cause), icon=":material/block:")
        return
    if not snapshot.markets:
        st.info("Import homes to see this strategy as an OpenSearch query.")
        return
    desk, rules = current_desk(), version.strategy.rules
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = [market.name for market in snapshot.markets]
        name = st.selectbox(
            "Around the centre of", names, names.index(default_market(snapshot).name), width=240
        )
        request = parse_search(market=name, radius_miles=DEFAULT_RADIUS_MILES, strategy=version.reference)
        rings = export_requests(prepare_query(desk, request, snapshot), without_rules=True)
        bodies = {ring_query["ring"]: ring_query["body"] for ring_query in rings}
        ring = st.selectbox("Ring", list(bodies), width=200) if version.strategy.onion else None
        content = msearch_text(desk.settings.opensearch_index, rings)
        st.download_button(
            "Download for \\_msearch", content, "query.ndjson", icon=":material/download:", on_click="ignore"
        )
    if rules:
        labels = join_with_and([rule.label for rule in rules])
        st.warning(
            plain(f"No query can hold its page rules: {labels}. Rankdesk's API runs them on the hits.")
        )
    st.code(json.dumps(bodies[ring], indent=2), "json", height=260)
    st.caption("The manual’s OpenSearch page shows how to get the query for any other search.")
