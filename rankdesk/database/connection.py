"""The connection pool for the configured database."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Engine, create_engine

from rankdesk.errors import RankdeskError
from rankdesk.settings import Settings


@contextmanager
def connect(settings: Settings) -> Iterator[Engine]:
    with ExitStack() as stack:
        if settings.database_url:
            options = _options(settings.database_url.get_secret_value())
        elif sys.platform == "win32":
            raise RankdeskError("The embedded Postgres does not run on Windows. Set RANKDESK_DATABASE_URL.")
        else:
            from rankdesk.database.embedded import USER, embedded_postgres

            sockets = stack.enter_context(embedded_postgres(settings.home.expanduser().absolute()))
            options = {"host": str(sockets), "port": "5432", "user": USER, "dbname": "postgres"}
        engine = create_engine(
            "postgresql+psycopg://",
            connect_args={"connect_timeout": 10, "client_encoding": "utf8"} | options,
            pool_pre_ping=True,
            max_overflow=20,
        )
        stack.callback(engine.dispose)
        yield engine


def _options(url: str) -> dict[str, str]:
    try:
        options = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:
        # The cause would quote the address, password and all.
        raise RankdeskError(
            "RANKDESK_DATABASE_URL is not a Postgres address such as postgresql://user:password@host/database."
        ) from None
    return {name: str(value) for name, value in options.items()}
