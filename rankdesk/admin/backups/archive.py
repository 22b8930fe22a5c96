"""The file: a zip of a manifest and of each table's rows, in the text form of Postgres's COPY.

Every later release has to read what this one writes. A change to the layout is a new `FORMAT`, read beside
the old ones.
"""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Literal

from pydantic import AwareDatetime, BaseModel, Field

from rankdesk.core.database import schema
from rankdesk.core.errors import RankdeskError

FORMAT = 1
MANIFEST = "rankdesk-backup.json"
LARGEST_MANIFEST = 1_000_000
ZIP_MARK = b"PK\3\4"
CHUNK = 1 << 20
# All that zipfile raises for bytes that are not as it wrote them.
UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


class Label(BaseModel):
    """What the manifest holds in any format."""

    format: int
    release: str


class Contents(BaseModel):
    """`next_ids` has the next number of each column that numbers its rows."""

    columns: list[str]
    rows: int
    next_ids: dict[str, Annotated[int, Field(ge=1, lt=2**63)]]


class Manifest(Label):
    format: Literal[1]
    schema_revision: str
    made_at: AwareDatetime
    tables: dict[str, Contents]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def member(table: str) -> str:
    return f"tables/{table}.tsv"


def new_zip(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


@dataclass(frozen=True)
class Archive:
    files: zipfile.ZipFile
    manifest: Manifest

    def chunks(self, table: str) -> Iterator[bytes]:
        with self.files.open(member(table)) as rows:
            while chunk := rows.read(CHUNK):
                yield chunk


def is_backup(path: Path) -> bool:
    """By its manifest alone, and of any release."""
    try:
        with zipfile.ZipFile(path) as files:
            return MANIFEST in files.namelist()
    except UNREADABLE:
        return False


@contextmanager
def checked_archive(path: Path) -> Iterator[Archive]:
    """Open a backup that this release can restore, having read all of it against its checksums."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise RankdeskError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        if not file.seekable():
            raise RankdeskError(f"{path} is a pipe. Save the backup as a file first.")
        is_zip = file.read(len(ZIP_MARK)) == ZIP_MARK
        try:
            files = zipfile.ZipFile(file) if is_zip else None
            if files is None or MANIFEST not in files.namelist():
                raise RankdeskError(f"{path} is not a Rankdesk backup.")
            archive = Archive(files, _manifest(files, path))
            for table in archive.manifest.tables:
                for _ in archive.chunks(table):
                    pass
        except UNREADABLE:
            raise RankdeskError(f"{path} is damaged or cut short. Use another copy of the backup.") from None
        yield archive


def _manifest(files: zipfile.ZipFile, path: Path) -> Manifest:
    with files.open(MANIFEST) as entry:
        text = entry.read(LARGEST_MANIFEST)
    label = Label.model_validate_json(text)
    manifest = Manifest.model_validate_json(text) if label.format <= FORMAT else None
    if manifest is None or manifest.schema_revision not in schema.revisions():
        raise RankdeskError(f"{path} is from a newer release ({label.release:.20}). Upgrade Rankdesk first.")
    return manifest
