"""Copying all rows between the tables and a backup file.

Only identifiers that the database itself has reach the SQL, so a crafted backup cannot inject any.
"""

import io
import select
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO

import psycopg
from psycopg.sql import SQL, Composable, Identifier
from sqlalchemy import Table
from sqlalchemy.orm import Session

from rankdesk.admin.backups.archive import (
    CHUNK_BYTES,
    MANIFEST,
    Archive,
    Manifest,
    TableEntry,
    member_path,
    new_zip,
)
from rankdesk.core.database import schema
from rankdesk.core.database.bulk import driver_connection
from rankdesk.core.errors import RankdeskError
from rankdesk.core.progress import Progress

# Overrides the server's defaults, so that floats keep every digit and long work does not time out.
COPY_SETTINGS = """
    SET LOCAL extra_float_digits = 3; SET LOCAL IntervalStyle = postgres;
    SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
    SET LOCAL idle_in_transaction_session_timeout = 0
"""
# A session that has waited for `deadlock_timeout` looks for a deadlock, and is ended if it finds one.
GIVE_UP_BEFORE_DEADLOCK_CHECK = """
    SELECT set_config('statement_timeout', greatest(setting::integer / 2, 1)::text, true)
    FROM pg_settings WHERE name = 'deadlock_timeout'
"""
SELECT_SEQUENCES = """
    SELECT attname, relname FROM pg_attribute
    JOIN pg_class ON oid = pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass
    WHERE attrelid = quote_ident(%s)::regclass AND attnum > 0 AND NOT attisdropped
"""


def lock_tables(session: Session, tables: Sequence[Table], mode: str, *, give_way: bool = False) -> None:
    """Apply `COPY_SETTINGS`, and lock the tables in a Postgres lock mode until the transaction ends.

    With `give_way`, raise `QueryCanceled` rather than wait so long that a writer, which takes the same tables
    in another order, could be ended as a deadlock.
    """
    connection, names = driver_connection(session), SQL(", ").join(Identifier(table.name) for table in tables)
    connection.execute(COPY_SETTINGS)
    if give_way:
        connection.execute(GIVE_UP_BEFORE_DEADLOCK_CHECK)
    connection.execute(SQL("LOCK {} IN {} MODE").format(names, SQL(mode)))
    connection.execute("SET LOCAL statement_timeout = 0")


def dump_tables(session: Session, tables: Sequence[Table], file: IO[bytes], progress: Progress) -> Manifest:
    """Write a backup of the tables, which must be of the current schema, as the session sees them."""
    made_at, contents = datetime.now(UTC), {}
    with new_zip(file) as files, driver_connection(session).cursor() as cursor:
        for done, table in enumerate(tables):
            progress(f"Saving {table.name}", done / len(tables))
            columns = _stored_columns(table)
            with (
                files.open(member_path(table.name), "w", force_zip64=True) as entry,
                io.BufferedWriter(entry, CHUNK_BYTES) as buffer,
                cursor.copy(SQL("COPY {} TO STDOUT").format(_copy_target(table, columns))) as rows,
            ):
                buffer.writelines(rows)
            next_ids = {
                column: _next_sequence_value(session, name) for column, name in _sequences(session, table)
            }
            contents[table.name] = TableEntry(columns=columns, rows=cursor.rowcount, next_ids=next_ids)
        manifest = Manifest(
            format=1,
            release=version("rankdesk"),
            schema_revision=schema.migration_ids()[-1],
            made_at=made_at,
            tables=contents,
        )
        files.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def load_tables(session: Session, tables: Sequence[Table], archive: Archive, progress: Progress) -> None:
    """Replace the tables' rows with the archive's. `tables` lists referenced tables first.

    Rows are deleted rather than truncated, so that readers go on seeing the old ones until the commit.
    """
    connection, manifest_tables = driver_connection(session), archive.manifest.tables
    expected_columns = {table.name: sorted(_stored_columns(table)) for table in tables}
    if expected_columns != {name: sorted(contents.columns) for name, contents in manifest_tables.items()}:
        raise _invalid_backup_error(f"its tables are not those of schema {archive.manifest.schema_revision}")
    progress("Making room", 0)
    for table in reversed(tables):
        connection.execute(SQL("ALTER TABLE {} DISABLE TRIGGER USER").format(Identifier(table.name)))
        connection.execute(SQL("DELETE FROM {}").format(Identifier(table.name)))
    done = 0
    for table in tables:
        progress(f"Restoring {table.name}", done / max(archive.manifest.rows, 1))
        _copy_in(session, table, archive)
        _restart_sequences(session, table, manifest_tables[table.name])
        connection.execute(
            SQL("ALTER TABLE {0} ENABLE TRIGGER USER; ANALYZE {0}").format(Identifier(table.name))
        )
        done += manifest_tables[table.name].rows


def _copy_in(session: Session, table: Table, archive: Archive) -> None:
    connection, contents = driver_connection(session), archive.manifest.tables[table.name]
    with connection.cursor() as cursor:
        try:
            with cursor.copy(SQL("COPY {} FROM STDIN").format(_copy_target(table, contents.columns))) as rows:
                for chunk in archive.chunks(table.name):
                    rows.write(chunk)
                    while connection.pgconn.flush():  # or libpq would buffer all the unsent rows
                        select.select([], [connection], [], 1)
        except (psycopg.DataError, psycopg.IntegrityError) as error:
            raise _invalid_backup_error(
                f"Postgres refuses a row of {table.name} ({type(error).__name__})"
            ) from None
        if cursor.rowcount != contents.rows:
            raise _invalid_backup_error(f"{table.name} has {cursor.rowcount:,} rows of {contents.rows:,}")


def _restart_sequences(session: Session, table: Table, contents: TableEntry) -> None:
    """Restart a table's sequences past both the backup's ids and the replaced ones.

    Running processes may still hold the replaced ids.
    """
    for column, sequence in _sequences(session, table):
        if column not in contents.next_ids:
            raise _invalid_backup_error(f"it lacks the next {column} of {table.name}")
        start = max(contents.next_ids[column], _next_sequence_value(session, sequence))
        driver_connection(session).execute(
            SQL("ALTER SEQUENCE {} RESTART {}").format(Identifier(sequence), start)
        )


def _stored_columns(table: Table) -> list[str]:
    return [column.name for column in table.columns if column.computed is None]


def _copy_target(table: Table, columns: Sequence[str]) -> Composable:
    return SQL("{} ({})").format(Identifier(table.name), SQL(", ").join(map(Identifier, columns)))


def _sequences(session: Session, table: Table) -> list[tuple[str, str]]:
    """Return each serial column's name, with the name of its sequence."""
    return driver_connection(session).execute(SELECT_SEQUENCES, [table.name]).fetchall()


def _next_sequence_value(session: Session, sequence: str) -> int:
    query = SQL("SELECT last_value + is_called::integer FROM {}").format(Identifier(sequence))
    return driver_connection(session).execute(query).fetchall()[0][0]


def _invalid_backup_error(cause: str) -> RankdeskError:
    return RankdeskError(f"The backup is not as Rankdesk wrote it: {cause}. Nothing was changed.")
