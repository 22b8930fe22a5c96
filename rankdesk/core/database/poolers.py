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
    first_pid = _backend_pid(first)
    if first_pid == first.info.backend_pid:  # no pooler: one would report a made-up id
        return
    with connect() as second:
        # An uneven order exposes both a pool that reuses its last connection and one that rotates.
        seen = [
            (connection is first, _backend_pid(connection))
            for connection in (second, second, first, first, second)
        ]
    if len(set(seen)) > 2 or any(is_first != (pid == first_pid) for is_first, pid in seen):
        raise RankdeskError(
            "RANKDESK_DATABASE_URL leads to a connection pooler in transaction mode, where jobs would hang: "
            "give the database's direct address, or a pooler in session mode."
        )


def _backend_pid(connection: Connection) -> int:
    [(pid,)] = connection.execute("SELECT pg_backend_pid()", prepare=False)
    connection.commit()
    return int(pid)
