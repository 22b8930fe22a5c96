"""Finding and signalling the Postgres of a data folder, which may run in another container.

Another container has its own process ids and its own /tmp, so neither a missing process nor a missing socket
shows that a server has ended.
"""

import atexit
import fcntl
import os
import shutil
import signal
import socket
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psycopg

USER = "rankdesk"
PID_FILE = "postmaster.pid"
SOCKET_NAME = ".s.PGSQL.5432"
MAX_SOCKET_PATH_BYTES = 100  # bytes; the limit is 103 on macOS and 107 on Linux

_links: dict[Path, Path] = {}


class Postmaster(NamedTuple):
    """The server that a pid file names, which may be dead.

    `pid` and `socket_folder` are as the server sees them, in its own container.
    """

    pid: int
    socket_folder: Path
    status: str


def read_pid_file(data: Path) -> Postmaster | None:
    """Read the pid file of `data`. Returns None if it is absent or only partly written."""
    try:
        lines = (data / PID_FILE).read_text().splitlines()
        return Postmaster(int(lines[0]), Path(lines[4]), lines[7].strip())
    except (FileNotFoundError, IndexError, ValueError):
        return None


def is_listening(socket_folder: Path) -> bool:
    """Check whether a server listens on the socket in a folder."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)  # or a frozen server's full backlog would hold it up
        try:
            probe.connect(str(socket_folder / SOCKET_NAME))
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return True


def reachable_socket_folder(server: Postmaster, data: Path) -> Path | None:
    """Return a folder whose socket reaches the server: its own in /tmp, else the data folder, else None."""
    if is_listening(server.socket_folder):
        return server.socket_folder
    if (data / SOCKET_NAME).exists() and is_listening(shared := _short_path(data)):
        return shared
    return None


def _short_path(folder: Path) -> Path:
    """Return `folder`, or a symlink to it if its path is too long for a socket or has a comma.

    libpq would split the path at the comma.
    """
    if len(bytes(folder / SOCKET_NAME)) <= MAX_SOCKET_PATH_BYTES and "," not in str(folder):
        return folder
    if folder not in _links or not _links[folder].is_symlink():
        private = Path(tempfile.mkdtemp(prefix="rankdesk-link-", dir="/tmp"))
        atexit.register(shutil.rmtree, private, ignore_errors=True)
        _links[folder] = private / "socket"
        _links[folder].symlink_to(folder.absolute())
    return _links[folder]


def may_have_lockless_server(data: Path, log: Path) -> bool:
    """Check whether a server that holds no `server.lock`, as in the first release, may still be running.

    Each of its processes has the log open for writing, and Linux refuses a lease on such a file in every
    namespace. Other systems have no namespaces, so Postgres's own check of its pid file is enough there.
    """
    if (server := read_pid_file(data)) and is_listening(server.socket_folder):
        return True
    if sys.platform != "linux" or not (data / PID_FILE).exists():
        return False
    try:
        with log.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease's usual signal is fatal
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return True
    except OSError:  # with no log or no leases, only a reboot is proof
        import psutil

        return (data / PID_FILE).stat().st_mtime > psutil.boot_time()
    return False


def request_shutdown(server: Postmaster, socket_folder: Path) -> None:
    """Ask for a fast shutdown. A server that this process cannot signal is told to signal itself."""
    with suppress(OSError):
        if pid := _local_pid(server, socket_folder):
            os.kill(pid, signal.SIGINT)
            return
    address = {"host": str(socket_folder), "port": "5432", "user": USER, "dbname": "postgres"}
    with (
        suppress(psycopg.Error),  # the shutdown ends this session too
        psycopg.connect(psycopg.conninfo.make_conninfo(**address), connect_timeout=2) as connection,
    ):
        connection.execute(f"COPY (SELECT WHERE false) TO PROGRAM 'kill -INT {server.pid}'")


def _local_pid(server: Postmaster, socket_folder: Path) -> int:
    """Ask the kernel for the listening server's id in this process's namespace. It is 0 if it has none."""
    if sys.platform != "linux":
        return server.pid
    credentials = struct.Struct("iII")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        probe.connect(str(socket_folder / SOCKET_NAME))
        return credentials.unpack(probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size))[
            0
        ]
