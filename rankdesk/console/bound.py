"""Widgets that show a value which is kept elsewhere."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.state import get_session_state


def bound(key: str, shown: Any, store: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that make a widget show `shown`, and hand a new value to `store`."""
    pages = st.session_state.setdefault("pages_of_widgets", {})
    # On another page the same key is a new widget.
    is_drawn = pages.get(key) == st.context.url and _is_in_browser(key)
    if not is_drawn or st.session_state[key] != shown:
        st.session_state[key], pages[key] = shown, st.context.url
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def _is_in_browser(key: str) -> bool:
    """Whether the browser reported this widget when it asked for this run.

    Streamlit sends a value once. A widget whose script is still loading would miss it, start on its default
    and report that as the person's choice. Sending it on every run would overwrite what they are entering.
    """
    return any(one.id.endswith(f"-{key}") for one in get_session_state().get_widget_states())
