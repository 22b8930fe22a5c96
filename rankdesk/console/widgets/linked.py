"""Widgets whose values live in the URL's query parameters, so that every view is a link.

Streamlit's own binding leaves defaults out of the address, and drops a value it cannot read without a word;
either would make a link show some other search.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import streamlit as st

from rankdesk.console.widgets.bound import Labels, bound


def update_link(changes: Mapping[str, Any]) -> None:
    """Change some of the URL's query parameters in one step. An empty value removes its parameter."""
    current = {name: st.query_params.get_all(name) for name in st.query_params}
    updated = {name: _parameter_texts(value) for name, value in (current | dict(changes)).items()}
    updated = {name: texts for name, texts in updated.items() if texts}
    if updated != current:
        st.query_params.from_dict(updated)


def _parameter_texts(value: Any) -> list[str]:
    values = value if isinstance(value, list | tuple) else [value]
    return [
        f"{item:.12g}" if isinstance(item, float) else str(item) for item in values if item not in (None, "")
    ]


def linked(
    name: str,
    value: Any,
    *,
    labels: Labels | None = None,
    resets: Iterable[str] = (),
    to_link: Callable[[Any], Mapping[str, Any]] | None = None,
) -> dict[str, Any]:
    """Return the keyword arguments that make a widget show `value`, and write changes to parameter `name`.

    A change also removes the parameters in `resets`. `to_link` gives the parameters for a value.
    A choice takes its options as `labels`.
    """

    def write(new: Any) -> None:
        update_link(dict.fromkeys(resets) | dict(to_link(new) if to_link else {name: new}))

    return bound(f"linked_{name}", value, write, labels)


def linked_switch(label: str, name: str, titles: Mapping[Any, str], chosen: str, **link_options: Any) -> None:
    """Draw a segmented control that is tied to the parameter `name`. `link_options` go to `linked`."""
    st.segmented_control(
        label,
        required=True,
        wrap=True,
        label_visibility="collapsed",
        **linked(name, chosen, labels=titles, **link_options),
    )


def view_switch(titles: Mapping[Any, str], view: str, **link_options: Any) -> None:
    """Draw the control that switches between a page's views, tied to the parameter "view"."""
    linked_switch("View", "view", titles, view, **link_options)


def choice_in_link(name: str, choices: Collection[str]) -> str:
    """Return the choice that the parameter `name` holds, or the first if it is missing or unknown."""
    return value if (value := st.query_params.get(name, "")) in choices else next(iter(choices))


def number_in_link(name: str, default: int, highest: int) -> int:
    """Return the parameter `name` as a whole number, or else `default`, clamped to 1..`highest`."""
    text = st.query_params.get(name, "")
    return max(1, min(int(text) if text.isdecimal() and len(text) < 12 else default, highest))
