"""Bringing a database up to this release's schema."""

import re
from pathlib import Path

from psycopg import errors
from sqlalchemy import Connection, exc, text

import migrations
from rankdesk.core.database.privileges import revoke_api_access, schema_objects
from rankdesk.core.errors import RankdeskError

FOLDER = Path(migrations.__file__).parent
# Every schema has had these, which tells Rankdesk's `alembic_version` from another program's.
FIRST_TABLES = ["changes", "homes", "priorities", "strategy_versions"]
NAME_CLASH_ERRORS = (errors.DuplicateTable, errors.DuplicateObject, errors.DuplicateFunction)
OWN_SCHEMA_HINT = (
    "Name an empty database in RANKDESK_DATABASE_URL, "
    "or run CREATE SCHEMA rankdesk and add ?options=-csearch_path%3Drankdesk to the address."
)


def migration_ids() -> list[str]:
    """List the migrations' ids in order. They come from the file names, because importing Alembic is slow."""
    return sorted(path.name.split("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def is_current(connection: Connection) -> bool:
    """Check whether every migration is applied. Refuses a database of a newer release or another program."""
    absent = text("SELECT name FROM unnest(CAST(:names AS text[])) AS name WHERE to_regclass(name) IS NULL")
    missing = set(connection.scalars(absent, {"names": ["alembic_version", *FIRST_TABLES]}))
    if "alembic_version" in missing:
        return False
    revision = connection.scalar(text("SELECT to_jsonb(ver) ->> 'version_num' FROM alembic_version AS ver"))
    known = migration_ids()
    if revision in known and not missing:
        return revision == known[-1]
    if revision and re.fullmatch(r"\d{4}", revision) and revision > known[-1]:
        doubt = f" If it is another program's instead: {OWN_SCHEMA_HINT}" if missing else ""
        raise RankdeskError(
            f"This database has schema {revision}, from a newer release. Upgrade Rankdesk.{doubt}"
        )
    raise RankdeskError(f"This database has another program's alembic_version table. {OWN_SCHEMA_HINT}")


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Apply migrations inside the connection's transaction, and close what they make to a public data API."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    before = schema_objects(connection)
    is_new = connection.scalar(text("SELECT to_regclass('alembic_version') IS NULL"))
    try:
        command.upgrade(config, revision)
    except (exc.DBAPIError, errors.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if not isinstance(cause, NAME_CLASH_ERRORS):
            raise
        clash = (
            f"Another program in this database uses one of Rankdesk's names: {cause.diag.message_primary}."
        )
        remedy = OWN_SCHEMA_HINT if is_new else "Rename that one, or move it to another schema."
        raise RankdeskError(f"{clash} {remedy}") from None
    revoke_api_access(connection, schema_objects(connection) - before)
