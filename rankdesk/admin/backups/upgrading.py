"""Turning a backup of an earlier schema into one of the present schema."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from sqlalchemy import MetaData, text
from sqlalchemy.orm import Session

from models import Base
from rankdesk.admin.backups.archive import Archive
from rankdesk.admin.backups.tables import SET_UP, dump, load
from rankdesk.core.database import schema
from rankdesk.core.database.bulk import driver
from rankdesk.core.errors import RankdeskError
from rankdesk.core.progress import Progress
from rankdesk.store.desk import Desk

SCRATCH = "rankdesk_old_backup"


@contextmanager
def up_to_date(desk: Desk, archive: Archive, progress: Progress) -> Iterator[Archive]:
    """The migrations do it, on tables of its own revision in a schema that is never committed."""
    if archive.manifest.schema_revision == schema.revisions()[-1]:
        yield archive
        return
    with tempfile.TemporaryFile() as file:
        with desk.read() as session:
            _migrate(session, archive, progress)
            manifest = dump(session, Base.metadata.sorted_tables, file, progress)
        yield Archive(ZipFile(file), manifest)


def _migrate(session: Session, archive: Archive, progress: Progress) -> None:
    if not session.scalar(text("SELECT has_database_privilege(current_database(), 'CREATE')")):
        raise RankdeskError(
            "Restoring a backup from an earlier release takes the right to create a schema. "
            "Have this user granted CREATE on the database."
        )
    driver(session).execute(f"{SET_UP}; CREATE SCHEMA {SCRATCH}; SET LOCAL search_path = {SCRATCH}")
    connection, old = session.connection(), MetaData()
    schema.upgrade(connection, archive.manifest.schema_revision)
    old.reflect(connection, only=lambda name, _: _is_backed_up(name))
    load(session, old.sorted_tables, archive, progress)
    progress("Bringing it up to this release", 0)
    schema.upgrade(connection)


def _is_backed_up(table: str) -> bool:
    """No backup has Alembic's table, or those of the queue that schemas 0004 to 0024 had."""
    return table != "alembic_version" and not table.startswith("procrastinate_")
