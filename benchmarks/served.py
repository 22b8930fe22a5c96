"""What the API benchmarks share: a temporary Rankdesk with one market, and a light client."""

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
    """A temporary Rankdesk: its folder, an API key with all scopes, and its market's homes and centre."""

    folder: Path
    token: str
    home_ids: list[str]
    centre: Point

    def search_path(self, extra_query: str = "") -> str:
        """Return the path of a new random search: 15 miles around a point near the centre, for a party."""
        lat, lon = (degrees + random.uniform(-0.05, 0.05) for degrees in self.centre)
        guest = f"guests={random.randint(2, 6)}&visitor_id=v{random.randrange(9999)}"
        return f"search?lat={lat:.6f}&lon={lon:.6f}&{guest}{extra_query}"


def homes_parser(description: str | None) -> argparse.ArgumentParser:
    """Return an argument parser that takes the file of homes."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    return parser


@contextmanager
def scratch_site(homes: Path) -> Iterator[Site]:
    """Import homes into a temporary RANKDESK_HOME. Its database is left stopped, for a server to start."""
    with scratch_home() as folder:
        with open_desk() as desk:
            import_homes(desk, SYSTEM, homes, "Nashville")
            token, snapshot = create_key(desk, SYSTEM, "Benchmark", list(Scope)), desk.snapshot()
        yield Site(folder, token, list(snapshot.catalog.homes["id"]), snapshot.markets[0].centre)


class Client(client.Client):
    def __init__(self, port: int, token: str) -> None:
        super().__init__(port, f"Authorization: Bearer {token}\r\n")

    def json(self, path: str, *body: Any) -> Any:
        """GET an API path, or POST `body` to it, and return the JSON.

        Any status but 200 raises `RuntimeError`.
        """
        return self.ask("POST" if body else "GET", f"/api/v1/{path}", *body)

    def status(self, path: str, *body: Any) -> int:
        """Send a request as `json` does, and return only its HTTP status."""
        with suppress(RuntimeError):
            self.json(path, *body)
        return self._status
