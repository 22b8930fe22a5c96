"""Upgrading a backup of an earlier schema to the current schema."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from sqlalchemy import MetaData, text
from sqlalchemy.orm import Session

from models import Base
from rankdesk.admin.backups.archive import Archive
from rankdesk.admin.backups.tables import COPY_SETTINGS, dump_tables, load_tables
from rankdesk.core.database import schema
from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.errors import RankdeskError
from rankdesk.core.progress import Progress
from rankdesk.store.desk import Desk

SCRATCH_SCHEMA = "rankdesk_old_backup"


@contextmanager
def upgraded_archive(desk: Desk, archive: Archive, progress: Progress) -> Iterator[Archive]:
    """Yield the archive in the current schema.

    An older one is loaded into a scratch schema at its own revision, migrated and dumped again. The scratch
    schema is never committed.
    """
    if archive.manifest.schema_revision == schema.migration_ids()[-1]:
        yield archive
        return
    with tempfile.TemporaryFile() as file:
        with desk.read() as session:
            _migrate(session, archive, progress)
            manifest = dump_tables(session, Base.metadata.sorted_tables, file, progress)
        yield Archive(ZipFile(file), manifest)


def _migrate(session: Session, archive: Archive, progress: Progress) -> None:
    if not session.scalar(text("SELECT has_database_privilege(current_database(), 'CREATE')")):
        raise RankdeskError(
            "Restoring a backup from an earlier release takes the right to create a schema. "
            "Have this user granted CREATE on the database."
        )
    driver_connection(session).execute(
        f"{COPY_SETTINGS}; CREATE SCHEMA {SCRATCH_SCHEMA}; SET LOCAL search_path = {SCRATCH_SCHEMA}"
    )
    connection, old_metadata = session.connection(), MetaData()
    schema.upgrade(connection, archive.manifest.schema_revision)
    old_metadata.reflect(connection, only=lambda name, _: _is_backed_up(name))
    load_tables(session, old_metadata.sorted_tables, archive, progress)
    progress("Bringing it up to this release", 0)
    schema.upgrade(connection)


def _is_backed_up(table: str) -> bool:
    """Check whether backups hold a table: all but Alembic's, and the job queue's of schemas 0004 to 0024."""
    return table != "alembic_version" and not table.startswith("procrastinate_")
