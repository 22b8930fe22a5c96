"""Running the worker as a process: standalone, or as a child of a server, whose pages it must not slow."""

import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rankdesk.admin.jobs.registry import JOBS
from rankdesk.core.errors import UnavailableError
from rankdesk.core.logs import log_and_suppress, start_logging
from rankdesk.store.desk import Desk
from rankdesk.store.tasks.children import start_child, when_orphaned
from rankdesk.store.tasks.worker import Worker

HEAD_START_SECONDS = 3  # lets the server draw its first page before the worker starts
RESTART_SECONDS = 10
GRACE_SECONDS = 10

log = logging.getLogger(__name__)


def work_until_stopped(desk: Desk, *, as_child: bool = False) -> None:
    """Run a worker until Ctrl-C or SIGTERM or, in a child, until the parent dies or closes its input."""
    start_logging()
    worker = Worker(desk, JOBS)

    def stop(*_: object) -> None:
        # In a thread, because a signal can arrive while this one holds the lock that `Worker.stop` needs.
        threading.Thread(target=_stop, args=[desk, worker], name="stopping", daemon=True).start()

    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, stop)
    if as_child:
        when_orphaned(stop)
    worker.run()


def _stop(desk: Desk, worker: Worker) -> None:
    """Let the worker finish its runs, but end the process if Postgres stops answering meanwhile."""
    worker.stop()
    try:
        while True:
            time.sleep(GRACE_SECONDS)
            with desk.read():
                pass
    except UnavailableError as error:
        log.warning("The worker stops now, and the next one takes up its run. %s", error)
        os._exit(1)


@contextmanager
def child_worker(desk: Desk) -> Iterator[None]:
    """Run a child worker during the block, and restart it if it exits, unless jobs are turned off."""
    stopping = threading.Event()
    supervisor = threading.Thread(
        target=_supervise_child, args=[desk, stopping], name="worker keeper", daemon=True
    )
    if desk.settings.jobs:
        supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        if supervisor.is_alive():
            supervisor.join()


def _supervise_child(desk: Desk, stopping: threading.Event) -> None:
    pause = HEAD_START_SECONDS
    while not stopping.wait(pause):
        with log_and_suppress("Running the worker"):
            _run_child(desk, stopping)
        pause = RESTART_SECONDS


def _run_child(desk: Desk, stopping: threading.Event) -> None:
    child = start_child(desk.settings, "worker", "--as-child")
    while child.poll() is None and not stopping.wait(1):
        pass
    try:
        child.communicate(timeout=GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        child.kill()  # its run is taken up again by the next worker
        child.wait()
    if not stopping.is_set():
        log.warning("The worker stopped with status %s, and will be started again.", child.returncode)
