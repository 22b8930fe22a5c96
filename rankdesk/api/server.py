"""Runs the API under uvicorn without the console, for `rankdesk api`."""

import logging
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from rankdesk.core.errors import UnavailableError
from rankdesk.core.logs import start_logging
from rankdesk.core.ports import free_port, server_url
from rankdesk.store.startup import open_desk

IDLE_SECONDS = 75  # longer than a load balancer keeps a connection, or it would send on one that is closing
GRACE_SECONDS = 20
RETRY_SECONDS = 5


def run_api(host: str, port: int, workers: int) -> None:
    """Serve the API with so many worker processes, until it is stopped."""
    # Opened here first, so that a database that is away is reported in one line, and is migrated once.
    with open_desk(), _shared_metrics():
        address = server_url(host, free_port(host, [port]))
        start_logging()
        print(
            f"The API is at {address}/api/v1, described at {address}/api/docs (Ctrl-C stops it)",
            file=sys.stderr,
        )
        uvicorn.run(
            f"{__name__}:worker",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="on",
            ws="none",
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
            timeout_worker_healthcheck=60,  # loading a large catalog can keep a worker from answering
        )


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Make the workers' shared metrics folder. It is in memory: a full disk kills a process that maps it."""
    in_memory = "/dev/shm" if sys.platform == "linux" else None
    with tempfile.TemporaryDirectory(prefix="rankdesk-metrics-", dir=in_memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            yield
        finally:
            del os.environ["PROMETHEUS_MULTIPROC_DIR"]


def worker() -> ASGIApp:
    """Build the application in a worker process. uvicorn calls it by name."""
    from rankdesk.api.app import Api

    start_logging()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_with, args=[parent], name="orphan watch", daemon=True).start()
        _exit_if_database_is_away()
    return Api().app


def _exit_if_database_is_away() -> None:
    """Exit after a pause if the database is away.

    uvicorn replaces a worker that exits, but stops all of them if one fails to start.
    """
    try:
        with open_desk():
            return
    except UnavailableError as error:
        logging.getLogger(__name__).warning("A new worker will try again. %s", error)
    time.sleep(RETRY_SECONDS)
    sys.exit(1)


def _stop_with(parent: multiprocessing.process.BaseProcess) -> None:
    """Stop this worker when its parent ends. An orphan would keep the port from the next server."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
