"""A real `rankdesk api` on loopback, with a key and its search log on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from uuid import uuid4

from benchmarks.peers.client import Client
from benchmarks.peers.queries import PeerQuery, Searcher
from rankdesk.admin.keys import Scope, create_key
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from tests.support.servers import running_api


@dataclass(frozen=True)
class Api:
    """A running API server, with a key that has all scopes."""

    port: int
    key: str
    process_id: int
    seconds_to_start: float

    def client(self) -> Client:
        return Client(self.port, f"Authorization: Bearer {self.key}\r\n")


@contextmanager
def serving(desk: Desk, workers: int, **settings: str) -> Iterator[Api]:
    """Run `rankdesk api` on the desk's embedded database. `settings` are environment variables."""
    key = create_key(desk, SYSTEM, f"Benchmark {uuid4().hex[:8]}", list(Scope))
    home, began = desk.settings.home, perf_counter()
    settings |= {"RANKDESK_HOME": str(home), "RANKDESK_DATABASE_URL": ""}
    with running_api(home.parent, workers, **settings) as server:
        yield Api(server.port, key, server.process.pid, perf_counter() - began)


def searcher(client: Client) -> Searcher:
    """Return a function that runs a query through the API."""

    def answer(query: PeerQuery) -> list[str]:
        path = (
            f"/api/v1/search?lat={query.centre.latitude}&lon={query.centre.longitude}&guests={query.guests}"
            f"&radius_miles={query.miles}&strategy={query.strategy}&visitor_id={id(query)}"
        )
        if query.max_price:
            path += f"&max_price={query.max_price}"
        if query.bedrooms:
            path += f"&bedrooms={query.bedrooms}"
        return [result["home_id"] for result in client.ask("GET", path)["results"]]

    return answer
