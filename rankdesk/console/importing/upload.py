"""Holds an uploaded file on disk, with its cached preview, for as long as the browser session needs it."""

import re
import shutil
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import streamlit as st
from streamlit.typing import UploadedFile

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.parsing import limits
from rankdesk.ingest.report import Report

T = TypeVar("T")

UPLOAD_KEY, GENERATION_KEY = "import_upload", "import_round"
TABLE_TYPES = ["csv", "tsv", "txt", "gz", "zip", "xlsx", "xlsm", "xls", "ods", "ics", "geojson", "json"]
OUTLINE_TYPES = ["geojson", "json", "gz", "zip"]


class Upload:
    """An uploaded file in a temporary folder, removed when another file replaces it or the session ends."""

    def __init__(self, file: UploadedFile) -> None:
        self.id = file.file_id
        self._folder = TemporaryDirectory(prefix="rankdesk-import-")
        name = re.sub(r"[\x00-\x1f/\\:]", "_", file.name)[-60:].lstrip(".") or "upload"
        self.path = Path(self._folder.name, "file", name)
        self.bad_rows = Path(self._folder.name, "skipped")
        self.path.parent.mkdir()
        with self.path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        # A click reruns the page in a new thread, which waits on this lock and then reads `stored`.
        self.storing = threading.Lock()
        self.stored: Report | None = None
        self.outdated_previews = 0
        self._results: dict[str, tuple[Hashable, Any]] = {}

    def key(self, name: str) -> str:
        """Return a key unique to this upload, so that choices about one file do not apply to the next."""
        return f"import_{name}_{self.id}"

    def cached(self, name: str, choices: Hashable, work: Callable[[], T]) -> T | RankdeskError:
        """Return the result of `work` or the error it raised, cached under `name` until `choices` changes."""
        if name not in self._results or self._results[name][0] != choices:
            try:
                self._results[name] = choices, work()
            except RankdeskError as error:
                self._results[name] = choices, error.with_traceback(None)
        return self._results[name][1]


def upload_box(name: str, *, is_table: bool) -> Upload | None:
    """Draw the file uploader for the named kind of import, and return the upload if there is one."""
    file = st.file_uploader(
        "File",
        type=TABLE_TYPES if is_table else OUTLINE_TYPES,
        max_upload_size=(limits.UPLOAD_BYTES if is_table else limits.OUTLINE_BYTES) // limits.MEGABYTE,
        key=f"import_file_{name}_{st.session_state.get(GENERATION_KEY, 0)}",
        label_visibility="collapsed",
    )
    if file is None:
        st.session_state.pop(UPLOAD_KEY, None)
        return None
    if UPLOAD_KEY not in st.session_state or st.session_state[UPLOAD_KEY].id != file.file_id:
        st.session_state[UPLOAD_KEY] = Upload(file)
    return st.session_state[UPLOAD_KEY]


def clear_upload() -> None:
    """Empty the file uploader, by giving it a new key."""
    st.session_state[GENERATION_KEY] = st.session_state.get(GENERATION_KEY, 0) + 1
