"""A real `rankdesk api` on loopback, with a key and its search log on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from uuid import uuid4

from benchmarks.peers.client import Client
from benchmarks.peers.questions import Answerer, Question
from rankdesk.admin.keys import Scope, create_key
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from tests.support.servers import running_api


@dataclass(frozen=True)
class Api:
    port: int
    key: str
    process_id: int
    seconds_to_start: float

    def client(self) -> Client:
        return Client(self.port, f"Authorization: Bearer {self.key}\r\n")


@contextmanager
def serving(desk: Desk, workers: int, **settings: str) -> Iterator[Api]:
    key = create_key(desk, SYSTEM, f"Benchmark {uuid4().hex[:8]}", list(Scope))
    home, began = desk.settings.home, perf_counter()
    settings |= {"RANKDESK_HOME": str(home), "RANKDESK_DATABASE_URL": ""}
    with running_api(home.parent, workers, **settings) as server:
        yield Api(server.port, key, server.process.pid, perf_counter() - began)


def searcher(client: Client) -> Answerer:
    def answer(asked: Question) -> list[str]:
        path = (
            f"/api/v1/search?lat={asked.centre.latitude}&lon={asked.centre.longitude}&guests={asked.guests}"
            f"&radius_miles={asked.miles}&strategy={asked.strategy}&visitor_id={id(asked)}"
        )
        if asked.max_price:
            path += f"&max_price={asked.max_price}"
        if asked.bedrooms:
            path += f"&bedrooms={asked.bedrooms}"
        return [result["home_id"] for result in client.ask("GET", path)["results"]]

    return answer
