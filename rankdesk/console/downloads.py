"""Keeping a download on the server until the browser has fetched it."""

import time
from weakref import WeakKeyDictionary

from streamlit import runtime
from streamlit.runtime.media_file_manager import MediaFileMetadata
from streamlit.runtime.media_file_storage import MediaFileKind

GRACE_SECONDS = 60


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
        return not is_download or now - unused_since.setdefault(file, now) >= GRACE_SECONDS

    manager._get_inactive_file_ids = lambda: set(filter(is_expired, unused_ids()))  # type: ignore[method-assign]
