"""The connection pool for the configured database."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Engine, create_engine, event

from rankdesk.core.database import USE_ANOTHER
from rankdesk.core.database.poolers import refuse_transaction_pooling
from rankdesk.core.database.watchdog import watchdog
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings

# A server that stops answering, as when a cable is cut, is given up after about 20 seconds.
PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,  # keepalives are not sent while data waits to be acknowledged
}
# Whatever the server's defaults: psycopg reads only ISO dates, a writer must see the one before, and the
# locks of a client whose machine has gone are freed within a minute.
SESSION_SETTINGS = """
    SET DateStyle = ISO; SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3
"""


@contextmanager
def connect(settings: Settings) -> Iterator[Engine]:
    home = settings.home.expanduser().absolute()
    options: dict[str, Any]
    with ExitStack() as stack:
        if settings.database_url:
            options = _options(settings.database_url.get_secret_value())
        elif sys.platform == "win32":
            raise RankdeskError(f"The embedded Postgres does not run on Windows. {USE_ANOTHER}")
        else:
            from rankdesk.core.database.embedded import USER, embedded_postgres

            sockets = stack.enter_context(embedded_postgres(home))
            options = {"host": str(sockets), "port": "5432", "user": USER, "dbname": "postgres"}
        options = PATIENCE | {"client_encoding": "utf8"} | options
        engine = create_engine(
            "postgresql+psycopg://",
            connect_args=options,
            pool_pre_ping=True,
            max_overflow=20,
            hide_parameters=True,  # a failed statement is logged, and its values may be secrets
        )
        stack.callback(engine.dispose)

        def connect_directly() -> psycopg.Connection[Any]:
            return psycopg.connect(**options)

        def check_pooling(connection: psycopg.Connection[Any], _: Any) -> None:
            refuse_transaction_pooling(connection, connect_directly)

        event.listen(engine, "connect", _set_up_session, insert=True)  # before SQLAlchemy notes the defaults
        stack.enter_context(watchdog(engine, connect_directly))
        if settings.database_url:
            event.listen(engine, "first_connect", check_pooling)
        else:
            reviving = partial(_connect_to_embedded, home, options)
            event.listen(engine, "do_connect", reviving)
            stack.callback(event.remove, engine, "do_connect", reviving)
        yield engine


def _set_up_session(connection: psycopg.Connection[Any], _: Any) -> None:
    connection.execute(SESSION_SETTINGS)
    connection.commit()


def _connect_to_embedded(home: Path, options: dict[str, Any], *event: Any) -> psycopg.Connection[Any]:
    """Nobody else looks after the embedded server, so whoever finds it dead starts it again."""
    from rankdesk.core.database.embedded import revive

    parameters: dict[str, Any] = event[-1]
    try:
        return psycopg.connect(**parameters | options)
    except psycopg.errors.ConnectionTimeout:
        raise  # it is frozen, not dead
    except psycopg.OperationalError:
        options["host"] = str(revive(home))
        return psycopg.connect(**parameters | options)


def _options(url: str) -> dict[str, str]:
    try:
        options = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:
        # The cause would quote the address, password and all.
        raise RankdeskError(
            "RANKDESK_DATABASE_URL is not a Postgres address such as postgresql://user:password@host/database."
        ) from None
    return {name: str(value) for name, value in options.items()}
