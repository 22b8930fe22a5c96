"""Importing a folder of photos from the browser."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.typing import UploadedFile

from rankdesk.console.feedback import confirm, showing_errors
from rankdesk.console.session import current_actor, current_desk
from rankdesk.console.text import plain
from rankdesk.errors import RankdeskError
from rankdesk.imports.options import Options
from strategies.markets import Market


@st.dialog("Add photos", width="medium")
def photos_dialog(market: Market) -> None:
    from rankdesk.imports.photo_folder import ENDINGS, BadPhotosError, import_photo_folder

    st.markdown(
        "Choose a folder that has a folder for each home, named by its id, or files such as `17.jpg` and "
        "`17_2.jpg`. They replace those homes' photos. Only a hash of each is kept."
    )
    with st.form("photos", border=False):
        files = st.file_uploader("Folder", sorted(ENDINGS), accept_multiple_files="directory")
        skip = st.checkbox("Skip photos that cannot be used")
        is_sent = st.form_submit_button("Import and match", type="primary")
    st.caption("For thousands of photos, `rankdesk import photos FOLDER` is quicker.")
    if not is_sent:
        return
    bar = st.empty()

    def progress(doing: str, share: float) -> None:
        bar.progress(share, doing)

    with showing_errors(), TemporaryDirectory() as scratch:
        folder, options = _saved(files, Path(scratch)), Options(skip_bad_rows=skip, progress=progress)
        try:
            report = import_photo_folder(current_desk(), current_actor(), folder, market.name, options)
        except BadPhotosError as error:
            bar.error("  \n".join(map(plain, error.lines)), icon=":material/error:")
            return
        confirm(" ".join([f"{report.summary}.", *report.notes, *report.warnings]))
        st.rerun()


def _saved(files: Sequence[UploadedFile], scratch: Path) -> Path:
    """The browser names each file by its path, which begins with the chosen folder."""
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
