"""How long the API takes over a kept-alive connection, with the key checked and every search logged.

    python -m benchmarks.api HOMES.csv

It also times how long a booking sent to one server takes to leave the results of another.
"""

import os
import random
import threading
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.served import Client, Site, options_of, stocked
from tests.support.servers import running_api, running_console

STAY = {"check_in": "2090-06-01", "check_out": "2090-06-04"}
DATED = "&check_in={check_in}&check_out={check_out}".format(**STAY)
WRITES_A_SECOND = 10


def report(name: str, times: list[float]) -> None:
    median, p99, worst = 1000 * np.percentile(times, [50, 99, 100])
    print(f"{name:<44} median {median:6.2f} ms, p99 {p99:6.2f}, worst {worst:6.1f}, of {len(times):,}")


def measure(name: str, client: Client, request: Callable[[], tuple[Any, ...]], rounds: int = 5000) -> None:
    times = []
    for asked in [request() for _ in range(rounds)]:
        start = time.perf_counter()
        client.json(*asked)
        times.append(time.perf_counter() - start)
    report(name, times)


def time_searches(site: Site, client: Client) -> None:
    measure("Health, which is the cost of HTTP alone", client, lambda: ("health",))
    for name, more, rounds in (
        ("onion", "", 8000),
        ("priority", "&strategy=priority", 5000),
        ("onion, dated", DATED, 3000),
        ("onion, six more fields", "&fields=name,price,currency,rating,latitude,longitude", 3000),
        ("onion, with map markers", "&cluster_zoom=11", 300),
    ):
        measure(f"Search, {name}", client, lambda more=more: (site.search(more),), rounds)

    def rerank() -> tuple[str, Any]:
        return "rerank", {"market": "Nashville", "home_ids": random.sample(site.home_ids, 200)}

    measure("Rerank, 200 homes", client, rerank, 1000)
    while (log := client.json("health")["search_log"])["waiting"]:
        time.sleep(0.1)
    print(f"Pages logged: {log['written']:,}; dropped: {log['dropped']:,}")


def time_batches(site: Site, client: Client) -> None:
    def batch(path: str, name: str, item: Callable[[str], Any]) -> None:
        more = {} if path == "events" else {"reason": "Benchmark"}
        for size, rounds in ((1, 40), (1000, 3)):
            measure(
                f"POST {path}, {size:,} at a time",
                client,
                lambda size=size: (path, {name: list(map(item, random.sample(site.home_ids, size)))} | more),
                rounds,
            )

    batch(
        "events", "events", lambda home: {"event_id": os.urandom(8).hex(), "type": "click", "home_id": home}
    )
    batch("homes", "homes", lambda home: {"id": home, "price": random.randrange(50, 900)})
    batch("priorities", "priorities", lambda home: {"home_id": home, "score": random.randrange(40, 60)})
    night = {"check_in": "2091-01-01", "check_out": "2091-01-05", "available": False}
    batch("availability", "nights", lambda home: {"home_id": home} | night)


def time_beside_writes(site: Site, client: Client, writer: Client) -> None:
    done = threading.Event()

    def write() -> None:
        while not done.wait(1 / WRITES_A_SECOND):
            night = {"check_in": "2092-01-01", "check_out": "2092-01-05", "available": False}
            writer.json("availability", {"nights": [{"home_id": random.choice(site.home_ids)} | night]})

    thread = threading.Thread(target=write)
    thread.start()
    try:
        measure(f"Search, beside about {WRITES_A_SECOND} bookings a second", client, lambda: (site.search(),))
    finally:
        done.set()
        thread.join()


def time_spreading(site: Site, writer: Client, reader: Client) -> None:
    search, times = site.search(DATED), []
    for _ in range(50):
        first = reader.json(search)["results"][0]["home_id"]
        start = time.perf_counter()
        writer.json("availability", {"nights": [{"home_id": first, "available": False, **STAY}]})
        while any(one["home_id"] == first for one in reader.json(search)["results"]):
            time.sleep(0.001)
        times.append(time.perf_counter() - start)
    report("Booking sent, until gone from another server", times)


def main() -> None:
    with stocked(options_of(__doc__).parse_args().homes) as site, running_api(site.folder) as api:
        print(f"{len(site.home_ids):,} homes, load {os.getloadavg()[0]:.1f}. One worker of rankdesk api:")
        client = Client(api.port, site.token)
        time_searches(site, client)
        time_beside_writes(site, client, Client(api.port, site.token))
        time_batches(site, client)
        with running_console(site.folder, RANKDESK_JOBS="false") as console:
            other = Client(console.port, site.token)
            measure("Search, onion, inside rankdesk serve", other, lambda: (site.search(),))
            time_spreading(site, client, other)


if __name__ == "__main__":
    main()
