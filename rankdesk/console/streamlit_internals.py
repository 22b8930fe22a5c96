"""What the console needs of Streamlit beyond its public interface: widget ids, stored files and the DOM.

`streamlit_internals.js` is the half that runs in the browser. It finds a form's fields and its save buttons
by their keys, which Streamlit turns into CSS classes.
"""

import time
import zlib
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import streamlit as st
from streamlit import runtime
from streamlit.runtime.media_file_manager import MediaFileMetadata
from streamlit.runtime.media_file_storage import MediaFileKind
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import get_session_state

DOWNLOAD_GRACE_SECONDS = 60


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


def has_open_dialog() -> bool:
    """Whether this run has opened a dialog so far, which another run of the whole page would close."""
    context = get_script_run_ctx()
    return bool(context and context.has_dialog_opened)


def protect_downloads() -> None:
    """Give every download a minute's grace before Streamlit may delete it. Call it once the runtime exists.

    A file that is made when its button is pressed belongs to no page. Streamlit deletes such a file after
    two runs of anybody's script, and a progress bar in another tab is a run every second.
    """
    manager = runtime.get_instance().media_file_mgr
    unused_ids = manager._get_inactive_file_ids
    unused_since: WeakKeyDictionary[MediaFileMetadata, float] = WeakKeyDictionary()

    def is_expired(file_id: str) -> bool:
        file, now = manager._file_metadata[file_id], time.monotonic()
        is_download = file.kind is MediaFileKind.DOWNLOADABLE
        return not is_download or now - unused_since.setdefault(file, now) >= DOWNLOAD_GRACE_SECONDS

    manager._get_inactive_file_ids = lambda: set(filter(is_expired, unused_ids()))  # type: ignore[method-assign]
