"""Runs migrations on the connection that Rankdesk passes in or, from `alembic`, on the usual database."""

from alembic import context
from sqlalchemy import Connection

from migrations import is_modelled
from models import Base


def is_ours(name: str | None, kind: str, _: object) -> bool:
    """The queue's tables have no models, so a generated migration would drop them."""
    return kind != "table" or is_modelled(name or "")


def migrate(connection: Connection) -> None:
    context.configure(
        connection, target_metadata=Base.metadata, compare_server_default=True, include_name=is_ours
    )
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    from rankdesk.core.database.connection import connect
    from rankdesk.core.settings import load_settings

    with connect(load_settings()) as engine, engine.begin() as own_connection:
        migrate(own_connection)
