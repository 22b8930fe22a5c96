"""Generates the editor's inputs from any pydantic settings model.

Each input shows a value from a dict, writes changes back into it, and has its validation error beneath it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from rankdesk.console.streamlit_internals import field_key
from rankdesk.console.widgets.bound import bound
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import FieldPath
from rankdesk.merchandising.publishing.settings import Setting, settings_of
from strategies.base.markets import DistanceUnit
from strategies.index.homes import RPV_DAYS
from strategies.values import RPV_CAP, is_date, label_of

EDITOR_SCOPE = "strategy editor"  # shared by its fields and buttons, so that a half-typed field blocks a save


@dataclass(frozen=True)
class SettingInputs:
    """Draws the inputs for a draft's settings.

    `problems` are validation errors by field path, `value_names` are the home values that a setting can name,
    and `models` are learned models' labels by key.
    """

    problems: dict[FieldPath, str | None]
    distance_unit: DistanceUnit
    value_names: list[str]
    models: dict[str, str] = field(default_factory=dict)

    def grid(self, settings: Iterable[Setting], values: dict[str, Any], path: FieldPath) -> None:
        """Draw the settings of the model at `path`: numbers and choices two to a row, others on their own."""
        free_cells: list[Any] = []
        for setting in settings:
            if setting.kind in ("flag", "model", "group"):
                free_cells = [st.container()]
            free_cells = free_cells or list(st.columns(2, gap="xsmall"))
            with free_cells.pop(0):
                self.input(setting, values)
                self.show_error(setting, path)
                if setting.model and values[setting.name]:
                    self.grid(settings_of(setting.model), values[setting.name], (*path, setting.name))

    def input(self, setting: Setting, values: dict[str, Any], **style: Any) -> None:
        """Draw the widget that suits a setting's kind. Numbers are shown in the user's units."""
        value, unit = values[setting.name], setting.unit_name(values, self.distance_unit)
        key = field_key(
            EDITOR_SCOPE, f"{id(values)} {setting.name}"
        )  # not by path, which a removal would shift
        title = f"{setting.title} ({unit})" if unit else setting.title
        style = {"label": title, "help": setting.description} | style

        def store(new: Any) -> None:
            values[setting.name] = new
            if setting.kind == "value" and new in RPV_DAYS and values.get("cap", 0) is None:
                values["cap"] = RPV_CAP

        if model := setting.model:
            st.toggle(
                **style, **bound(key, bool(value), lambda on: store(model().model_dump() if on else None))
            )
        elif setting.kind == "flag":
            st.checkbox(**style, **bound(key, value, store))
        elif setting.kind == "text":
            st.text_input(**style, **bound(key, value, store))
        elif setting.kind == "choice":
            st.selectbox(**style, **bound(key, value, store, setting.choices))
        elif setting.kind == "value":
            offered = (name for name in self.value_names if setting.offers_dates or not is_date(name))
            st.selectbox(
                **style, **bound(key, value, store, {name: label_of(name) for name in [*offered, value]})
            )
        elif setting.kind == "model":
            models = dict(reversed(self.models.items()))
            st.selectbox(
                index=None,
                placeholder="Choose a model" if models else "None yet: train one under Learning",
                **style,
                **bound(key, value if value in models else None, lambda new: store(new or ""), models),
            )
        else:
            # No limits, default or integer type are passed, since Streamlit would enforce them silently.
            unit_factor = setting.display_factor(self.distance_unit)
            shown = None if value is None else float(f"{setting.to_display(value, self.distance_unit):.13g}")
            st.number_input(
                value=None,
                step=float(setting.step),
                format="%g",
                placeholder="None" if setting.is_optional else None,
                **style,
                **bound(key, shown, lambda new: store(None if new is None else new / unit_factor)),
            )

    def show_error(self, setting: Setting, path: FieldPath, subject: str = "It") -> None:
        """Show why a setting of the model at `path` is not valid, if it is not."""
        if (*path, setting.name) not in self.problems:
            return
        is_number = setting.kind in ("number", "whole")
        rule = self.problems[*path, setting.name] or (
            f"should be {setting.describe_range(self.distance_unit)}"
            if is_number
            else "should be chosen from the list"
        )
        show_problem(f"{subject} {rule}.")


def show_problem(sentence: str) -> None:
    st.markdown(f":red[:small[:material/error: {plain(sentence)}]]")
