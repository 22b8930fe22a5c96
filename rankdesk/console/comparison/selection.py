"""The Compare page's controls for the market and the strategies. Both are stored in the URL."""

from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import streamlit as st

from rankdesk.analysis.comparison.comparing import MAX_STRATEGIES
from rankdesk.console.comparison.forecast.form import FORECAST_PARAMETER
from rankdesk.console.widgets.feedback import toast_error
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.search_bar import default_market, market_box, remember_market
from rankdesk.core.errors import RankdeskError
from rankdesk.search.searches import parse_search
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.strategy_registry import StrategyRegistry
from rankdesk.store.catalog.versions import Version
from strategies.base.markets import Market

STRATEGIES_PARAMETER = "strategies"
LAST_COMPARED_KEY = "last_compared"
DEFAULT_RIVALS = ("reviews", "distance", "capacity")


@dataclass(frozen=True)
class Selection:
    """The market and strategy versions to compare. `as_of` is the day to rank on, or None for today."""

    snapshot: Snapshot
    market: Market
    versions: list[Version]
    as_of: date | None


def selection_controls(snapshot: Snapshot, *, is_used: bool) -> Selection:
    """Draw the market and strategy controls and return what is selected. Unknown names are reported.

    `is_used` says whether the open view depends on the strategies. If not, their control is disabled.
    """
    market = _market_in_link(snapshot)
    remember_market(market.name)
    market_box(snapshot, market, label_visibility="collapsed", width=200)
    registry = snapshot.registry
    live = registry.live(market.id, datetime.now(UTC))
    in_order = sorted(registry.versions, key=lambda version: (version.strategy_id, -version.number))
    versions = {version.id: version for version in in_order}
    default_ids = st.session_state.get(
        LAST_COMPARED_KEY, [live.id, *(registry.find(name).id for name in DEFAULT_RIVALS)]
    )
    ids = _ids_in_link(registry) if st.query_params.get_all(STRATEGIES_PARAMETER) else default_ids
    chosen = [versions[version_id] for version_id in dict.fromkeys(ids) if version_id in versions][
        :MAX_STRATEGIES
    ]
    update_link({"market": market.name} | strategies_link(chosen))

    def to_link(ids: list[int]) -> dict[str, Any]:
        st.session_state[LAST_COMPARED_KEY] = ids
        return strategies_link([versions[version_id] for version_id in ids])

    labels = {
        version.id: f"{version.label} · live" if version.id == live.id else version.label
        for version in in_order
    }
    st.multiselect(
        "Strategies",
        max_selections=MAX_STRATEGIES,
        select_all=False,
        wrap=True,
        placeholder="Two to four strategies",
        label_visibility="collapsed",
        disabled=not is_used,
        **linked(
            STRATEGIES_PARAMETER,
            [version.id for version in chosen],
            labels=labels,
            resets=[FORECAST_PARAMETER],
            to_link=to_link,
        ),
    )
    as_of = parse_search(market=market.name, as_of=st.query_params.get("as_of")).as_of
    return Selection(snapshot, market, chosen, as_of)


def _ids_in_link(registry: StrategyRegistry) -> list[int]:
    ids = []
    for reference in st.query_params.get_all(STRATEGIES_PARAMETER):
        try:
            ids.append(registry.find(reference).id)
        except RankdeskError as error:
            toast_error(error)
    return ids


def strategies_link(versions: list[Version]) -> dict[str, Any]:
    """Return the URL parameters that select `versions`, or as many of them as can be compared."""
    return {STRATEGIES_PARAMETER: [_reference(version) for version in versions[:MAX_STRATEGIES]]}


def _reference(version: Version) -> str:
    """Return a reference to exactly this version, so that a link shows the same after a new one is saved."""
    return version.name if version.is_built_in else version.reference


def _market_in_link(snapshot: Snapshot) -> Market:
    if name := st.query_params.get("market"):
        try:
            return snapshot.market(name)
        except RankdeskError as error:
            toast_error(error)
    return default_market(snapshot)
