"""Inputs for any settings model. They show a dict's values, write into it, and carry their own refusals."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from rankdesk.console.bound import bound
from rankdesk.console.text import plain
from rankdesk.publishing.drafts import Place
from rankdesk.publishing.settings import Setting, settings_of
from strategies.homes import RPV_DAYS
from strategies.markets import DistanceUnit
from strategies.values import RPV_CAP, is_date, label_of


@dataclass(frozen=True)
class Fields:
    """`value_names` are the values of a home that a setting can name, and `models` labels by key."""

    problems: dict[Place, str]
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
                self.input(setting, values, place)
                self.refusal((*place, setting.name))
                if setting.model and values[setting.name]:
                    self.grid(settings_of(setting.model), values[setting.name], (*place, setting.name))

    def input(self, setting: Setting, values: dict[str, Any], place: Place, **look: Any) -> None:
        value, unit = values[setting.name], setting.unit_name(values, self.distance_unit)
        key = "_".join(map(str, ("setting", *place, values.get("kind", ""), setting.name)))
        title = f"{setting.title} ({unit})" if unit else setting.title
        look = {"label": title, "help": setting.description} | look
        blank: Any = None if setting.is_optional else "min"  # only a box with no default can be emptied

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
            st.selectbox(
                options=list(setting.choices),
                format_func=setting.choices.__getitem__,
                **look,
                **bound(key, value, store),
            )
        elif setting.kind == "value":
            offered = (name for name in self.value_names if setting.offers_dates or not is_date(name))
            names = list(dict.fromkeys([*offered, value]))
            st.selectbox(options=names, format_func=label_of, **look, **bound(key, value, store))
        elif setting.kind == "model":
            st.selectbox(
                options=list(reversed(self.models)),
                index=None,
                format_func=self.models.__getitem__,
                placeholder="Choose a model" if self.models else "None yet: train one under Learning",
                **look,
                **bound(key, value if value in self.models else None, lambda new: store(new or "")),
            )
        elif setting.kind == "whole":
            st.number_input(value=blank, step=1, **look, **bound(key, value, store))
        else:
            times = setting.per_stored(self.distance_unit)
            shown = None if value is None else float(f"{setting.shown(value, self.distance_unit):.13g}")
            st.number_input(
                value=blank,
                step=float(setting.step),
                format="%g",
                placeholder="None" if setting.is_optional else None,
                **look,
                **bound(key, shown, lambda new: store(None if new is None else new / times)),
            )

    def refusal(self, place: Place, subject: str = "It ") -> None:
        if rule := self.problems.get(place):
            st.markdown(f":red[:small[:material/error: {plain(subject + rule)}.]]")
