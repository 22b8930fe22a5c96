"""Which market and strategies the page compares. Both are in its address."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import streamlit as st

from rankdesk.analysis.comparison.comparing import MOST
from rankdesk.console.comparison.forecast.form import SHOWN
from rankdesk.console.widgets.feedback import mention
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.search_bar import market_box, remember_market, usual_market
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import parse_search
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import Library
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market

CHOSEN = "strategies"
LAST_CHOSEN = "last_compared"
RIVALS = ("reviews", "distance", "capacity")


@dataclass(frozen=True)
class Choice:
    """`as_of` is None for today."""

    snapshot: Snapshot
    market: Market
    versions: list[Version]
    as_of: date | None


def choose(snapshot: Snapshot, *, is_used: bool) -> Choice:
    """Draw the controls. A wrong name is reported. `is_used` is whether the view goes by the strategies."""
    market = _market(snapshot)
    remember_market(market.name)
    market_box(snapshot, market, label_visibility="collapsed", width=200)
    library = snapshot.library
    live = library.live(market.id, datetime.now(UTC))
    in_order = sorted(library.versions, key=lambda one: (one.strategy_id, -one.number))
    versions = {version.id: version for version in in_order}
    usual = st.session_state.get(LAST_CHOSEN, [live.id, *(library.find(name).id for name in RIVALS)])
    ids = _ids_in_link(library) if st.query_params.get_all(CHOSEN) else usual
    chosen = [versions[version_id] for version_id in dict.fromkeys(ids) if version_id in versions][:MOST]
    update_link({"market": market.name} | link_to(chosen))

    def to_link(ids: list[int]) -> dict[str, Any]:
        st.session_state[LAST_CHOSEN] = ids
        return link_to([versions[version_id] for version_id in ids])

    labels = {one.id: f"{one.label} · live" if one.id == live.id else one.label for one in in_order}
    st.multiselect(
        "Strategies",
        max_selections=MOST,
        select_all=False,
        wrap=True,
        placeholder="Two to four strategies",
        label_visibility="collapsed",
        disabled=not is_used,
        **linked(CHOSEN, [version.id for version in chosen], labels=labels, resets=[SHOWN], to_link=to_link),
    )
    as_of = parse_search(market=market.name, as_of=st.query_params.get("as_of")).as_of
    return Choice(snapshot, market, chosen, as_of)


def _ids_in_link(library: Library) -> list[int]:
    ids = []
    for reference in st.query_params.get_all(CHOSEN):
        try:
            ids.append(library.find(reference).id)
        except RankdeskError as error:
            mention(error)
    return ids


def link_to(versions: list[Version]) -> dict[str, Any]:
    """The parameters that choose these, or as many as can be compared."""
    return {CHOSEN: [_reference(one) for one in versions[:MOST]]}


def _reference(version: Version) -> str:
    """Exact, so that a link shows the same after a new version is saved."""
    return version.name if version.is_built_in else version.reference


def _market(snapshot: Snapshot) -> Market:
    if name := st.query_params.get("market"):
        try:
            return snapshot.market(name)
        except RankdeskError as error:
            mention(error)
    return usual_market(snapshot)
