"""The strategy editor's three tabs: order (signals or a plain sort), distance rings and page rules."""

from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.strategies.charts import CURVE_HEIGHT, curve_chart
from rankdesk.console.strategies.fields import SettingInputs, show_problem
from rankdesk.console.widgets.bound import Labels, bound
from rankdesk.console.widgets.colours import RINGS
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import FieldPath
from rankdesk.merchandising.publishing.drafts import Draft
from rankdesk.merchandising.publishing.settings import settings_of
from rankdesk.search.searches import Query
from strategies.rings import MAX_RINGS, Onion, Ring
from strategies.rules import RULE_KINDS
from strategies.signals import SIGNAL_KINDS
from strategies.sorts import SORTS
from strategies.strategy import MAX_SIGNALS, Strategy

OPEN_SIGNAL_KEY = "open_signal"


def _bound_entry(values: dict[str, Any], name: str, labels: Labels | None = None) -> dict[str, Any]:
    return bound(f"setting_{name}", values[name], lambda new: values.update({name: new}), labels)


def order_form(draft: Draft, inputs: SettingInputs, query: Query) -> None:
    """Draw the list of signals or the choice of sort, or else the settings of the signal that is open."""
    values, opened = draft.values, st.session_state.get(OPEN_SIGNAL_KEY)
    signals = values["signals"]
    for index, signal in enumerate(signals):
        if signal is opened:
            _signal_form(signals, index, inputs, query)
            return
    st.radio(
        "Order by",
        horizontal=True,
        label_visibility="collapsed",
        **_bound_entry(values, "is_sorted", {False: "Points from signals", True: "A plain sort"}),
    )
    if values["is_sorted"]:
        st.radio(
            "Sort", **_bound_entry(values, "sort", {name: sort.description for name, sort in SORTS.items()})
        )
        st.caption("Priorities have no effect on a plain sort.")
        return
    for index, signal in enumerate(signals):
        with st.container(border=True, gap="xsmall", key=f"signal_{index}"):
            _signal_row(signal, ("signals", index), inputs)
    if not signals:
        st.error("Add at least one signal, or choose a plain sort.", icon=":material/error:")

    kinds, drawn = {str(kind.model_config["title"]): kind for kind in SIGNAL_KINDS.values()}, len(signals)

    def add() -> None:
        if len(signals) == drawn:  # a double click adds only one
            signals.append(kinds[st.session_state["add_signal"]]().model_dump(mode="json"))
        _open_signal(signals[-1])

    st.menu_button(
        "Add a signal",
        list(kinds),
        icon=":material/add:",
        key="add_signal",
        on_click=add,
        disabled=len(signals) >= MAX_SIGNALS,
    )
    inputs.grid([setting for setting in settings_of(Strategy) if setting.kind == "flag"], values, ())


def _open_signal(signal: dict[str, Any] | None) -> None:
    st.session_state[OPEN_SIGNAL_KEY] = signal


def _remove(items: list[dict[str, Any]], item: dict[str, Any], fewest: int = 0) -> None:
    """Remove `item` by identity, because two items can be equal and a second click must remove nothing."""
    if len(items) > fewest:
        items[:] = [other for other in items if other is not item]


def _label(values: dict[str, Any]) -> str:
    return plain(SIGNAL_KINDS[values["kind"]].model_construct(**values).label)


def _signal_row(values: dict[str, Any], path: FieldPath, inputs: SettingInputs) -> None:
    label = _label(values)
    weight = next(
        setting for setting in settings_of(SIGNAL_KINDS[values["kind"]]) if setting.name == "weight"
    )
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.button(
            f"**{label}**",
            icon=":material/tune:",
            type="tertiary",
            key=f"open_signal_{id(values)}",
            on_click=_open_signal,
            args=[values],
        )
        st.space("stretch")
        st.caption("Weight", width="content")
        inputs.input(weight, values, label=f"Weight of {label}", label_visibility="collapsed", width=130)
    inputs.show_error(weight, path, "The weight")
    if any(invalid[:2] == path and invalid[2:] != ("weight",) for invalid in inputs.problems):
        show_problem("One of its settings is not valid. Open the signal to correct it.")


def _signal_form(signals: list[dict[str, Any]], index: int, inputs: SettingInputs, query: Query) -> None:
    """Draw one signal's settings in place of the whole form, so that its curve stays in sight."""
    values, path = signals[index], ("signals", index)
    kind = SIGNAL_KINDS[values["kind"]]
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button(
            "All signals", icon=":material/arrow_back:", type="tertiary", on_click=_open_signal, args=[None]
        )
        st.button(
            "Remove",
            icon=":material/delete:",
            type="tertiary",
            key=f"drop_signal_{id(values)}",
            on_click=_remove,
            args=[signals, values],
        )
    st.markdown(f"**{_label(values)}** &nbsp; :gray[:small[{plain(kind.__doc__)}]]")
    with st.container():
        if any(invalid[:2] == path for invalid in inputs.problems):
            st.space(CURVE_HEIGHT)  # so that the box being corrected does not move
        else:
            curve_chart(kind.model_validate(values), query)
    inputs.grid(settings_of(kind), values, path)


def rings_form(draft: Draft, inputs: SettingInputs) -> None:
    st.toggle("Arrange in rings around the centre", **_bound_entry(draft.values, "has_rings"))
    st.caption("Each ring in turn gives its best homes, so that one crowded spot cannot fill the page.")
    if not draft.values["has_rings"]:
        return
    onion = draft.values["onion"]
    rings = onion["rings"]
    (edge, take), drawn = settings_of(Ring), len(rings)
    for index, ring in enumerate(rings):
        path = ("onion", "rings", index)
        with st.container(
            horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False, key=f"ring_{index}"
        ):
            mark = f':color[:material/trip_origin:]{{foreground="{RINGS[index]}"}}'
            st.container(width=16, height=35, border=False, vertical_alignment="center").markdown(mark)
            style = {"label_visibility": "collapsed" if index else "visible"}
            inputs.input(edge, ring, **style)
            inputs.input(take, ring, **style)
            st.button(
                "",
                icon=":material/delete:",
                type="tertiary",
                help="Remove this ring",
                key=f"drop_ring_{id(ring)}",
                disabled=len(rings) == 1,
                on_click=_remove,
                args=[rings, ring, 1],
            )
        for setting in (edge, take):
            inputs.show_error(setting, path, f"“{setting.title}”")

    def add() -> None:
        outermost = max(ring["edge_miles"] or 0 for ring in rings)
        further = outermost + 5 / edge.display_factor(inputs.distance_unit)
        if len(rings) == drawn:  # a double click adds only one
            rings.append(Ring.model_construct(edge_miles=further).model_dump())

    st.button("Add a ring", icon=":material/add:", disabled=len(rings) >= MAX_RINGS, on_click=add)
    for setting in settings_of(Onion):
        inputs.input(setting, onion)
        inputs.show_error(setting, ("onion",))


def rules_form(draft: Draft, inputs: SettingInputs) -> None:
    rules = draft.values["rules"]
    for name, kind in RULE_KINDS.items():
        index = next((index for index, rule in enumerate(rules) if rule["kind"] == name), None)
        with st.container(border=True, gap="xsmall", key=f"rule_{name}"):
            st.toggle(
                f"**{kind.model_config['title']}**",
                **bound(f"has_rule_{name}", index is not None, partial(draft.switch_rule, name)),
            )
            st.caption(plain(kind.__doc__))
            if index is not None:
                inputs.grid(settings_of(kind), rules[index], ("rules", index))
