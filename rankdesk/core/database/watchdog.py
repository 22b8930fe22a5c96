"""A watchdog thread that fails statements which are waiting on a frozen Postgres.

TCP notices a server that has gone, but not one whose machine still answers for it, as when it is suspended or
its disk hangs. A statement may rightly take minutes, so the sign is a new connection that gets no answer.
"""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from weakref import WeakSet

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import Engine, event

from rankdesk.core.logs import log_and_suppress

CHECK_INTERVAL_SECONDS = 2

Connection = psycopg.Connection[Any]


@contextmanager
def watchdog(engine: Engine, probe: Callable[[], Connection]) -> Iterator[None]:
    """Make an engine's statements fail once `probe`, which opens a connection, times out."""
    connections: WeakSet[Connection] = WeakSet()
    connections_lock, stopping = threading.Lock(), threading.Event()

    def track(connection: Connection, _: Any) -> None:
        with connections_lock:
            connections.add(connection)

    def busy_connections() -> set[Connection]:
        with connections_lock:
            return {
                connection
                for connection in connections
                if connection.pgconn.transaction_status == TransactionStatus.ACTIVE
            }

    def watch() -> None:
        busy_before: set[Connection] = set()
        while not stopping.wait(CHECK_INTERVAL_SECONDS):
            with log_and_suppress("Checking whether Postgres answers"):
                busy_now = busy_connections()
                if busy_now & busy_before and _is_frozen(probe):
                    _disconnect(busy_connections())
                busy_before = busy_now

    event.listen(engine, "connect", track, insert=True)
    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        _disconnect(busy_connections())  # or a thread that still waits would keep the process from ending


def _is_frozen(probe: Callable[[], Connection]) -> bool:
    try:
        probe().close()
    except psycopg.OperationalError as error:
        return isinstance(error, psycopg.errors.ConnectionTimeout)  # a refusal is an answer
    return False


def _disconnect(connections: set[Connection]) -> None:
    """Shut down the connections' sockets, which wakes the threads that wait on them with an error."""
    for connection in connections:
        with (
            suppress(OSError, psycopg.Error),
            socket.socket(fileno=socket.dup(connection.fileno())) as duplicate,
        ):
            duplicate.shutdown(socket.SHUT_RDWR)
