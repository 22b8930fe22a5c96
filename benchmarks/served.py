"""What the API's scripts share: a temporary Rankdesk with one market, and a light client."""

import argparse
import json
import os
import random
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rankdesk.actors import SYSTEM
from rankdesk.imports.homes import import_homes
from rankdesk.keys import Scope, create_key
from rankdesk.startup import open_desk
from strategies.geo import Point


@dataclass(frozen=True)
class Site:
    folder: Path
    token: str
    home_ids: list[str]
    centre: Point

    def search(self, more: str = "") -> str:
        """A search that no other is like: 15 miles around a spot near the centre, for a party."""
        lat, lon = (degrees + random.uniform(-0.05, 0.05) for degrees in self.centre)
        guest = f"guests={random.randint(2, 6)}&visitor_id=v{random.randrange(9999)}"
        return f"search?lat={lat:.6f}&lon={lon:.6f}&{guest}{more}"


def options_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    return parser


@contextmanager
def stocked(homes: Path) -> Iterator[Site]:
    """It becomes RANKDESK_HOME. Its database is stopped, for a server to start."""
    os.environ.pop("RANKDESK_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["RANKDESK_HOME"] = folder
        with open_desk() as desk:
            import_homes(desk, SYSTEM, homes, "Nashville")
            token, snapshot = create_key(desk, SYSTEM, "Benchmark", list(Scope)), desk.snapshot()
        yield Site(Path(folder), token, snapshot.catalog.homes["id"].tolist(), snapshot.markets[0].centre)


class Client:
    """One kept-alive connection. The usual clients take longer than the search that they would time."""

    def __init__(self, port: int, token: str) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = self._socket.makefile("rb")
        self._headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"

    def ask(self, path: str, sent: Any = None) -> tuple[int, bytes]:
        method, body = ("GET", "") if sent is None else ("POST", json.dumps(sent))
        head = f"{method} /api/v1/{path} HTTP/1.1\r\n{self._headers}Content-Length: {len(body)}\r\n\r\n"
        self._socket.sendall((head + body).encode())
        status, length = self._reader.readline(), 0
        while (line := self._reader.readline()).strip():
            if line.startswith(b"content-length:"):
                length = int(line[15:])
        answer = self._reader.read(length)
        if not line or len(answer) < length:
            raise ConnectionResetError
        return int(status[9:12]), answer

    def json(self, path: str, sent: Any = None) -> Any:
        status, answer = self.ask(path, sent)
        assert status == 200, answer
        return json.loads(answer)
