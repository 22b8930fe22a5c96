"""The less usual controls of a search, behind one button."""

from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.widgets.bound import Labels
from rankdesk.console.widgets.filter_panel import filter_panel
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.inventory.facets import has_field, labels_in
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.markets import Market
from strategies.filters import GENDER_FILTERS
from strategies.search_areas import DEFAULT_RADIUS_MILES

FILTERS = (
    "radius_miles",
    "min_price",
    "max_price",
    "bedrooms",
    "home_type",
    "gender",
    "tags",
    "keyword",
    "attributes",
    "as_of",
    "member_id",
)
BESIDE_MOVE_IN = ("max_price", "gender")  # in plain view where homes are let by the month
MISSING = {
    "capacity": "how many they sleep",
    "price": "a price",
    "bedrooms": "a bedroom count",
    "home_type": "a home type",
    "gender": "a gender rule",
    "tags": "tags",
}


def _lacking(snapshot: Snapshot, market: Market, field: str, value: Any) -> str | None:
    """Why a filter is off in this market. One that a link has set stays on, so that it can be cleared."""
    if value or has_field(snapshot.catalog.homes, market, field):
        return None
    return plain(f"Off, because the homes of {market.name} were imported without {MISSING[field]}.")


def price_unit(market: Market) -> str:
    return market.currency + "/month" * market.is_monthly


def price_box(
    snapshot: Snapshot, market: Market, values: dict[str, Any], name: str, label: str, **style: Any
) -> None:
    st.number_input(
        f"{label} ({price_unit(market)})",
        0.0,
        None,
        None,
        500.0 if market.is_monthly else 10.0,
        "%.10g",
        placeholder="Any",
        **style,
        **filter_control(snapshot, market, values, name, "price"),
    )


def gender_box(snapshot: Snapshot, market: Market, values: dict[str, Any], **style: Any) -> None:
    labels = {name: rule.words.capitalize() for name, rule in GENDER_FILTERS.items()}
    st.selectbox(
        "Gender rule",
        index=None,
        placeholder="All homes",
        **style,
        **filter_control(snapshot, market, values, "gender", "gender", labels=labels),
    )


def filter_control(
    snapshot: Snapshot,
    market: Market,
    values: dict[str, Any],
    name: str,
    field: str | None = None,
    value: Any = None,
    labels: Labels | None = None,
) -> dict[str, Any]:
    """Arguments for the widget of the option `name`, which is off where no home has `field`."""
    reason = _lacking(snapshot, market, field, values.get(name)) if field else None
    shown = values.get(name) if value is None else value
    return {"disabled": bool(reason), "help": reason} | linked(name, shown, labels=labels, resets=["page"])


def more_filters(snapshot: Snapshot, market: Market, values: dict[str, Any], *, is_staff: bool) -> None:
    own = [name for name in FILTERS if not (market.is_monthly and name in BESIDE_MOVE_IN)]
    used = sum(name in values for name in own)
    panel = filter_panel("Filters", used, icon="tune", key="more_filters")
    if not panel.open:
        return
    control = partial(filter_control, snapshot, market, values)

    def choices(field: str, chosen: Any) -> list[str]:
        return list(dict.fromkeys([*labels_in(snapshot.catalog.homes, market, field), *filter(None, chosen)]))

    with panel, st.container(width=480):
        st.text_input(
            "Keyword",
            placeholder="Words in the name or tags",
            **control("keyword", None, values.get("keyword", "")),
        )
        with st.container(horizontal=True, wrap=False):
            for name, label in (("min_price", "Lowest price"), ("max_price", "Highest price")):
                if name in own:
                    price_box(snapshot, market, values, name, label)
            st.number_input(
                "Bedrooms, at least", 0, 10_000, None, placeholder="Any", **control("bedrooms", "bedrooms")
            )
        with st.container(horizontal=True, wrap=False):
            types = choices("home_type", [values.get("home_type")])
            st.selectbox(
                "Home type", index=None, placeholder="Any", **control("home_type", "home_type", labels=types)
            )
            if "gender" in own:
                gender_box(snapshot, market, values)
        tags = list(values.get("tags", ()))
        st.multiselect(
            "Tags",
            placeholder="Any",
            select_all=False,
            **control("tags", "tags", tags, choices("tags", tags)),
        )
        left, middle, right = st.columns([6, 5, 4])
        with left:
            _radius(market, values)
        if is_staff:
            with middle:
                _as_of(values)
            right.text_input(
                "As member",
                placeholder="Their id",
                help="Rank for this signed-in guest, with what they have viewed, saved and booked.",
                **linked("member_id", values.get("member_id", ""), resets=["page"]),
            )
        st.button(
            "Clear filters",
            type="tertiary",
            disabled=not used,
            on_click=update_link,
            args=[dict.fromkeys(own)],
        )


def _radius(market: Market, values: dict[str, Any]) -> None:
    units, miles = market.units_per_mile, values.get("radius_miles")
    has_centre = "place" in values or "lat" in values
    st.number_input(
        f"Radius ({market.distance_unit})",
        0.0,
        12_500 * units,
        None,
        1.0,
        "%g",
        placeholder=f"{DEFAULT_RADIUS_MILES * units:.3g}" if has_centre else "The whole market",
        disabled="box" in values or "polygon" in values,
        **linked(
            "radius_miles",
            miles and round(miles * units, 6),
            resets=["page"],
            to_link=lambda new: {"radius_miles": new / units if new else None},
        ),
    )


def _as_of(values: dict[str, Any]) -> None:
    st.date_input(
        "As of",
        None,
        FIRST_DAY,
        LAST_DAY,
        format="YYYY-MM-DD",
        help="Rank as if today were this day: to see a coming priority, or to work with an old export.",
        **linked("as_of", values.get("as_of")),
    )
