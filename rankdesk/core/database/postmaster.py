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
LONGEST_SOCKET_PATH = 100  # bytes; the limit is 103 on macOS and 107 on Linux

_links: dict[Path, Path] = {}


class Postmaster(NamedTuple):
    """The server that Postgres's pid file names. It may be dead. `pid` and `sockets` are as it sees them."""

    pid: int
    sockets: Path
    status: str


def read_pid_file(data: Path) -> Postmaster | None:
    """Read the pid file of `data`. Gives None if it is absent or not yet whole."""
    try:
        lines = (data / PID_FILE).read_text().splitlines()
        return Postmaster(int(lines[0]), Path(lines[4]), lines[7].strip())
    except (FileNotFoundError, IndexError, ValueError):
        return None


def is_listening(sockets: Path) -> bool:
    """Check whether a server listens on the socket in a folder."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)  # or a frozen server's full backlog would hold it up
        try:
            probe.connect(str(sockets / SOCKET_NAME))
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return True


def reachable_sockets(server: Postmaster, data: Path) -> Path | None:
    """Find a folder in which this process reaches the server: its own in /tmp, else the data folder."""
    if is_listening(server.sockets):
        return server.sockets
    if (data / SOCKET_NAME).exists() and is_listening(shared := _short_path(data)):
        return shared
    return None


def _short_path(folder: Path) -> Path:
    """Give `folder` itself, or a link to it if libpq cannot take its path, which it also splits at commas."""
    if len(bytes(folder / SOCKET_NAME)) <= LONGEST_SOCKET_PATH and "," not in str(folder):
        return folder
    if folder not in _links or not _links[folder].is_symlink():
        private = Path(tempfile.mkdtemp(prefix="rankdesk-link-", dir="/tmp"))
        atexit.register(shutil.rmtree, private, ignore_errors=True)
        _links[folder] = private / "socket"
        _links[folder].symlink_to(folder.absolute())
    return _links[folder]


def may_run_unlocked(data: Path, log: Path) -> bool:
    """Check whether any process may be left of a server that holds no lock, as the first release's did not.

    Each of them has the log open for writing, and Linux refuses a lease on such a file in every namespace.
    Other systems have no namespaces, so Postgres's own check of its pid file is enough there.
    """
    if (server := read_pid_file(data)) and is_listening(server.sockets):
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


def request_shutdown(server: Postmaster, sockets: Path) -> None:
    """Ask for a fast shutdown. A server that this process cannot signal is told to signal itself."""
    with suppress(OSError):
        if pid := _local_pid(server, sockets):
            os.kill(pid, signal.SIGINT)
            return
    address = {"host": str(sockets), "port": "5432", "user": USER, "dbname": "postgres"}
    with (
        suppress(psycopg.Error),  # the shutdown ends this session too
        psycopg.connect(psycopg.conninfo.make_conninfo(**address), connect_timeout=2) as connection,
    ):
        connection.execute(f"COPY (SELECT WHERE false) TO PROGRAM 'kill -INT {server.pid}'")


def _local_pid(server: Postmaster, sockets: Path) -> int:
    """Ask the kernel for the listening server's id in this process's namespace. It is 0 if it has none."""
    if sys.platform != "linux":
        return server.pid
    credentials = struct.Struct("iII")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        probe.connect(str(sockets / SOCKET_NAME))
        return credentials.unpack(probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, credentials.size))[
            0
        ]
