"""The form of a draft: its order, by signals or a plain sort, its rings and its page rules."""

from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.bound import bound
from rankdesk.console.colours import RINGS
from rankdesk.console.strategies.charts import CURVE_HEIGHT, curve_chart
from rankdesk.console.strategies.fields import Fields
from rankdesk.console.text import plain
from rankdesk.publishing.drafts import Draft, Place
from rankdesk.publishing.settings import settings_of
from rankdesk.searches import Query
from strategies.rings import MOST_RINGS, Onion, Ring
from strategies.rules import RULE_KINDS
from strategies.signals import SIGNAL_KINDS
from strategies.sorts import SORTS
from strategies.strategy import MOST_SIGNALS, Strategy

OPEN_SIGNAL = "open_signal"


def _entry(values: dict[str, Any], name: str) -> dict[str, Any]:
    return bound(f"setting_{name}", values[name], lambda new: values.update({name: new}))


def order_form(draft: Draft, fields: Fields, query: Query) -> None:
    values, opened = draft.values, st.session_state.get(OPEN_SIGNAL)
    signals = values["signals"]
    for number, own in enumerate(signals):
        if own is opened:
            _open_signal(signals, number, fields, query)
            return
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
    for number, own in enumerate(signals):
        with st.container(border=True, gap="xsmall", key=f"signal_{number}"):
            _signal_row(own, ("signals", number), fields)
    if not signals:
        st.error("Add at least one signal, or choose a plain sort.", icon=":material/error:")

    def add() -> None:
        signals.append(SIGNAL_KINDS[st.session_state["add_signal"]]().model_dump(mode="json"))
        _open(signals[-1])

    st.menu_button(
        "Add a signal",
        list(SIGNAL_KINDS),
        format_func=lambda kind: str(SIGNAL_KINDS[kind].model_config["title"]),
        icon=":material/add:",
        key="add_signal",
        on_click=add,
        disabled=len(signals) >= MOST_SIGNALS,
    )
    fields.grid([one for one in settings_of(Strategy) if one.kind == "flag"], values, ())


def _open(signal: dict[str, Any] | None) -> None:
    st.session_state[OPEN_SIGNAL] = signal


def _remove(items: list[dict[str, Any]], item: dict[str, Any]) -> None:
    """By identity, because two items can be equal, and a second click must remove nothing."""
    items[:] = [one for one in items if one is not item]


def _label(values: dict[str, Any]) -> str:
    return plain(SIGNAL_KINDS[values["kind"]].model_construct(**values).label)


def _signal_row(values: dict[str, Any], place: Place, fields: Fields) -> None:
    label = _label(values)
    weight = next(one for one in settings_of(SIGNAL_KINDS[values["kind"]]) if one.name == "weight")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            f"**{label}**",
            icon=":material/tune:",
            type="tertiary",
            key=f"open_signal_{place[-1]}",
            on_click=_open,
            args=[values],
        )
        st.space("stretch")
        st.caption("Weight", width="content")
        fields.input(
            weight, values, place, label=f"Weight of {label}", label_visibility="collapsed", width=130
        )
    for wrong in fields.problems:
        if wrong[:2] == place:
            fields.refusal(wrong, "The weight " if wrong[2:] == ("weight",) else "One of its settings ")


def _open_signal(signals: list[dict[str, Any]], number: int, fields: Fields, query: Query) -> None:
    """One signal takes the whole form, so that its curve is in sight while its settings change."""
    values, place = signals[number], ("signals", number)
    kind = SIGNAL_KINDS[values["kind"]]
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button("All signals", icon=":material/arrow_back:", type="tertiary", on_click=_open, args=[None])
        st.button(
            "Remove", icon=":material/delete:", type="tertiary", on_click=_remove, args=[signals, values]
        )
    st.markdown(f"**{_label(values)}** &nbsp; :gray[:small[{plain(kind.__doc__)}]]")
    with st.container():
        if any(wrong[:2] == place for wrong in fields.problems):
            st.space(CURVE_HEIGHT)  # so that the box being corrected does not move
        else:
            curve_chart(kind.model_validate(values), query)
    fields.grid(settings_of(kind), values, place)
    fields.refusal(place)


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
            mark = f':color[:material/trip_origin:]{{foreground="{RINGS[number]}"}}'
            st.container(width=16, height=35, border=False, vertical_alignment="center").markdown(mark)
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
                on_click=_remove,
                args=[rings, ring],
            )
        for setting in (edge, take):
            fields.refusal((*place, setting.name))

    def add() -> None:
        further = max((ring["edge_miles"] for ring in rings), default=0) + 5 / edge.per_stored(
            fields.distance_unit
        )
        rings.append(Ring.model_construct(edge_miles=further).model_dump())

    fields.refusal(("onion", "rings"))
    st.button("Add a ring", icon=":material/add:", disabled=len(rings) >= MOST_RINGS, on_click=add)
    for setting in settings_of(Onion):
        fields.input(setting, onion, ("onion",))
        fields.refusal(("onion", setting.name))


def rules_form(draft: Draft, fields: Fields) -> None:
    rules = draft.values["rules"]
    for name, kind in RULE_KINDS.items():
        number = next((number for number, one in enumerate(rules) if one["kind"] == name), None)
        with st.container(border=True, gap="xsmall", key=f"rule_{name}"):
            st.toggle(
                f"**{kind.model_config['title']}**",
                **bound(f"has_rule_{name}", number is not None, partial(draft.switch_rule, name)),
            )
            st.caption(plain(kind.__doc__))
            if number is not None:
                fields.grid(settings_of(kind), rules[number], ("rules", number))
