"""Starting the product's own servers on loopback, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

RANKDESK = [sys.executable, "-P", "-m", "rankdesk"]


@dataclass
class Server:
    port: int
    process: subprocess.Popen
    log_file: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def log(self):
        return self.log_file.read_text()

    @contextmanager
    def without_tracebacks(self):
        before = len(self.log())
        yield self
        assert "Traceback" not in self.log()[before:]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@contextmanager
def running(command, port, folder, **settings):
    """Run a command from `folder`, with extra environment variables, from when it listens on `port`."""
    log_file = folder / f"server-{port}.log"
    with log_file.open("w") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 120
        while not _answers(port):
            assert process.poll() is None and time.monotonic() < deadline, log_file.read_text()
            time.sleep(0.02)
        yield Server(port, process, log_file)
    finally:
        process.terminate()
        process.wait(60)


def running_console(folder, **settings):
    port = free_port()
    return running([*RANKDESK, "serve", "--port", str(port)], port, folder, **settings)


def running_api(folder, workers=1, port=None, **settings):
    port = port or free_port()
    return running(
        [*RANKDESK, "api", "--port", str(port), "--workers", str(workers)], port, folder, **settings
    )


def _answers(port):
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"HEAD /favicon.png HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            return bool(connection.recv(1))
    except OSError:
        return False
