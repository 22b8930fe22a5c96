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

from rankdesk.core.database import EXTERNAL_POSTGRES_HINT
from rankdesk.core.database.poolers import refuse_transaction_pooling
from rankdesk.core.database.watchdog import watchdog
from rankdesk.core.errors import RankdeskError
from rankdesk.core.settings import Settings

# Give up after about 20 seconds on a server that stops answering, as when a cable is cut.
TIMEOUT_OPTIONS = {
    "connect_timeout": 10,
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,  # keepalives are not sent while data waits to be acknowledged
}
# Set whatever the server's defaults are: psycopg reads only ISO dates, a writer must see what the previous
# writer committed, and the locks of a client whose machine has gone must be freed within a minute.
SESSION_SETTINGS = """
    SET DateStyle = ISO; SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3
"""


@contextmanager
def connect(settings: Settings) -> Iterator[Engine]:
    """Yield an engine for `RANKDESK_DATABASE_URL`, or else for the embedded server, started if need be."""
    home = settings.home.expanduser().absolute()
    options: dict[str, Any]
    with ExitStack() as stack:
        if settings.database_url:
            options = _parse_url(settings.database_url.get_secret_value())
        elif sys.platform == "win32":
            raise RankdeskError(f"The embedded Postgres does not run on Windows. {EXTERNAL_POSTGRES_HINT}")
        else:
            from rankdesk.core.database.embedded import USER, embedded_postgres

            socket_folder = stack.enter_context(embedded_postgres(home))
            options = {"host": str(socket_folder), "port": "5432", "user": USER, "dbname": "postgres"}
        options = TIMEOUT_OPTIONS | {"client_encoding": "utf8"} | options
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
            reconnect = partial(_connect_to_embedded, home, options)
            event.listen(engine, "do_connect", reconnect)
            stack.callback(event.remove, engine, "do_connect", reconnect)
        yield engine


def _set_up_session(connection: psycopg.Connection[Any], _: Any) -> None:
    connection.execute(SESSION_SETTINGS)
    connection.commit()


def _connect_to_embedded(home: Path, options: dict[str, Any], *event_args: Any) -> psycopg.Connection[Any]:
    """Connect to the embedded server, and restart it if it has died, since nothing else supervises it."""
    from rankdesk.core.database.embedded import restart_if_dead

    parameters: dict[str, Any] = event_args[-1]
    try:
        return psycopg.connect(**parameters | options)
    except psycopg.errors.ConnectionTimeout:
        raise  # it is frozen, not dead
    except psycopg.OperationalError:
        options["host"] = str(restart_if_dead(home))
        return psycopg.connect(**parameters | options)


def _parse_url(url: str) -> dict[str, str]:
    try:
        options = conninfo_to_dict(url.replace("postgresql+psycopg://", "postgresql://", 1))
    except psycopg.ProgrammingError:
        # The cause would quote the address, password and all.
        raise RankdeskError(
            "RANKDESK_DATABASE_URL is not a Postgres address such as postgresql://user:password@host/database."
        ) from None
    return {name: str(value) for name, value in options.items()}
