"""The search bar, and the choice of market that pages share. The search carries over from page to page."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import streamlit as st
from pydantic import ValidationError

from rankdesk.analysis.rank_reports.search_check import WITHOUT_STAFF_OPTIONS
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.feedback import show_error
from rankdesk.console.widgets.first_steps import first_steps
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.search_dates import DATE_OPTIONS, date_controls
from rankdesk.console.widgets.search_filters import PANEL_OPTIONS, FilterControls
from rankdesk.console.widgets.text import plain
from rankdesk.core.actors import Right
from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.inventory.places.lookup import area_as_place, areas_of, find_area
from rankdesk.search.searches import (
    LIST_OPTIONS,
    Query,
    SearchRequest,
    parse_search,
    prepare_query,
    validate_option,
)
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.store.catalog.versions import Version
from rankdesk.tracking.tastes import read_taste
from strategies.base.geo import Bounds
from strategies.base.markets import Market
from strategies.index.text import fold

LOCATION_OPTIONS = ("place", "lat", "lon", "box", "polygon")
LAST_SEARCH = "last_search"  # the session's copy of the search's URL parameters
MAP_AREA = "Map area"


def search_bar(snapshot: Snapshot, *, with_strategy: bool = True, with_market: bool = True) -> Query:
    """Draw the search controls and return their query.

    With no homes, or a search that is refused, it says so and stops the page.
    """
    require_homes(snapshot)
    is_staff = current_actor().may(Right.SEE_INSIDE)
    if not is_staff:
        update_link(dict.fromkeys(WITHOUT_STAFF_OPTIONS))
    options = _options_in_link(snapshot)
    if not with_strategy:
        options.pop("strategy", None)
    query, refusal = None, None
    try:
        query = prepare_query(current_desk(), parse_search(**options), snapshot, read_taste=read_taste)
    except RankdeskError as error:
        refusal = error
    market = query.search.market if query else _market_in_options(snapshot, options)
    values = _valid_options(options)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if with_market:
            market_box(snapshot, market)
        _place_box(snapshot, market, values)
        date_controls(market, values)
        controls = FilterControls(snapshot, market, values)
        controls.draw_in_bar()
        if with_strategy and is_staff:
            _strategy_box(snapshot, query, values)
        controls.draw_panel(is_staff=is_staff)
        # Within the bar, or the map below would move in the page's layout and load again.
        if query and query.attribution:
            st.caption(plain(query.attribution))
    if query is None:
        assert refusal is not None
        show_error(refusal)
        with st.container(horizontal=True):
            if isinstance(refusal, UnavailableError):
                st.button("Try again", type="primary")
            st.button("Start a new search", on_click=_start_new_search, args=[market])
        st.stop()
    return query


def market_box(snapshot: Snapshot, market: Market, *, resets: Iterable[str] = (), **style: Any) -> None:
    """Draw the market selector. A change clears the parameters that only apply to one market.

    `resets` names any more of those that the page has.
    """
    market_specific = [
        *resets,
        *LOCATION_OPTIONS,
        *(name for name in PANEL_OPTIONS if name not in ("as_of", "member_id")),
        "page",
        "home",
        "month",
    ]
    names = {other.id: other.name for other in snapshot.markets}

    def to_link(market_id: int) -> dict[str, Any]:
        keeps_dates = snapshot.catalog.markets[market_id].lets_by == market.lets_by
        return {"market": names[market_id]} | dict.fromkeys(() if keeps_dates else DATE_OPTIONS)

    st.selectbox(
        "Market",
        **style,
        **linked("market", market.id, labels=names, resets=market_specific, to_link=to_link),
    )


def require_homes(snapshot: Snapshot) -> None:
    """Show the empty state and stop the page if there are no markets."""
    if not snapshot.markets:
        first_steps()
        st.stop()


def last_search_parameters() -> dict[str, Any]:
    """Return the URL parameters of the session's last search, for a link to another page."""
    return dict(st.session_state.get(LAST_SEARCH, {}))


def default_market(snapshot: Snapshot, names: list[str] | None = None) -> Market:
    """Return the market last chosen on any page, else the oldest. With `names`, only those count."""
    markets = [market for market in snapshot.markets if names is None or market.name in names]
    last = snapshot.find_market(last_search_parameters().get("market", ""))
    return min(markets, key=lambda market: (market is not last, market.id))


