"""Widgets whose values live in the page's address, so that every view is a link.

Streamlit's own binding leaves defaults out of the address, and drops a value it cannot read without a word;
either would make a link show some other search.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import streamlit as st

from rankdesk.console.widgets.bound import Labels, bound


def update_link(changes: Mapping[str, Any]) -> None:
    """Change some of the address's parameters in one step. An empty value removes its parameter."""
    present = {name: st.query_params.get_all(name) for name in st.query_params}
    wanted = {name: _texts(value) for name, value in (present | dict(changes)).items()}
    wanted = {name: texts for name, texts in wanted.items() if texts}
    if wanted != present:
        st.query_params.from_dict(wanted)


def _texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [f"{one:.12g}" if isinstance(one, float) else str(one) for one in values if one not in (None, "")]


def linked(
    name: str,
    value: Any,
    *,
    labels: Labels | None = None,
    resets: Iterable[str] = (),
    to_link: Callable[[Any], Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """Arguments that make a widget show `value`, and write a new one to the parameter `name`.

    A change also removes the parameters in `resets`. `to_link` gives the parameters for a value.
    A choice takes its options as `labels`.
    """

    def write(new: Any) -> None:
        update_link(dict.fromkeys(resets) | dict(to_link(new) if to_link else {name: new}))

    return bound(f"linked_{name}", value, write, labels)


def switch(label: str, name: str, titles: Mapping[Any, str], chosen: str, **linking: Any) -> None:
    """A row of choices by their titles, for the parameter `name`. `linking` is as for `linked`."""
    st.segmented_control(
        label,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **linked(name, chosen, labels=titles, **linking),
    )


def view_switch(titles: Mapping[Any, str], view: str, **linking: Any) -> None:
    switch("View", "view", titles, view, **linking)


def choice_in_link(name: str, choices: Collection[str]) -> str:
    """The one that the parameter names, or else the first."""
    return asked if (asked := st.query_params.get(name, "")) in choices else next(iter(choices))


def number_in_link(name: str, default: int, highest: int) -> int:
    """A whole number from 1 to `highest`."""
    text = st.query_params.get(name, "")
    return max(1, min(int(text) if text.isdecimal() and len(text) < 12 else default, highest))
