"""The controls of a search's filters. Those of the registered filters are drawn from their options."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from rankdesk.console.widgets.bound import Labels
from rankdesk.console.widgets.filter_panel import filter_panel
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.console.widgets.text import plain
from rankdesk.inventory.facets import facet_values, has_field
from rankdesk.search.searches import FIRST_DAY, LAST_DAY
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.base.fields import FIELDS
from strategies.base.markets import Market
from strategies.base.phrases import join_with_and
from strategies.filters import FILTER_OF_OPTION, OPTIONS
from strategies.filters.options import NUMERIC_KINDS, Option
from strategies.search_areas import DEFAULT_RADIUS_MILES

# What the Filters button counts and "Clear filters" clears.
PANEL_OPTIONS = ("radius_miles", *OPTIONS, "as_of", "member_id")
# Where homes are let by the month, these are in the bar instead, with this label and width.
MONTHLY_BAR_OPTIONS = {"max_price": ("Budget", 135), "gender": ("Gender rule", 180)}
# The panel from top to bottom: the kinds of option that share rows, and how many controls fit in one.
PANEL_ROWS = {("text",): 1, NUMERIC_KINDS: 3, ("label", "choice"): 2, ("labels",): 1, ("flag",): 2}
DATED_PRICE_NOTE = "Price limits are for a night: the stay's total, with fees, over its nights."
UNDATED_PRICE_NOTE = "Price limits are for a night, before fees. With dates, they include the fees."


def price_unit(market: Market) -> str:
    """Return the unit of a market's prices for a label, such as "USD" or "INR/month"."""
    return f"{market.currency}/month" if market.is_monthly else market.currency


@dataclass(frozen=True)
class FilterControls:
    """The filter controls of one search. `values` has the valid options in the URL, parsed."""

    snapshot: Snapshot
    market: Market
    values: dict[str, Any]

    @property
    def _in_bar(self) -> dict[str, tuple[str, int]]:
        return MONTHLY_BAR_OPTIONS if self.market.is_monthly else {}

    def draw_in_bar(self) -> None:
        """Draw the controls that are always in view."""
        for name, (label, width) in self._in_bar.items():
            self._draw(OPTIONS[name], label, width=width)
        guests = self._widget_arguments(
            "guests", ["capacity"], "how many they sleep", self.values.get("guests")
        )
        st.number_input("Guests", 1, 10_000, None, placeholder="Any", width=110, **guests)

    def draw_panel(self, *, is_staff: bool) -> None:
        """Draw the Filters button and, while it is open, the other controls."""
        names = [name for name in PANEL_OPTIONS if name not in self._in_bar]
        used = sum(name in self.values for name in names)
        panel = filter_panel("Filters", used, icon="tune", key="more_filters")
        if not panel.open:
            return
        with panel, st.container(width=480):
            for kinds, per_row in PANEL_ROWS.items():
                options = [
                    option for name, option in OPTIONS.items() if option.kind in kinds and name in names
                ]
                for start in range(0, len(options), per_row):
                    with st.container(horizontal=True, wrap=False):
                        for option in options[start : start + per_row]:
                            self._draw(option, option.label)
                if "money" in kinds and not self.market.is_monthly:
                    st.caption(DATED_PRICE_NOTE if "check_in" in self.values else UNDATED_PRICE_NOTE)
            left, middle, right = st.columns([6, 5, 4])
            with left:
                _radius_box(self.market, self.values)
            if is_staff:
                with middle:
                    _as_of_box(self.values)
                with right:
                    _as_member_box(self.values)
            st.button(
                "Clear filters",
                type="tertiary",
                disabled=not used,
                on_click=update_link,
                args=[dict.fromkeys(names)],
            )

    def _draw(self, option: Option, label: str, **style: Any) -> None:
        """Draw the widget that suits the option's kind."""
        name, value, filter_class = option.name, self.values.get(option.name), FILTER_OF_OPTION[option.name]
        fields = filter_class.reads

        def arguments(shown: Any, labels: Labels | None = None) -> dict[str, Any]:
            return style | self._widget_arguments(name, fields, filter_class.missing_data, shown, labels)

        if option.kind == "flag":
            st.checkbox(label, **arguments(bool(value)))
            return
        style["placeholder"] = option.placeholder
        lowest, highest = float(option.lowest), option.highest and float(option.highest)
        match option.kind:
            case "text":
                st.text_input(label, **arguments(value or ""))
            case "whole":
                st.number_input(label, int(lowest), highest and int(highest), None, **arguments(value))
            case "number":
                st.number_input(label, lowest, highest, None, 0.5, "%.10g", **arguments(value))
            case "money":
                label, step = (
                    f"{label} ({price_unit(self.market)})",
                    500.0 if self.market.is_monthly else 10.0,
                )
                st.number_input(label, lowest, highest, None, step, "%.10g", **arguments(value))
            case "choice":
                st.selectbox(label, index=None, **arguments(value, option.choices))
            case "label":
                st.selectbox(label, index=None, **arguments(value, self._labels(fields[0], [value])))
            case "labels":
                chosen = list(value or ())
                st.multiselect(label, select_all=False, **arguments(chosen, self._labels(fields[0], chosen)))

    def _labels(self, field: str, chosen: list[Any]) -> list[str]:
        """Return the values that the market's homes have in a field, then any others that a link chose."""
        found = facet_values(self.snapshot.catalog.homes, self.market, field)
        return list(dict.fromkeys([*found, *filter(None, chosen)]))

    def _widget_arguments(
        self,
        name: str,
        fields: Iterable[str],
        missing_data: str | None,
        shown: Any,
        labels: Labels | None = None,
    ) -> dict[str, Any]:
        """Return the arguments that tie a widget to option `name`, disabled if the market lacks a field.

        A control that a link has set stays on, so that it can be cleared.
        """
        reason = None
        if not shown and (absent := [field for field in fields if not self._has_values(field)]):
            missing = missing_data or join_with_and([FIELDS[field].label.lower() for field in absent])
            reason = plain(f"Off, because the homes of {self.market.name} were imported without {missing}.")
        link = linked(
            name,
            shown,
            labels=labels,
            resets=["page"],
            to_link=lambda new: {name: None if new is False else new},
        )
        return {"disabled": bool(reason), "help": reason} | link

    def _has_values(self, field: str) -> bool:
        """Return whether the market's homes have a field. With dates, nightly prices stand in for a price."""
        catalog = self.snapshot.catalog
        is_nightly = field == "price" and "check_in" in self.values and bool(catalog.calendar.prices.blocks)
        return is_nightly or has_field(catalog.homes, self.market, field)


def _radius_box(market: Market, values: dict[str, Any]) -> None:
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


def _as_of_box(values: dict[str, Any]) -> None:
    st.date_input(
        "As of",
        None,
        FIRST_DAY,
        LAST_DAY,
        format="YYYY-MM-DD",
        help="Rank as if today were this day: to see a coming priority, or to work with an old export.",
        **linked("as_of", values.get("as_of")),
    )


def _as_member_box(values: dict[str, Any]) -> None:
    st.text_input(
        "As member",
        placeholder="Their id",
        help="Rank for this signed-in guest, with what they have viewed, saved and booked.",
        **linked("member_id", values.get("member_id", ""), resets=["page"]),
    )
