"""Choosing the port that a server listens on, and writing its URL."""

import os
import socket
from collections.abc import Iterable

from rankdesk.core.errors import RankdeskError


def free_port(host: str, ports: Iterable[int]) -> int:
    """Return the first of `ports` that can be listened on, or raise with the reason the last could not."""
    for port in ports:
        try:
            with socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ):
                return port
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "unknown address"
    raise RankdeskError(f"Cannot listen on port {port} of {host}: {cause}. Choose another with --port.")


def server_url(host: str, port: int) -> str:
    """Return a server's HTTP URL, with brackets around an IPv6 host."""
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
