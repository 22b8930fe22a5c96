"""The form of a draft: its order, by signals or a plain sort, its rings and its page rules."""

from functools import partial
from typing import Any

import streamlit as st

from rankdesk.console.strategies.charts import CURVE_HEIGHT, curve_chart
from rankdesk.console.strategies.fields import Fields, show_problem
from rankdesk.console.widgets.bound import Labels, bound
from rankdesk.console.widgets.colours import RINGS
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import Place
from rankdesk.merchandising.publishing.drafts import Draft
from rankdesk.merchandising.publishing.settings import settings_of
from rankdesk.search.searches import Query
from strategies.rings import MOST_RINGS, Onion, Ring
from strategies.rules import RULE_KINDS
from strategies.signals import SIGNAL_KINDS
from strategies.sorts import SORTS
from strategies.strategy import MOST_SIGNALS, Strategy

OPEN_SIGNAL = "open_signal"


def _entry(values: dict[str, Any], name: str, labels: Labels | None = None) -> dict[str, Any]:
    return bound(f"setting_{name}", values[name], lambda new: values.update({name: new}), labels)


def order_form(draft: Draft, fields: Fields, query: Query) -> None:
    values, opened = draft.values, st.session_state.get(OPEN_SIGNAL)
    signals = values["signals"]
    for number, own in enumerate(signals):
        if own is opened:
            _open_signal(signals, number, fields, query)
            return
    st.radio(
        "Order by",
        horizontal=True,
        label_visibility="collapsed",
        **_entry(values, "is_sorted", {False: "Points from signals", True: "A plain sort"}),
    )
    if values["is_sorted"]:
        st.radio("Sort", **_entry(values, "sort", {name: sort.description for name, sort in SORTS.items()}))
        st.caption("Priorities have no effect on a plain sort.")
        return
    for number, own in enumerate(signals):
        with st.container(border=True, gap="xsmall", key=f"signal_{number}"):
            _signal_row(own, ("signals", number), fields)
    if not signals:
        st.error("Add at least one signal, or choose a plain sort.", icon=":material/error:")

    kinds, drawn = {str(kind.model_config["title"]): kind for kind in SIGNAL_KINDS.values()}, len(signals)

    def add() -> None:
        if len(signals) == drawn:  # a second click on the same drawing adds nothing
            signals.append(kinds[st.session_state["add_signal"]]().model_dump(mode="json"))
        _open(signals[-1])

    st.menu_button(
        "Add a signal",
        list(kinds),
        icon=":material/add:",
        key="add_signal",
        on_click=add,
        disabled=len(signals) >= MOST_SIGNALS,
    )
    fields.grid([one for one in settings_of(Strategy) if one.kind == "flag"], values, ())


def _open(signal: dict[str, Any] | None) -> None:
    st.session_state[OPEN_SIGNAL] = signal


def _remove(items: list[dict[str, Any]], item: dict[str, Any], fewest: int = 0) -> None:
    """By identity, because two items can be equal, and a second click must remove nothing."""
    if len(items) > fewest:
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
            key=f"open_signal_{id(values)}",
            on_click=_open,
            args=[values],
        )
        st.space("stretch")
        st.caption("Weight", width="content")
        fields.input(weight, values, label=f"Weight of {label}", label_visibility="collapsed", width=130)
    fields.refusal(weight, place, "The weight")
    if any(wrong[:2] == place and wrong[2:] != ("weight",) for wrong in fields.problems):
        show_problem("One of its settings is not valid. Open the signal to correct it.")


def _open_signal(signals: list[dict[str, Any]], number: int, fields: Fields, query: Query) -> None:
    """One signal takes the whole form, so that its curve is in sight while its settings change."""
    values, place = signals[number], ("signals", number)
    kind = SIGNAL_KINDS[values["kind"]]
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button("All signals", icon=":material/arrow_back:", type="tertiary", on_click=_open, args=[None])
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
        if any(wrong[:2] == place for wrong in fields.problems):
            st.space(CURVE_HEIGHT)  # so that the box being corrected does not move
        else:
            curve_chart(kind.model_validate(values), query)
    fields.grid(settings_of(kind), values, place)


def rings_form(draft: Draft, fields: Fields) -> None:
    st.toggle("Arrange in rings around the centre", **_entry(draft.values, "has_rings"))
    st.caption("Each ring in turn gives its best homes, so that one crowded spot cannot fill the page.")
    if not draft.values["has_rings"]:
        return
    onion = draft.values["onion"]
    rings = onion["rings"]
    (edge, take), drawn = settings_of(Ring), len(rings)
    for number, ring in enumerate(rings):
        place = ("onion", "rings", number)
        with st.container(
            horizontal=True, vertical_alignment="bottom", gap="xsmall", wrap=False, key=f"ring_{number}"
        ):
            mark = f':color[:material/trip_origin:]{{foreground="{RINGS[number]}"}}'
            st.container(width=16, height=35, border=False, vertical_alignment="center").markdown(mark)
            look = {"label_visibility": "collapsed" if number else "visible"}
            fields.input(edge, ring, **look)
            fields.input(take, ring, **look)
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
            fields.refusal(setting, place, f"“{setting.title}”")

    def add() -> None:
        outermost = max(ring["edge_miles"] or 0 for ring in rings)
        further = outermost + 5 / edge.per_stored(fields.distance_unit)
        if len(rings) == drawn:  # a second click on the same drawing adds nothing
            rings.append(Ring.model_construct(edge_miles=further).model_dump())

    st.button("Add a ring", icon=":material/add:", disabled=len(rings) >= MOST_RINGS, on_click=add)
    for setting in settings_of(Onion):
        fields.input(setting, onion)
        fields.refusal(setting, ("onion",))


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
