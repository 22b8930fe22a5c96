"""Patches to Streamlit's server, and access to the secrets and cookies of `st.login`."""

import time
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

import streamlit as st
from streamlit import runtime
from streamlit.runtime.media_file_manager import MediaFileMetadata
from streamlit.runtime.media_file_storage import MediaFileKind

DOWNLOAD_GRACE_SECONDS = 60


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


def use_oauth_client(client: type) -> None:
    """Make `st.login` use this Authlib client. It has no hook, but subclasses the name patched here."""
    from authlib.integrations import starlette_client  # only a server with single sign-on loads Authlib

    starlette_client.StarletteOAuth2App = client  # type: ignore[assignment, misc]


def login_secrets() -> Mapping[str, Any]:
    """Return the `[auth]` secrets of `st.login`: empty, not an error, if there are no secrets at all."""
    return st.secrets.get("auth", {}) if st.secrets.load_if_toml_exists() else {}


def is_login_cookie(name: str) -> bool:
    """Return whether a cookie is one of those in which `st.login` stores a person's claims."""
    return name.startswith("_streamlit_user") and name.isidentifier()
