"""What widgets and forms need of Streamlit beyond its public interface: widget ids, and the page's DOM.

`streamlit_internals.js` is the half that runs in the browser. It finds a form's fields and its save buttons
by their keys, which Streamlit turns into CSS classes.
"""

import zlib
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.runtime.state import get_session_state


def install_page_script() -> None:
    st.html(_page_script(), unsafe_allow_javascript=True)


@cache
def _page_script() -> str:
    script = Path(__file__).with_suffix(".js").read_text("utf-8")
    return f'<span id="page-script" hidden></span><script>{script}</script>'


def field_key(scope: str, name: str) -> str:
    """The key of a widget that stops the save buttons of `scope` while it is invalid or half typed."""
    return f"field-{digest(scope)}-{digest(name)}"


def save_key(scope: str, name: str) -> str:
    """The key of a button that does nothing while a field of `scope` is invalid or half typed."""
    return f"save-{digest(scope)}-{digest(name)}"


def digest(value: object) -> str:
    """A short stand-in for a value, which survives in a CSS class whatever characters the value holds."""
    return f"{zlib.crc32(repr(value).encode(errors='replace')):08x}"


def is_in_browser(key: str) -> bool:
    """Whether the browser reported this widget when it asked for this run.

    Streamlit sends a value once. A widget whose script is still loading would miss it, start on its default
    and report that as the person's choice. Sending it on every run would overwrite what they are entering.
    """
    return any(state.id.endswith(f"-{key}") for state in get_session_state().get_widget_states())
