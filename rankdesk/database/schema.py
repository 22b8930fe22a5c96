"""Bringing a database up to this release's schema."""

from pathlib import Path

from sqlalchemy import Connection, text

import migrations
from rankdesk.errors import RankdeskError

FOLDER = Path(migrations.__file__).parent


def revisions() -> list[str]:
    """Read from the file names, which begin with the revision, because importing Alembic is slow."""
    return sorted(path.name.split("_")[0] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def is_current(connection: Connection) -> bool:
    if not connection.scalar(text("SELECT to_regclass('alembic_version') IS NOT NULL")):
        return False
    revision, known = connection.scalar(text("SELECT version_num FROM alembic_version")), revisions()
    if revision is not None and revision not in known:
        raise RankdeskError(
            f"This database has schema {revision}, from a newer release or another program. Upgrade Rankdesk."
        )
    return revision == known[-1]


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Apply migrations inside the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)
