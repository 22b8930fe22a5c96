"""Inputs for any settings model. They show a dict's values, write into it, and carry their own refusals."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from rankdesk.console.streamlit_internals import field_key
from rankdesk.console.widgets.bound import bound
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import Place
from rankdesk.merchandising.publishing.settings import Setting, settings_of
from strategies.base.markets import DistanceUnit
from strategies.index.homes import RPV_DAYS
from strategies.values import RPV_CAP, is_date, label_of

SCOPE = "strategy editor"  # ties its fields to the buttons that a half-typed one stops


@dataclass(frozen=True)
class Fields:
    """`value_names` are the values of a home that a setting can name, and `models` labels by key."""

    problems: dict[Place, str | None]
    distance_unit: DistanceUnit
    value_names: list[str]
    models: dict[str, str] = field(default_factory=dict)

    def grid(self, settings: Iterable[Setting], values: dict[str, Any], place: Place) -> None:
        """Numbers and choices two to a row, and anything else on a row of its own."""
        free: list[Any] = []
        for setting in settings:
            if setting.kind in ("flag", "model", "group"):
                free = [st.container()]
            free = free or list(st.columns(2, gap="xsmall"))
            with free.pop(0):
                self.input(setting, values)
                self.refusal(setting, place)
                if setting.model and values[setting.name]:
                    self.grid(settings_of(setting.model), values[setting.name], (*place, setting.name))

    def input(self, setting: Setting, values: dict[str, Any], **look: Any) -> None:
        value, unit = values[setting.name], setting.unit_name(values, self.distance_unit)
        key = field_key(SCOPE, f"{id(values)} {setting.name}")  # not by place, which a removal would shift
        title = f"{setting.title} ({unit})" if unit else setting.title
        look = {"label": title, "help": setting.description} | look

        def store(new: Any) -> None:
            values[setting.name] = new
            if setting.kind == "value" and new in RPV_DAYS and values.get("cap", 0) is None:
                values["cap"] = RPV_CAP

        if model := setting.model:
            st.toggle(
                **look, **bound(key, bool(value), lambda on: store(model().model_dump() if on else None))
            )
        elif setting.kind == "flag":
            st.checkbox(**look, **bound(key, value, store))
        elif setting.kind == "text":
            st.text_input(**look, **bound(key, value, store))
        elif setting.kind == "choice":
            st.selectbox(**look, **bound(key, value, store, setting.choices))
        elif setting.kind == "value":
            offered = (name for name in self.value_names if setting.offers_dates or not is_date(name))
            st.selectbox(
                **look, **bound(key, value, store, {name: label_of(name) for name in [*offered, value]})
            )
        elif setting.kind == "model":
            models = dict(reversed(self.models.items()))
            st.selectbox(
                index=None,
                placeholder="Choose a model" if models else "None yet: train one under Learning",
                **look,
                **bound(key, value if value in models else None, lambda new: store(new or ""), models),
            )
        else:
            # The box has no limits, default or whole type, since Streamlit would enforce those silently.
            times = setting.per_stored(self.distance_unit)
            shown = None if value is None else float(f"{setting.shown(value, self.distance_unit):.13g}")
            st.number_input(
                value=None,
                step=float(setting.step),
                format="%g",
                placeholder="None" if setting.is_optional else None,
                **look,
                **bound(key, shown, lambda new: store(None if new is None else new / times)),
            )

    def refusal(self, setting: Setting, place: Place, subject: str = "It") -> None:
        """Say why a setting of the model at `place` is not valid, if it is not."""
        if (*place, setting.name) not in self.problems:
            return
        is_number = setting.kind in ("number", "whole")
        rule = self.problems[*place, setting.name] or (
            f"should be {setting.allowed(self.distance_unit)}"
            if is_number
            else "should be chosen from the list"
        )
        show_problem(f"{subject} {rule}.")


def show_problem(sentence: str) -> None:
    st.markdown(f":red[:small[:material/error: {plain(sentence)}]]")
