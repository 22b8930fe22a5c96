"""The embedded Postgres in the data folder. Processes share one server, and the last to leave stops it.

Three file locks in `home`, Rankdesk's data folder, coordinate this, across containers too:

- `start.lock` is held while a process joins, starts or stops the server.
- `users.lock` is shared by the processes that have joined.
- `server.lock` is inherited by every process of the server, so the kernel frees it when the last has ended.
  Only its holder may start a server. It holds the path of that server's run folder.
"""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from rankdesk.core.database import EXTERNAL_POSTGRES_HINT
from rankdesk.core.database.postmaster import (
    PID_FILE,
    SOCKET_NAME,
    USER,
    is_listening,
    may_have_lockless_server,
    reachable_socket_folder,
    read_pid_file,
    request_shutdown,
)
from rankdesk.core.database.programs import PostgresLauncher
from rankdesk.core.errors import RankdeskError, UnavailableError

__all__ = ["USER", "embedded_postgres", "restart_if_dead"]

DATA, LOG, SERVER_LOCK = "postgres", "postgres.log", "server.lock"
RUN_PREFIX = "rankdesk-postgres-"
TIMEOUT_SECONDS = 120
DYING_SECONDS = 5
MIN_FREE_BYTES = 50_000_000  # a new database takes about this much
OPTIONS = ("-p", "5432", "-c", "listen_addresses=", "-c", "unix_socket_permissions=0700", "-c", "jit=off")


@contextmanager
def embedded_postgres(home: Path) -> Iterator[Path]:
    """Join the server of `home`, starting it if need be, and yield the folder of its socket."""
    with ExitStack() as stack:
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            users_lock = stack.enter_context((home / "users.lock").open("a+"))
            with _start_lock(home):
                socket_folder = _join_or_start(home)
                fcntl.flock(users_lock, fcntl.LOCK_SH)
        except OSError as error:
            raise RankdeskError(f"Cannot use {home} as the data folder: {error.strerror}.") from None
        try:
            yield socket_folder
        finally:
            with suppress(FileNotFoundError), _start_lock(home):
                if _try_lock(users_lock):
                    _stop(home)
                fcntl.flock(users_lock, fcntl.LOCK_UN)


def restart_if_dead(home: Path) -> Path:
    """Restart the server if it has died, and return its socket's folder. The caller must have joined."""
    if not (home / DATA).exists():
        raise UnavailableError(f"The database is not available: {home / DATA} is gone.")
    with _start_lock(home):
        return _join_or_start(home)


@contextmanager
def _start_lock(home: Path) -> Iterator[None]:
    with (home / "start.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _join_or_start(home: Path) -> Path:
    """Return the socket folder of the running server, or start one once the last has fully ended.

    It waits for a server that is starting or stopping, and for a killed server's busy backend.
    """
    data, started_at = home / DATA, time.monotonic()
    # The file is closed but never unlocked, because that would release the server's inherited lock too.
    with (home / SERVER_LOCK).open("a+") as lock:
        while True:
            is_free, server = _try_lock(lock), read_pid_file(data)
            lock.seek(0)
            last_run_folder = Path(lock.read())
            if is_free and server and server.socket_folder.parent == last_run_folder:
                # The server has ended. Postgres would mistake a process that reuses its id for a running
                # server.
                (data / PID_FILE).unlink()
            if is_free and not may_have_lockless_server(data, home / LOG):
                _remove_run_folder(server.socket_folder.parent if server else last_run_folder)
                return _start(home, lock)
            socket_folder = server and reachable_socket_folder(server, data)
            if server and socket_folder and server.status == "ready":
                return socket_folder
            if time.monotonic() - started_at > (
                DYING_SECONDS if is_free and not socket_folder else TIMEOUT_SECONDS
            ):
                remedy = f" If none is running anywhere, delete {data / PID_FILE}." if is_free else ""
                raise UnavailableError(
                    f"The database is not available: a Postgres that cannot be reached from here is using "
                    f"{data}. Stop it, or the container that it runs in, and try again.{remedy}"
                )
            time.sleep(0.02)


def _start(home: Path, lock: IO[str]) -> Path:
    """Start a server that inherits `lock`, wait until it is ready, and return its socket's folder."""
    data, log = home / DATA, home / LOG
    # Not under TMPDIR: a socket's path is limited to about 100 bytes, and another account may need it.
    run_folder = Path(tempfile.mkdtemp(prefix=RUN_PREFIX, dir="/tmp"))
    try:
        lock.truncate(0)
        os.write(lock.fileno(), bytes(run_folder))
        programs = PostgresLauncher(run_folder, lock)
        socket_folder = programs.make_private_folder(run_folder / "socket")
        with open(log, "w", opener=lambda path, flags: os.open(path, flags | os.O_APPEND, 0o600)) as output:
            if not data.exists():
                _init_data_folder(programs, data, output)
            (data / f"{SOCKET_NAME}.lock").unlink(missing_ok=True)
            # The second socket, in the data folder, is for other containers. Postgres does without it on a
            # file system that can hold none.
            process = programs.start("postgres", data, ["-k", f"{socket_folder},.", *OPTIONS], output)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if read_pid_file(data) == (process.pid, socket_folder, "ready"):
                threading.Thread(target=process.wait, name="postgres", daemon=True).start()  # reaps it
                return socket_folder
            time.sleep(0.003)
        process.terminate()
        raise subprocess.SubprocessError
    except (OSError, subprocess.SubprocessError) as error:
        shutil.rmtree(run_folder)
        if shutil.disk_usage(home).free < MIN_FREE_BYTES:
            cause = f"the disk of {home} is full. Free some space, and try again."
        else:
            cause = f"{str(error) or _logged_error(log)}. {EXTERNAL_POSTGRES_HINT}"
        raise UnavailableError(f"The embedded Postgres did not start: {cause}") from None


def _init_data_folder(programs: PostgresLauncher, data: Path, output: IO[str]) -> None:
    """Run initdb under a temporary name, so that an interrupted start leaves no partial data folder."""
    unfinished = data.with_suffix(".new")
    shutil.rmtree(unfinished, ignore_errors=True)
    options = ["--username", USER, "--auth", "trust", "--encoding", "UTF8", "--no-locale"]
    if programs.start("initdb", programs.make_private_folder(unfinished), options, output).wait():
        raise subprocess.SubprocessError
    unfinished.rename(data)


def _logged_error(log: Path) -> str:
    lines = log.read_text(errors="replace").splitlines()
    return next((line for line in lines if re.search("FATAL|error|^initdb:", line)), f"see {log}")


def _stop(home: Path) -> None:
    """Stop the server and wait for it to end. A frozen one, which does not begin to stop, is left running."""
    data = home / DATA
    if not (server := read_pid_file(data)) or not (socket_folder := reachable_socket_folder(server, data)):
        return
    request_shutdown(server, socket_folder)
    if _wait_until(lambda: read_pid_file(data) != server, DYING_SECONDS) and _wait_until(
        lambda: not (data / PID_FILE).exists(), TIMEOUT_SECONDS
    ):
        _remove_run_folder(server.socket_folder.parent)


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.003)
    return True


def _remove_run_folder(run_folder: Path) -> None:
    """Remove an ended server's run folder. A copy of a home names the original's, which may be in use."""
    if run_folder.name.startswith(RUN_PREFIX) and not is_listening(run_folder / "socket"):
        shutil.rmtree(run_folder, ignore_errors=True)
