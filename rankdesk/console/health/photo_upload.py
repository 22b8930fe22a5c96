"""The dialog that imports a folder of photos from the browser, to find duplicate listings."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.typing import UploadedFile

from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.widgets.forms import Form, dialog
from rankdesk.console.widgets.text import plain
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.options import Options
from strategies.base.markets import Market

SKIP_LABEL = "Skip photos that cannot be used"


@dialog("Add photos", width="medium")
def photos_dialog(form: Form, market: Market) -> None:
    from rankdesk.ingest.kinds.photos.folder import PHOTO_SUFFIXES

    st.markdown(
        f"Choose a folder that has a folder for each home of **{plain(market.name)}**, named by its id, or "
        "files such as `17.jpg` and `17_2.jpg`. They replace those homes' photos. Only their hashes are kept."
    )
    key = f"photos {form.scope}"

    def save() -> str:
        return _import_photos(st.session_state[key], market, form[SKIP_LABEL])

    with form.batched():
        st.file_uploader("Folder", sorted(PHOTO_SUFFIXES), accept_multiple_files="directory", key=key)
        form.field(st.checkbox, SKIP_LABEL, False)
        form.submit("Import and match", save, waiting="Importing")


def _import_photos(files: Sequence[UploadedFile], market: Market, skip: bool) -> str:
    """Import the uploaded photos behind a progress bar, and return the confirmation."""
    from rankdesk.ingest.kinds.photos.folder import BadPhotosError, import_photo_folder

    bar = st.empty()

    def progress(step: str, share: float) -> None:
        bar.progress(share, step)

    with TemporaryDirectory() as scratch:
        folder, options = _write_files(files, Path(scratch)), Options(skip_bad_rows=skip, progress=progress)
        try:
            report = import_photo_folder(current_desk(), current_actor(), folder, market.name, options)
        except RankdeskError as error:
            bar.empty()
            if not isinstance(error, BadPhotosError):
                raise
            hint = [f"Tick “{SKIP_LABEL}” to import the others."] if error.has_good_photos else []
            raise RankdeskError(" ".join([*error.lines, *hint])) from None
    return " ".join([f"{report.summary}.", *report.notes, *report.warnings])


def _write_files(files: Sequence[UploadedFile], scratch: Path) -> Path:
    """Write the uploaded files under `scratch` and return their folder.

    The browser names each file by its path, which begins with the chosen folder. A path that leads out of
    `scratch` is refused.
    """
    paths = [PurePosixPath(file.name) for file in files]
    if len({path.parts[:1] for path in paths}) != 1:
        raise RankdeskError("Choose one folder that holds all the photos.")
    for file, path in zip(files, paths, strict=True):
        try:
            target = (scratch / path).resolve()
            target.relative_to(scratch.resolve())
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.getvalue())
        except (OSError, ValueError):
            raise RankdeskError(f"The file “{file.name}” cannot be taken in under that name.") from None
    return scratch / paths[0].parts[0]
