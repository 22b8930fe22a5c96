"""Alembic's environment. It uses the connection that Rankdesk passes in, else the configured database."""

from alembic import context
from sqlalchemy import Connection

from models import Base


def migrate(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata, compare_server_default=True)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    from rankdesk.core.database.connection import connect
    from rankdesk.core.settings import load_settings

    with connect(load_settings()) as engine, engine.begin() as new_connection:
        migrate(new_connection)