def market_in_link(snapshot: Snapshot, names: list[str]) -> Market:
    """Return the market that the URL names, and remember it for other pages.

    If it is not one of `names`, return the default market among those.
    """
    follow_renames(snapshot)
    name = st.query_params.get("market")
    if name not in names:
        return default_market(snapshot, names)
    remember_market(name)
    return snapshot.market(name)


def follow_renames(snapshot: Snapshot) -> None:
    """Replace a former name of a market or an area with its current one, in the URL and the last search."""
    if changes := _renamed_options(snapshot, st.query_params.to_dict()):
        update_link(changes)
    if changes := _renamed_options(snapshot, last := last_search_parameters()):
        st.session_state[LAST_SEARCH] = last | changes


def _renamed_options(snapshot: Snapshot, options: Mapping[str, Any]) -> dict[str, str]:
    """Return the current names for those of the options `market` and `place` that hold a former name."""
    market, place = snapshot.find_market(options.get("market", "")), options.get("place", "")
    if market is None:
        return {}
    names = {"market": market.name}
    if fold(place) in snapshot.renamed_areas.get(market.id, ()) and (
        found := find_area(snapshot, place, [market])
    ):
        names["place"] = area_as_place(found[0].name, market)
    return {option: name for option, name in names.items() if name != options[option]}


def remember_market(name: str) -> None:
    """Remember the chosen market. A change drops the last search, whose places and prices no longer fit."""
    if last_search_parameters().get("market") != name:
        st.session_state[LAST_SEARCH] = {"market": name}


def search_map_area(bounds: Bounds) -> None:
    """Search the map's `bounds` in place of the current place or radius."""
    box = ",".join(f"{edge:.5f}" for edge in bounds)
    update_link(dict.fromkeys([*LOCATION_OPTIONS, "radius_miles", "page"]) | {"box": box})


def _start_new_search(market: Market) -> None:
    st.query_params.from_dict({"market": market.name})


def _options_in_link(snapshot: Snapshot) -> dict[str, Any]:
    """Return the search options in the URL, adding the last search's if it names no market or place."""

    def read() -> dict[str, Any]:
        given = [name for name in SearchRequest.model_fields if name in st.query_params]
        return {
            name: st.query_params.get_all(name) if name in LIST_OPTIONS else st.query_params[name]
            for name in given
        }

    follow_renames(snapshot)
    if read().keys().isdisjoint(("market", *LOCATION_OPTIONS)):
        remember_market(default_market(snapshot).name)
        update_link(last_search_parameters() | read())
    if "check_in" not in st.query_params:
        update_link({"flex_days": None})
    st.session_state[LAST_SEARCH] = read()
    return read()


def _valid_options(options: dict[str, Any]) -> dict[str, Any]:
    """Parse the options that are valid by themselves, for the controls to show even if the search fails."""
    values = {}
    for name, text in options.items():
        with suppress(ValidationError):
            values[name] = validate_option(name, text)
    return values


def _market_in_options(snapshot: Snapshot, options: dict[str, Any]) -> Market:
    return snapshot.find_market(options.get("market", "")) or default_market(snapshot)


def _place_box(snapshot: Snapshot, market: Market, values: dict[str, Any]) -> None:
    point = f"{values['lat']:.4f}, {values['lon']:.4f}" if "lat" in values and "lon" in values else None
    place = values.get("place") or point or (MAP_AREA if "box" in values or "polygon" in values else None)
    areas = [area_as_place(name, market) for name in areas_of(snapshot.catalog.homes, market)]
    geocodes = bool(current_desk().settings.geocoder)
    st.selectbox(
        "Place",
        index=None,
        placeholder="Area or address" if geocodes else "The whole market",
        accept_new_options=geocodes,
        **linked(
            "place",
            place,
            labels=areas if place is None or place in areas else [place, *areas],
            resets=[*LOCATION_OPTIONS, "page"],
            to_link=lambda new: {"place": new, "market": market.name},
        ),
    )


def _strategy_box(snapshot: Snapshot, query: Query | None, values: dict[str, Any]) -> None:
    latest = snapshot.registry.latest

    def reference(version: Version) -> str:
        return version.name if latest[version.name].id == version.id else version.reference

    live = reference(query.live) if query else None
    chosen = reference(query.version) if query else values.get("strategy")
    names = [name for name in dict.fromkeys([live, *latest, chosen]) if name]
    st.selectbox(
        "Strategy",
        **linked(
            "strategy",
            chosen or names[0],
            labels={name: f"{name} (live)" if name == live else name for name in names},
            resets=["page"],
            to_link=lambda new: {"strategy": None if new == live else new},
        ),
    )
