"""The form of a draft: its order, by signals or a plain sort, and its rings."""

from typing import Any

import streamlit as st

from rankdesk.console.colours import RINGS
from rankdesk.console.strategy_charts import curve_chart
from rankdesk.console.strategy_fields import Fields, bound
from rankdesk.console.text import plain
from rankdesk.publishing.drafts import Draft
from rankdesk.publishing.settings import settings_of
from rankdesk.searches import Query
from strategies.rings import MOST_RINGS, Onion, Ring
from strategies.signals import SIGNAL_TYPES
from strategies.signals.base import BaseSignal
from strategies.sorts import SORTS
from strategies.strategy import MOST_SIGNALS

OPEN_SIGNAL = "open_signal"
KINDS = {kind.model_fields["kind"].default: kind for kind in SIGNAL_TYPES}


def _entry(values: dict[str, Any], name: str) -> dict[str, Any]:
    return bound(f"setting_{name}", values[name], lambda new: values.update({name: new}))


def order_form(draft: Draft, fields: Fields, query: Query) -> None:
    values = draft.values
    st.radio(
        "Order by",
        [False, True],
        format_func=lambda is_sorted: "A plain sort" if is_sorted else "Points from signals",
        horizontal=True,
        label_visibility="collapsed",
        **_entry(values, "is_sorted"),
    )
    if values["is_sorted"]:
        st.radio(
            "Sort", list(SORTS), format_func=lambda name: SORTS[name].description, **_entry(values, "sort")
        )
        st.caption("Priorities have no effect on a plain sort.")
        return
    signals = values["signals"]
    for number in range(len(signals)):
        with st.container(border=True, gap="xsmall", key=f"signal_{number}"):
            _signal(signals, number, fields, query)
    if not signals:
        st.error("Add at least one signal, or choose a plain sort.", icon=":material/error:")

    def add() -> None:
        signals.append(KINDS[st.session_state["add_signal"]]().model_dump(mode="json"))
        st.session_state[OPEN_SIGNAL] = len(signals) - 1

    st.menu_button(
        "Add a signal",
        list(KINDS),
        format_func=lambda kind: str(KINDS[kind].model_config["title"]),
        icon=":material/add:",
        key="add_signal",
        on_click=add,
        disabled=len(signals) >= MOST_SIGNALS,
    )


def _signal(signals: list[dict[str, Any]], number: int, fields: Fields, query: Query) -> None:
    values, place = signals[number], ("signals", number)
    kind: type[BaseSignal] = KINDS[values["kind"]]
    label, settings = kind.model_construct(**values).label, {one.name: one for one in settings_of(kind)}
    wrong = [own for own in fields.problems if own[:2] == place]
    is_open = st.session_state.get(OPEN_SIGNAL) == number or any(own[2:] != ("weight",) for own in wrong)

    def remove() -> None:
        signals[:] = [one for one in signals if one is not values]
        st.session_state[OPEN_SIGNAL] = None

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            f"**{plain(label)}**",
            icon=f":material/keyboard_arrow_{'down' if is_open else 'right'}:",
            type="tertiary",
            key=f"open_signal_{number}",
            on_click=st.session_state.update,
            args=[{OPEN_SIGNAL: None if is_open else number}],
        )
        st.space("stretch")
        st.caption("Weight", width="content")
        weight = {"label": plain(f"Weight of {label}"), "label_visibility": "collapsed", "width": 130}
        fields.input(settings.pop("weight"), values, place, **weight)
    fields.refusal((*place, "weight"))
    if is_open:
        st.caption(plain(kind.__doc__))
        fields.grid(settings.values(), values, place)
        fields.refusal(place)
        if not wrong:
            curve_chart(kind.model_validate(values), query)
        st.button(
            "Remove signal", icon=":material/delete:", type="tertiary", key=f"drop_{number}", on_click=remove
        )


def rings_form(draft: Draft, fields: Fields) -> None:
    st.toggle("Arrange in rings around the centre", **_entry(draft.values, "has_rings"))
    st.caption("Each ring in turn gives its best homes, so that one crowded spot cannot fill the page.")
    if not draft.values["has_rings"]:
        return
    onion = draft.values["onion"]
    rings = onion["rings"]
    edge, take = settings_of(Ring)
    for number, ring in enumerate(rings):
        place = ("onion", "rings", number)
        with st.container(
            horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False, key=f"ring_{number}"
        ):
            st.markdown(f':color[:material/trip_origin:]{{foreground="{RINGS[number]}"}}', width="content")
            look = {"label_visibility": "collapsed" if number else "visible"}
            fields.input(edge, ring, place, **look)
            fields.input(take, ring, place, **look)
            st.button(
                "",
                icon=":material/delete:",
                type="tertiary",
                help="Remove this ring",
                key=f"drop_ring_{number}",
                disabled=len(rings) == 1,
                on_click=rings.remove,
                args=[ring],
            )
        for setting in (edge, take):
            fields.refusal((*place, setting.name))

    def add() -> None:
        further = max(ring["edge_miles"] or 0 for ring in rings) + 5 / edge.per_stored(fields.distance_unit)
        rings.append(Ring.model_construct(edge_miles=further).model_dump())

    st.button("Add a ring", icon=":material/add:", disabled=len(rings) >= MOST_RINGS, on_click=add)
    for setting in settings_of(Onion):
        fields.input(setting, onion, ("onion",))
        fields.refusal(("onion", setting.name))
