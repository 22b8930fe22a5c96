"""A private Postgres in the data folder. Processes share one server, and the last one out stops it."""

import fcntl
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from rankdesk.database import USE_ANOTHER
from rankdesk.database.programs import Programs
from rankdesk.errors import RankdeskError, UnavailableError

USER = "rankdesk"
SOCKET_NAME = ".s.PGSQL.5432"
RUN_PREFIX = "rankdesk-postgres-"
PATIENCE_SECONDS = 120
DYING_SECONDS = 5
LEAST_ROOM = 50_000_000  # a new database takes about this much


class Server(NamedTuple):
    pid: int
    sockets: Path
    status: str


@contextmanager
def embedded_postgres(home: Path) -> Iterator[Path]:
    """Join the server of `home`, starting it if need be, and yield the folder of its socket."""
    data = home / "postgres"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        users = (home / "users.lock").open("a")
    except OSError as error:
        raise RankdeskError(f"Cannot use {home} as the data folder: {error.strerror}.") from None
    with users:
        with _one_at_a_time(home):
            server = _running(data) or _start(home, data)
            fcntl.flock(users, fcntl.LOCK_SH)
        try:
            yield server.sockets
        finally:
            with suppress(FileNotFoundError), _one_at_a_time(home):
                if _is_last(users):
                    _stop(data)
                fcntl.flock(users, fcntl.LOCK_UN)


def revive(home: Path) -> Path:
    """For a process that has joined: the folder of the socket now, starting the server again if it died."""
    data = home / "postgres"
    if not data.exists():
        raise UnavailableError(f"The database is not available: {data} is gone.")
    with _one_at_a_time(home):
        return (_running(data) or _start(home, data)).sockets


@contextmanager
def _one_at_a_time(home: Path) -> Iterator[None]:
    with (home / "start.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _is_last(users: IO[str]) -> bool:
    try:
        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _recorded(data: Path) -> Server | None:
    """The server that Postgres's own pid file names. It may be dead."""
    try:
        lines = (data / "postmaster.pid").read_text().splitlines()
        return Server(int(lines[0]), Path(lines[4]), lines[7].strip())
    except (FileNotFoundError, IndexError, ValueError):
        return None


def _running(data: Path) -> Server | None:
    server = _recorded(data)
    with socket.socket(socket.AF_UNIX) as probe:
        return server if server and probe.connect_ex(str(server.sockets / SOCKET_NAME)) == 0 else None


def _start(home: Path, data: Path) -> Server:
    if crashed := _recorded(data):
        _wait_for_end(crashed, data)
        _remove_run_folder(crashed)
    # Not under TMPDIR: a socket's path is limited to about 100 bytes, and another account may need it.
    run = Path(tempfile.mkdtemp(prefix=RUN_PREFIX, dir="/tmp"))
    log = home / "postgres.log"
    try:
        programs = Programs(run)
        sockets = programs.private_folder(run / "socket")
        with open(log, "w", opener=lambda path, flags: os.open(path, flags | os.O_APPEND, 0o600)) as output:
            if not data.exists():
                _create(programs, data, output)
            options = ["-k", str(sockets), "-p", "5432", "-c", "listen_addresses=", "-c", "jit=off"]
            process = programs.start("postgres", data, options, output)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if (server := _recorded(data)) and server.pid == process.pid and server.status == "ready":
                # A dead server that nobody has waited for still holds its id, and so blocks the next one.
                threading.Thread(target=process.wait, name="postgres", daemon=True).start()
                return server
            time.sleep(0.003)
        process.terminate()
        raise subprocess.SubprocessError
    except (OSError, subprocess.SubprocessError) as error:
        shutil.rmtree(run)
        if shutil.disk_usage(home).free < LEAST_ROOM:
            cause = f"the disk of {home} is full. Free some space, and try again."
        else:
            cause = f"{str(error) or _last_complaint(log)}. {USE_ANOTHER}"
        raise UnavailableError(f"The embedded Postgres did not start: {cause}") from None


def _wait_for_end(server: Server, data: Path) -> None:
    """Postgres will not start while anything is left of the last one.

    Its process id is held for a moment after a kill, and a child that is busy first finishes its statement.
    """
    import psutil

    def has_children() -> bool:
        child = {"name": "postgres", "cwd": str(data.resolve())}
        return any(process.info == child for process in psutil.process_iter(list(child)))

    began = time.monotonic()
    while psutil.pid_exists(server.pid):
        if time.monotonic() - began > DYING_SECONDS:
            return
        time.sleep(0.02)
    while has_children() and time.monotonic() - began < PATIENCE_SECONDS:
        time.sleep(0.1)


def _create(programs: Programs, data: Path, output: IO[str]) -> None:
    """Make the data folder under another name first, so that an interrupted start leaves no half of one."""
    unfinished = data.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    options = ["--username", USER, "--auth", "trust", "--encoding", "UTF8", "--no-locale"]
    if programs.start("initdb", programs.private_folder(unfinished), options, output).wait():
        raise subprocess.SubprocessError
    unfinished.rename(data)


def _last_complaint(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()
    return next((line for line in lines if re.search("FATAL|error|^initdb:", line)), f"see {log}")


def _stop(data: Path) -> None:
    if server := _running(data):
        os.kill(server.pid, signal.SIGINT)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (data / "postmaster.pid").exists() and time.monotonic() < deadline:
            time.sleep(0.003)
        _remove_run_folder(server)


def _remove_run_folder(server: Server) -> None:
    if server.sockets.parent.name.startswith(RUN_PREFIX):
        shutil.rmtree(server.sockets.parent, ignore_errors=True)
