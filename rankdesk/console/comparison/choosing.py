"""Which market and strategies the page compares. Both are in its address."""

from datetime import UTC, datetime

import streamlit as st

from rankdesk.catalog.library import Version
from rankdesk.catalog.snapshot import Snapshot
from rankdesk.comparison.comparing import MOST
from rankdesk.console.forecast.asking import RIVALS
from rankdesk.console.linked import linked, update_link
from rankdesk.console.search_bar import market_box, remember_market, usual_market
from rankdesk.console.text import plain
from rankdesk.errors import RankdeskError
from strategies.markets import Market

CHOSEN = "strategies"
LAST_CHOSEN = "last_compared"


def choose(snapshot: Snapshot) -> tuple[Market, list[str]]:
    """Draw the controls, and give the market and the strategies' references. A wrong name is reported."""
    market = _market(snapshot)
    remember_market(market.name)
    market_box(snapshot, market, label_visibility="collapsed", width=200)
    library = snapshot.library
    live = library.live(market.id, datetime.now(UTC))
    versions = {
        _reference(one): one
        for one in sorted(library.versions, key=lambda one: (one.strategy_id, -one.number))
    }
    usual = st.session_state.get(LAST_CHOSEN, [_reference(live), *RIVALS])
    references = []
    for asked in st.query_params.get_all(CHOSEN) or [one for one in usual if one in versions]:
        try:
            references.append(_reference(library.find(asked)))
        except RankdeskError as error:
            st.toast(plain(error), icon=":material/error:", duration="long")
    references = list(dict.fromkeys(references))[:MOST]
    update_link({"market": market.name, CHOSEN: references})

    def to_link(chosen: list[str]) -> dict[str, list[str]]:
        st.session_state[LAST_CHOSEN] = chosen
        return {CHOSEN: chosen}

    st.multiselect(
        "Strategies",
        versions,
        format_func=lambda one: versions[one].label + " · live" * (versions[one].id == live.id),
        max_selections=MOST,
        select_all=False,
        placeholder="Two to four strategies",
        label_visibility="collapsed",
        **linked(CHOSEN, references, to_link=to_link),
    )
    return market, references


def _reference(version: Version) -> str:
    """Exact, so that a link shows the same after a new version is saved."""
    return version.name if version.is_built_in else version.reference


def _market(snapshot: Snapshot) -> Market:
    if name := st.query_params.get("market"):
        try:
            return snapshot.market(name)
        except RankdeskError as error:
            st.toast(plain(error), icon=":material/error:", duration="long")
    return usual_market(snapshot)
