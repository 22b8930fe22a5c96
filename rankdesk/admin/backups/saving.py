"""Making a backup."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from models import Base
from rankdesk.admin.backups.archive import Manifest, is_backup
from rankdesk.admin.backups.freshness import has_user_data
from rankdesk.admin.backups.tables import dump_tables, lock_tables
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database import schema
from rankdesk.core.errors import RankdeskError
from rankdesk.core.progress import Progress, ignore_progress
from rankdesk.store.desk import Desk

OVERWRITE_HINT = "Choose another name, or replace it with --overwrite."


def back_up(
    desk: Desk, actor: Actor, path: Path, *, overwrite: bool = False, progress: Progress = ignore_progress
) -> Manifest:
    """Write a consistent snapshot of the database to `path`, without blocking writers.

    An earlier backup at `path` is replaced, unless this database is newly installed. That case, and any other
    non-empty file, need `overwrite`.
    """
    actor.require(Right.ADMINISTER)
    tables = Base.metadata.sorted_tables
    try:
        with desk.read() as session:
            lock_tables(session, tables, "ACCESS SHARE")  # blocks migrations, before the snapshot is taken
            schema.is_current(session.connection())
            if path.exists() and not path.is_file():
                raise RankdeskError(f"{path} is not a file. Name one, such as rankdesk-backup.zip.")
            if not overwrite and path.exists() and path.stat().st_size:
                if not is_backup(path):
                    raise RankdeskError(f"{path} exists, and is not a Rankdesk backup. {OVERWRITE_HINT}")
                if not has_user_data(session):  # as when a scheduled run lacks the server's settings
                    raise RankdeskError(
                        f"{path} is a backup, and this database is as newly installed. {OVERWRITE_HINT}"
                    )
            with _atomic_write(path.resolve()) as file:
                return dump_tables(session, tables, file, progress)
    except OSError as error:
        raise RankdeskError(f"Cannot write {path}: {error.strerror}.") from None


@contextmanager
def _atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Yield a temporary file that only this user can read, then fsync it and rename it to `path`."""
    handle, name = tempfile.mkstemp(prefix=".rankdesk-", suffix=".unfinished", dir=path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(handle)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
    if sys.platform != "win32":
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
