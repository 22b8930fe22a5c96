"""Ending the wait for a Postgres that has frozen.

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

from rankdesk.core.logs import logging_failure

LOOK_EVERY_SECONDS = 2

Connection = psycopg.Connection[Any]


@contextmanager
def watchdog(engine: Engine, probe: Callable[[], Connection]) -> Iterator[None]:
    """Make an engine's statements fail once `probe`, which opens a connection, times out."""
    connections: WeakSet[Connection] = WeakSet()
    adding, leaving = threading.Lock(), threading.Event()

    def note(connection: Connection, _: Any) -> None:
        with adding:
            connections.add(connection)

    def waiting() -> set[Connection]:
        with adding:
            return {one for one in connections if one.pgconn.transaction_status == TransactionStatus.ACTIVE}

    def watch() -> None:
        earlier: set[Connection] = set()
        while not leaving.wait(LOOK_EVERY_SECONDS):
            with logging_failure("Checking whether Postgres answers"):
                present = waiting()
                if present & earlier and _is_frozen(probe):
                    _sever(waiting())
                earlier = present

    event.listen(engine, "connect", note, insert=True)
    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    finally:
        leaving.set()
        _sever(waiting())  # or a thread that still waits would keep the process from ending


def _is_frozen(probe: Callable[[], Connection]) -> bool:
    try:
        probe().close()
    except psycopg.OperationalError as error:
        return isinstance(error, psycopg.errors.ConnectionTimeout)  # a refusal is an answer
    return False


def _sever(connections: set[Connection]) -> None:
    """Shut down the connections' sockets, which wakes the threads that wait on them with an error."""
    for connection in connections:
        with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(connection.fileno())) as line:
            line.shutdown(socket.SHUT_RDWR)
