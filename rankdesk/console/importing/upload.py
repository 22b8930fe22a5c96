"""The uploaded file, kept on disk with its latest preview for as long as the visit needs it."""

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

UPLOAD, ROUND = "import_upload", "import_round"
TABLE_TYPES = ["csv", "tsv", "txt", "gz", "zip", "xlsx", "xlsm", "xls", "ods", "ics", "geojson", "json"]
OUTLINE_TYPES = ["geojson", "json", "gz", "zip"]


class Upload:
    """Its folder is removed with it, when another file takes its place or the visit ends."""

    def __init__(self, file: UploadedFile) -> None:
        self.id = file.file_id
        self._folder = TemporaryDirectory(prefix="rankdesk-import-")
        name = re.sub(r"[\x00-\x1f/\\:]", "_", file.name)[-60:].lstrip(".") or "upload"
        self.path = Path(self._folder.name, "file", name)
        self.bad_rows = Path(self._folder.name, "skipped")
        self.path.parent.mkdir()
        with self.path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        # A click starts the page again in a new thread, which learns here what became of the import.
        self.storing = threading.Lock()
        self.stored: Report | None = None
        self.outdated_previews = 0
        self._results: dict[str, tuple[Hashable, Any]] = {}

    def key(self, name: str) -> str:
        """A widget's key, so that choices about one file do not carry over to the next."""
        return f"import_{name}_{self.id}"

    def once(self, name: str, choices: Hashable, work: Callable[[], T]) -> T | RankdeskError:
        """The result of some slow work, or its refusal, worked out again only when the choices differ."""
        if name not in self._results or self._results[name][0] != choices:
            try:
                self._results[name] = choices, work()
            except RankdeskError as error:
                self._results[name] = choices, error.with_traceback(None)
        return self._results[name][1]


def upload_box(name: str, *, is_table: bool) -> Upload | None:
    file = st.file_uploader(
        "File",
        type=TABLE_TYPES if is_table else OUTLINE_TYPES,
        max_upload_size=(limits.UPLOAD_BYTES if is_table else limits.OUTLINE_BYTES) // limits.MEGABYTE,
        key=f"import_file_{name}_{st.session_state.get(ROUND, 0)}",
        label_visibility="collapsed",
    )
    if file is None:
        st.session_state.pop(UPLOAD, None)
        return None
    if UPLOAD not in st.session_state or st.session_state[UPLOAD].id != file.file_id:
        st.session_state[UPLOAD] = Upload(file)
    return st.session_state[UPLOAD]


def clear_upload() -> None:
    st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1
