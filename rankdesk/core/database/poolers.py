"""Refusing a connection pooler that does not keep a session on one server connection.

Jobs and OpenSearch workers hold locks between transactions, and every process listens for changes. A pooler
in transaction mode would hand those to other clients, and a lock would then never be freed.
"""

from collections.abc import Callable
from typing import Any

import psycopg

from rankdesk.core.errors import RankdeskError

Connection = psycopg.Connection[Any]


def refuse_transaction_pooling(first: Connection, connect: Callable[[], Connection]) -> None:
    """Raise unless `first`, which is idle, and a second connection each keep their own server process."""
    own = _server_process(first)
    if own == first.info.backend_pid:  # a pooler makes up the id that it tells a client
        return
    with connect() as second:
        # Taking turns unevenly shows a pool that hands out the last used connection, and one that rotates.
        seen = [(one is first, _server_process(one)) for one in (second, second, first, first, second)]
    if len(set(seen)) > 2 or any(is_first != (process == own) for is_first, process in seen):
        raise RankdeskError(
            "RANKDESK_DATABASE_URL leads to a connection pooler in transaction mode, where jobs would hang: "
            "give the database's direct address, or a pooler in session mode."
        )


def _server_process(connection: Connection) -> int:
    [(process,)] = connection.execute("SELECT pg_backend_pid()", prepare=False)
    connection.commit()
    return int(process)
