"""The form for a prospect: a home that is not yet listed. Its values are in the URL, beside a search's."""

from contextlib import suppress
from typing import Any

import streamlit as st

from rankdesk.console.session import current_desk
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.search_bar import default_market
from rankdesk.console.widgets.search_filters import price_unit
from rankdesk.inventory.places.lookup import area_as_place, areas_of
from rankdesk.search.searches import SearchRequest
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market

# Each field's label, lowest and highest value. Whole limits make a field of whole numbers.
NUMBER_FIELDS: dict[str, tuple[str, Any, Any]] = {
    "capacity": ("Sleeps", 1, 1000),
    "bedrooms": ("Bedrooms", 0, 1000),
    "price": ("Price", 1.0, 1e9),
    "cleaning_fee": ("Cleaning fee", 0.0, 1e9),
    "min_nights": ("Minimum nights", 1, 1000),
    "reviews": ("Reviews it brings", 0, 10**6),
    "rating": ("Their rating", 1.0, 5.0),
}
MONEY_FIELDS = ("price", "cleaning_fee")


def prospect_form(snapshot: Snapshot) -> tuple[Market, str | None, dict[str, Any]]:
    """Draw the form, and return the home's market, its location as typed, and its other fields."""
    names = [market.name for market in snapshot.markets]
    market = snapshot.find_market(st.query_params.get("home_market", "")) or default_market(snapshot)
    update_link({"home_market": market.name})
    areas = [area_as_place(name, market) for name in areas_of(snapshot.catalog.homes, market)]
    where = st.query_params.get("home_at")
    search_fields, details = list(SearchRequest.model_fields), {}
    address_hint = "address, " if current_desk().settings.geocoder else ""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.selectbox(
            "Its market",
            width=190,
            **linked("home_market", market.name, labels=names, resets=["home_at", *search_fields]),
        )
        st.selectbox(
            "Where it is",
            index=None,
            placeholder=f"Area, {address_hint}or latitude, longitude",
            accept_new_options=True,
            width=270,
            **linked(
                "home_at",
                where,
                labels=[where, *areas] if where and where not in areas else areas,
                resets=search_fields,
            ),
        )
        for field, (label, lowest, highest) in NUMBER_FIELDS.items():
            if field in ("cleaning_fee", "min_nights") and market.is_monthly:
                continue
            details[field] = _bounded_number_in_link(f"home_{field}", lowest, highest)
            title = f"{label} ({price_unit(market)})" if field == "price" else label
            width = 145 if field == "price" and market.is_monthly else 104
            style: dict[str, Any] = {"step": 1.0, "format": "%.10g"} if field in MONEY_FIELDS else {}
            st.number_input(
                title, lowest, highest, None, width=width, **style, **linked(f"home_{field}", details[field])
            )
    return market, where, details


def _bounded_number_in_link(name: str, lowest: float, highest: float) -> float | None:
    with suppress(KeyError, ValueError):
        if lowest <= (number := type(lowest)(st.query_params[name])) <= highest:
            return number
    return None
