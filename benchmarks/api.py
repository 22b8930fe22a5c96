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

from benchmarks.served import Client, Site, homes_parser, scratch_site
from tests.support.servers import running_api, running_console

STAY = {"check_in": "2090-06-01", "check_out": "2090-06-04"}
DATES_QUERY = "&check_in={check_in}&check_out={check_out}".format(**STAY)
WRITES_PER_SECOND = 10


def report(name: str, times: list[float]) -> None:
    median, p99, worst = 1000 * np.percentile(times, [50, 99, 100])
    print(f"{name:<44} median {median:6.2f} ms, p99 {p99:6.2f}, worst {worst:6.1f}, of {len(times):,}")


def measure(
    name: str, client: Client, make_request: Callable[[], tuple[Any, ...]], rounds: int = 5000
) -> None:
    """Time `rounds` requests and print their latency. `make_request` returns a path and any body."""
    times = []
    for arguments in [make_request() for _ in range(rounds)]:
        start = time.perf_counter()
        client.json(*arguments)
        times.append(time.perf_counter() - start)
    report(name, times)


def time_searches(site: Site, client: Client) -> None:
    measure("Health, which is the cost of HTTP alone", client, lambda: ("health",))
    for name, extra_query, rounds in (
        ("onion", "", 8000),
        ("priority", "&strategy=priority", 5000),
        ("onion, dated", DATES_QUERY, 3000),
        ("onion, six more fields", "&fields=name,price,currency,rating,latitude,longitude", 3000),
        ("onion, with map markers", "&cluster_zoom=11", 300),
    ):
        measure(
            f"Search, {name}",
            client,
            lambda extra_query=extra_query: (site.search_path(extra_query),),
            rounds,
        )

    def rerank() -> tuple[str, Any]:
        return "rerank", {"market": "Nashville", "home_ids": random.sample(site.home_ids, 200)}

    measure("Rerank, 200 homes", client, rerank, 1000)
    while (log := client.json("health")["search_log"])["waiting"]:
        time.sleep(0.1)
    print(f"Pages logged: {log['written']:,}; dropped: {log['dropped']:,}")


def time_batches(site: Site, client: Client) -> None:
    def time_route(path: str, name: str, make_item: Callable[[str], Any]) -> None:
        extra_fields = {} if path == "events" else {"reason": "Benchmark"}
        for size, rounds in ((1, 40), (1000, 3)):
            measure(
                f"POST {path}, {size:,} at a time",
                client,
                lambda size=size: (
                    path,
                    {name: list(map(make_item, random.sample(site.home_ids, size)))} | extra_fields,
                ),
                rounds,
            )

    time_route(
        "events", "events", lambda home: {"event_id": os.urandom(8).hex(), "type": "click", "home_id": home}
    )
    time_route("homes", "homes", lambda home: {"id": home, "price": random.randrange(50, 900)})
    time_route("priorities", "priorities", lambda home: {"home_id": home, "score": random.randrange(40, 60)})
    night = {"check_in": "2091-01-01", "check_out": "2091-01-05", "available": False}
    time_route("availability", "nights", lambda home: {"home_id": home} | night)


def time_under_writes(site: Site, client: Client, writer: Client) -> None:
    """Time searches while another thread keeps sending bookings."""
    done = threading.Event()

    def write() -> None:
        while not done.wait(1 / WRITES_PER_SECOND):
            night = {"check_in": "2092-01-01", "check_out": "2092-01-05", "available": False}
            writer.json("availability", {"nights": [{"home_id": random.choice(site.home_ids)} | night]})

    thread = threading.Thread(target=write)
    thread.start()
    try:
        measure(
            f"Search, beside about {WRITES_PER_SECOND} bookings a second",
            client,
            lambda: (site.search_path(),),
        )
    finally:
        done.set()
        thread.join()


def time_propagation(site: Site, writer: Client, reader: Client) -> None:
    """Time from sending a booking to one server until another stops returning that home."""
    search, times = site.search_path(DATES_QUERY), []
    for _ in range(50):
        top_home_id = reader.json(search)["results"][0]["home_id"]
        start = time.perf_counter()
        writer.json("availability", {"nights": [{"home_id": top_home_id, "available": False, **STAY}]})
        while any(result["home_id"] == top_home_id for result in reader.json(search)["results"]):
            time.sleep(0.001)
        times.append(time.perf_counter() - start)
    report("Booking sent, until gone from another server", times)


def main() -> None:
    with scratch_site(homes_parser(__doc__).parse_args().homes) as site, running_api(site.folder) as api:
        print(f"{len(site.home_ids):,} homes, load {os.getloadavg()[0]:.1f}. One worker of rankdesk api:")
        client = Client(api.port, site.token)
        time_searches(site, client)
        time_under_writes(site, client, Client(api.port, site.token))
        time_batches(site, client)
        with running_console(site.folder, RANKDESK_JOBS="false") as console:
            other = Client(console.port, site.token)
            measure("Search, onion, inside rankdesk serve", other, lambda: (site.search_path(),))
            time_propagation(site, client, other)


if __name__ == "__main__":
    main()
