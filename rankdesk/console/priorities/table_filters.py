"""The controls that filter the Priorities page's table of homes. They do not change the search."""

import math
from typing import Any

import streamlit as st

from rankdesk.console.widgets.filter_panel import filter_panel
from rankdesk.console.widgets.linked import linked, update_link
from rankdesk.inventory.facets import facet_values
from rankdesk.inventory.places.lookup import areas_of
from rankdesk.merchandising.priorities.needs import NIGHTS_AHEAD
from rankdesk.merchandising.priorities.table import TableFilters
from rankdesk.search.searches import Query
from strategies.base.phrases import count_noun
from strategies.index.text import fold
from strategies.index.traffic import LONGEST_WINDOW_DAYS

RANGES = {
    "capacity": "Sleeps",
    "age": "Days listed",
    "booked": f"% booked, next {NIGHTS_AHEAD} days",
    "views": f"Views, {LONGEST_WINDOW_DAYS} days",
    "rpv_30d": f"Revenue per view, {LONGEST_WINDOW_DAYS} days",
    "rank": "Rank",
    "priority": "Priority",
}
ENDS = ("from", "to")
OUTSIDE_PARAMETER = "outside"


def table_filter_controls(query: Query) -> TableFilters:
    """Draw the filters in the current container and return their values, which are stored in the URL."""
    link, homes, market = st.query_params, query.snapshot.catalog.homes, query.search.market
    areas = list(areas_of(homes, market))
    renamed = query.snapshot.renamed_areas.get(market.id, {})
    linked_areas = [area if area in areas else renamed.get(fold(area), "") for area in link.get_all("area")]
    filters = TableFilters(
        text=link.get("find", ""),
        areas=tuple(area for area in dict.fromkeys(linked_areas) if area in areas),
        owner=link.get("owner"),
        only_new="new" in link,
        ranges={name: (_float_in_link(f"{name}_from"), _float_in_link(f"{name}_to")) for name in RANGES},
    )
    unlabelled: dict[str, Any] = {"label_visibility": "collapsed"}
    st.text_input(
        "Find",
        placeholder="Name, id or owner",
        icon=":material/search:",
        **unlabelled | linked("find", filters.text),
    )
    st.multiselect(
        "Areas",
        placeholder="All areas",
        wrap=False,
        **unlabelled | linked("area", list(filters.areas), labels=areas),
    )
    parameters = ["owner", "new", *(f"{name}_{end}" for name in RANGES for end in ENDS)]
    used = sum(name in link for name in parameters)
    panel = filter_panel("Narrow", used, icon="filter_list", key="narrow")
    if panel.open:
        with panel, st.container(width=440, gap="xsmall"):
            for name, label in RANGES.items():
                title, *boxes = st.columns([3, 2, 2], vertical_alignment="center", gap="xsmall")
                title.write(label)
                for box, end, value in zip(boxes, ENDS, filters.ranges[name], strict=True):
                    box.number_input(
                        f"{label} {end}",
                        value=None,
                        step=1.0,
                        format="%g",
                        placeholder=end,
                        **unlabelled | linked(f"{name}_{end}", value),
                    )
            owners = list(
                dict.fromkeys([*facet_values(homes, market, "owner_id"), *filter(None, [filters.owner])])
            )
            st.selectbox(
                "Owner",
                index=None,
                placeholder="Any owner, largest first",
                **unlabelled | linked("owner", filters.owner, labels=owners),
            )
            _toggle("New homes only", "new")
            st.button(
                "Clear",
                type="tertiary",
                disabled=not used,
                on_click=update_link,
                args=[dict.fromkeys(parameters)],
            )
    return filters


def outside_toggle(homes: int) -> None:
    """Draw the switch that adds to the table the homes that are not results of the search."""
    _toggle(f"Also list {count_noun(homes, 'home')} that this search leaves out", OUTSIDE_PARAMETER)


def _toggle(label: str, name: str) -> None:
    is_on = name in st.query_params
    st.toggle(label, **linked(name, is_on, to_link=lambda on: {name: "yes" if on else None}))


def _float_in_link(name: str) -> float | None:
    try:
        number = float(st.query_params.get(name, ""))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
