"""The API as a server of its own."""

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
from rankdesk.core.ports import address_of, free_port
from rankdesk.store.startup import open_desk

IDLE_SECONDS = 75  # longer than a load balancer keeps a connection, or it would send on one that is closing
GRACE_SECONDS = 20
RETRY_SECONDS = 5


def run_api(host: str, port: int, workers: int) -> None:
    # Opened here first, so that a database that is away is reported in one line, and is migrated once.
    with open_desk(), _shared_metrics():
        address = address_of(host, free_port(host, [port]))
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
    """Workers map files in this folder, and would die of a full disk under it, so it is in memory."""
    in_memory = "/dev/shm" if sys.platform == "linux" else None
    with tempfile.TemporaryDirectory(prefix="rankdesk-metrics-", dir=in_memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            yield
        finally:
            del os.environ["PROMETHEUS_MULTIPROC_DIR"]


def worker() -> ASGIApp:
    from rankdesk.api.app import Api

    start_logging()
    if parent := multiprocessing.parent_process():
        threading.Thread(target=_stop_with, args=[parent], name="orphan watch", daemon=True).start()
        _leave_if_the_database_is_away()
    return Api().app


def _leave_if_the_database_is_away() -> None:
    """uvicorn replaces a worker that leaves, but stops all of them for one that fails to start."""
    try:
        with open_desk():
            return
    except UnavailableError as error:
        logging.getLogger(__name__).warning("A new worker will try again. %s", error)
    time.sleep(RETRY_SECONDS)
    sys.exit(1)


def _stop_with(parent: multiprocessing.process.BaseProcess) -> None:
    """Workers that outlived a killed server would keep its port from the next one."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
