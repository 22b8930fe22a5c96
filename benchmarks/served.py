"""What the API's scripts share: a temporary Rankdesk with one market, and a light client."""

import argparse
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers import client
from benchmarks.scratch import scratch_home
from rankdesk.admin.keys import Scope, create_key
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.store.startup import open_desk
from strategies.base.geo import Point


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
    with scratch_home() as folder:
        with open_desk() as desk:
            import_homes(desk, SYSTEM, homes, "Nashville")
            token, snapshot = create_key(desk, SYSTEM, "Benchmark", list(Scope)), desk.snapshot()
        yield Site(folder, token, list(snapshot.catalog.homes["id"]), snapshot.markets[0].centre)


class Client(client.Client):
    def __init__(self, port: int, token: str) -> None:
        super().__init__(port, f"Authorization: Bearer {token}\r\n")

    def json(self, path: str, *sent: Any) -> Any:
        """It raises `RuntimeError` for any status but 200."""
        return self.ask("POST" if sent else "GET", f"/api/v1/{path}", *sent)

    def status(self, path: str, *sent: Any) -> int:
        with suppress(RuntimeError):
            self.json(path, *sent)
        return self._status
