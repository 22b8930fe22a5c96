"""Everything that the console needs of Streamlit beyond its documented Python interface.

This file serves a page's script: widget ids, control exceptions, and the script and stylesheets beside it,
which reach into Streamlit's DOM. `frames` reads the socket, `routes` lists Streamlit's addresses, and
`server` patches its server. `tests/console/test_streamlit_internals.py` fails if another file names one.

Any release may change these, so `pyproject.toml` caps Streamlit at one minor version. To raise the cap:

1. Change it, pin `constraints.txt` again, and install.
2. Run `pytest -m "" tests/console tests/pages`. A test names each socket message and route that is new.
   They are refused until `frames` or `routes` allows them, which is right unless a page needs them.
3. Look at every page, wide and at a phone's width, since few tests notice a selector that no longer matches.
"""

import zlib
from functools import cache
from pathlib import Path
from typing import TypeAlias

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import RerunException, StopException, get_script_run_ctx
from streamlit.runtime.state import get_session_state

Container: TypeAlias = DeltaGenerator  # what `st.container` and `st.columns` return
# What any Streamlit call may raise to end the run, because the person has clicked again or left.
RUN_INTERRUPTIONS = (RerunException, StopException)


def install_styles(name: str) -> None:
    """Add one of this folder's stylesheets, such as "page.css". Only they may select Streamlit's elements."""
    st.html(Path(__file__).with_name(name))


def install_page_script() -> None:
    """Add `page.js`, without which `field_key` and `save_key` stop no save."""
    st.html(_page_script(), unsafe_allow_javascript=True)


@cache
def _page_script() -> str:
    script = Path(__file__).with_name("page.js").read_text("utf-8")
    return f'<span id="page-script" hidden></span><script>{script}</script>'


def field_key(scope: str, name: str) -> str:
    """Return the key for a widget that blocks the save buttons of `scope` while invalid or half typed."""
    return f"field-{digest(scope)}-{digest(name)}"


def save_key(scope: str, name: str) -> str:
    """Return the key for a button that does nothing while a field of `scope` is invalid or half typed."""
    return f"save-{digest(scope)}-{digest(name)}"


def repeatable_key(name: str) -> str:
    """Return the key for a button that takes every click of a quick series, as one that turns a page does."""
    return f"repeatable-{digest(name)}"


def digest(value: object) -> str:
    """Return a short hash (CRC-32) of a value, which is safe in a CSS class whatever the value holds."""
    return f"{zlib.crc32(repr(value).encode(errors='replace')):08x}"


def is_in_browser(key: str) -> bool:
    """Return whether the browser reported this widget when it asked for this run.

    Streamlit sends a value once. A widget whose script is still loading would miss it, start on its default
    and report that as the person's choice. Sending it on every run would overwrite what they are entering.
    """
    return any(state.id.endswith(f"-{key}") for state in get_session_state().get_widget_states())


def has_open_dialog() -> bool:
    """Return whether this run has opened a dialog so far, which a rerun of the whole page would close."""
    context = get_script_run_ctx()
    return bool(context and context.has_dialog_opened)


def fresh_dialog_title(title: str) -> str:
    """Return a title that looks the same, but makes the browser treat the dialog as a new one.

    The browser knows a dialog by a hash of its title and style. When the same one opens again, it shows what
    was in it last time, dropped entries too, until the whole page has run. Markdown drops the added spaces.
    """
    openings = st.session_state["dialog_openings"] = st.session_state.get("dialog_openings", 0) + 1
    return title + " " * (openings % 8)  # more than two variants, since an interrupted run may send nothing


def style_popover(key: str, *, suffix: str, min_height: str) -> None:
    """Draw `suffix` after the label of the popover with this key, and set its panel's CSS min-height."""
    after = f"content: '{suffix}'" if suffix else ""
    panel = f'body:has(.st-key-{key} [aria-expanded="true"]) [data-testid="stPopoverBody"]'
    st.html(
        f"<style>.st-key-{key} button p::after {{ {after} }} {panel} {{ min-height: {min_height} }}</style>"
    )
