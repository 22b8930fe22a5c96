"""The backup file: a zip of a manifest and of each table's rows, in the text format of Postgres's COPY.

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
MAX_MANIFEST_BYTES = 1_000_000
ZIP_MAGIC = b"PK\3\4"
CHUNK_BYTES = 1 << 20
# Everything that zipfile can raise for a corrupt file.
CORRUPT_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError)


class ManifestHeader(BaseModel):
    """The manifest fields that every format has, which are read first to recognise a newer format."""

    format: int
    release: str


class TableEntry(BaseModel):
    """A table's entry in the manifest. `next_ids` has the next sequence value of each serial column."""

    columns: list[str]
    rows: int
    next_ids: dict[str, Annotated[int, Field(ge=1, lt=2**63)]]


class Manifest(ManifestHeader):
    """The description of a backup: its schema revision, time and tables."""

    format: Literal[1]
    schema_revision: str
    made_at: AwareDatetime
    tables: dict[str, TableEntry]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def member_path(table: str) -> str:
    """Return the path of a table's file inside the zip."""
    return f"tables/{table}.tsv"


def new_zip(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


@dataclass(frozen=True)
class Archive:
    """An open backup file and its manifest."""

    files: zipfile.ZipFile
    manifest: Manifest

    def chunks(self, table: str) -> Iterator[bytes]:
        with self.files.open(member_path(table)) as rows:
            while chunk := rows.read(CHUNK_BYTES):
                yield chunk


def is_backup(path: Path) -> bool:
    """Check whether a file is a backup of any release, judging only by the presence of a manifest."""
    try:
        with zipfile.ZipFile(path) as files:
            return MANIFEST in files.namelist()
    except CORRUPT_ZIP_ERRORS:
        return False


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Open a backup that this release can restore, after verifying all of its checksums."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise RankdeskError(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        if not file.seekable():
            raise RankdeskError(f"{path} is a pipe. Save the backup as a file first.")
        is_zip = file.read(len(ZIP_MAGIC)) == ZIP_MAGIC
        try:
            files = zipfile.ZipFile(file) if is_zip else None
            if files is None or MANIFEST not in files.namelist():
                raise RankdeskError(f"{path} is not a Rankdesk backup.")
            archive = Archive(files, _read_manifest(files, path))
            for table in archive.manifest.tables:
                for _ in archive.chunks(table):
                    pass
        except CORRUPT_ZIP_ERRORS:
            raise RankdeskError(f"{path} is damaged or cut short. Use another copy of the backup.") from None
        yield archive


def _read_manifest(files: zipfile.ZipFile, path: Path) -> Manifest:
    with files.open(MANIFEST) as entry:
        text = entry.read(MAX_MANIFEST_BYTES)
    header = ManifestHeader.model_validate_json(text)
    manifest = Manifest.model_validate_json(text) if header.format <= FORMAT else None
    if manifest is None or manifest.schema_revision not in schema.migration_ids():
        raise RankdeskError(f"{path} is from a newer release ({header.release:.20}). Upgrade Rankdesk first.")
    return manifest
