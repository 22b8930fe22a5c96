"""Time syncing to OpenSearch, and compare an API that searches it with one that searches memory.

    python -m benchmarks.opensearch FILES FOLDER OPENSEARCH

The arguments are those of benchmarks.peers. Both APIs get the same searches in turn, and a page that differs
between them is counted. OpenSearch has one node and a heap of 2 GB.
"""

import os
import signal
import subprocess
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from random import Random
from time import perf_counter
from urllib.parse import urlencode

import numpy as np
import psutil

from benchmarks.peers import stock
from benchmarks.peers.api import Api, serving
from benchmarks.peers.bench import peers_parser
from benchmarks.peers.client import Client
from benchmarks.peers.queries import FIRST_NIGHT
from rankdesk.store.desk import Desk
from strategies.base.markets import Market
from tests.services.opensearch_server import running_opensearch
from tests.support.servers import RANKDESK

STAY = {"check_in": str(FIRST_NIGHT + timedelta(100)), "check_out": str(FIRST_NIGHT + timedelta(103))}
SEARCHES = {
    "onion": {},
    "onion, dated": STAY,
    "onion, dated, with a price limit": STAY | {"max_price": "250"},
    "onion, three flexible days": STAY | {"flex_days": "3"},
    "onion, with name and price": {"fields": "name,price"},
    "priority": {"strategy": "priority"},
    "price": {"strategy": "price"},
    "revenue, with a keyword": {"strategy": "revenue", "keyword": "cozy"},
    "balanced": {"strategy": "balanced"},
}
ROUNDS, BOOKINGS = 200, 20


def search_path(markets: list[Market], random: Random, options: dict[str, str]) -> str:
    """Return the path of a search from a random point near a random market's centre."""
    lat, lon = (degrees + random.uniform(-0.05, 0.05) for degrees in random.choice(markets).centre)
    return f"/api/v1/search?{urlencode({'lat': lat, 'lon': lon, 'guests': random.randint(2, 6)} | options)}"


def time_sync(name: str, *options: str) -> None:
    began = perf_counter()
    process = subprocess.Popen([*RANKDESK, "opensearch", "sync", *options], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The sync failed.")
    cpu = f"{usage.ru_utime + usage.ru_stime:.1f} s of its own CPU"
    print(f"{name}: {perf_counter() - began:.1f} s, {cpu}", flush=True)


def time_searches(
    memory: Client, indexed: Client, markets: list[Market], random: Random, warm_ups: int
) -> None:
    for name, options in SEARCHES.items():
        for _ in range(warm_ups):
            indexed.ask("GET", search_path(markets, random, options))
        times, differing = np.zeros((2, ROUNDS)), 0
        for round_number in range(ROUNDS):
            path, pages = search_path(markets, random, options), []
            for row, client in enumerate((memory, indexed)):
                began = perf_counter()
                pages.append(client.ask("GET", path)["results"])
                times[row, round_number] = 1000 * (perf_counter() - began)
            differing += pages[0] != pages[1]
        (memory_median, median), p99 = np.median(times, axis=1), np.percentile(times[1], 99)
        figures = f"median {median:5.1f} ms, p99 {p99:5.1f}; from memory {memory_median:4.1f}"
        print(f"{name:<28} {figures}; {differing} of {ROUNDS} pages differ", flush=True)


def time_bookings(client: Client, path: str) -> None:
    times = []
    for _ in range(BOOKINGS):
        nights = {"home_id": client.ask("GET", path)["results"][0]["home_id"], **STAY}
        began = perf_counter()
        client.ask("POST", "/api/v1/availability", {"nights": [nights | {"available": False}]})
        while client.ask("GET", path)["results"][0]["home_id"] == nights["home_id"]:
            time.sleep(0.002)
        times.append(1000 * (perf_counter() - began))
        client.ask("POST", "/api/v1/availability", {"nights": [nights | {"available": True}]})
    print(f"A booking, until gone from the results: median {np.median(times):.0f} ms")


def megabytes(process_id: int) -> str:
    return f"{psutil.Process(process_id).memory_info().rss / 1e6:,.0f} MB"


def print_worker(name: str, api: Api) -> None:
    print(f"A worker {name}: ready in {api.seconds_to_start:.1f} s, {megabytes(api.process_id)} afterwards")


def measure(desk: Desk, cluster: Client, random: Random, warm_ups: int) -> None:
    time_sync("The first sync")
    time_sync("A sync with nothing to do")
    sizes = cluster.ask("GET", f"/{os.environ['RANKDESK_OPENSEARCH_INDEX']}/_stats/store")["_all"][
        "primaries"
    ]
    print(f"The index: {sizes['store']['size_in_bytes'] / 1e6:,.0f} MB")
    markets = desk.snapshot().markets
    with (
        serving(desk, 1) as memory,
        serving(desk, 1, RANKDESK_SEARCH_BACKEND="opensearch") as indexed,
        subprocess.Popen(
            [*RANKDESK, "opensearch", "sync", "--follow"], stderr=subprocess.DEVNULL
        ) as follower,
    ):
        try:
            time_searches(memory.client(), indexed.client(), markets, random, warm_ups)
            time_bookings(indexed.client(), search_path(markets, random, STAY))
            print_worker("on OpenSearch", indexed)
            print_worker("from memory", memory)
            print(f"sync --follow: {megabytes(follower.pid)}")
        finally:
            follower.terminate()


def main() -> None:
    parser = peers_parser(__doc__)
    parser.set_defaults(stocks=["6k", "1m"], warm=300)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_opensearch(options.opensearch.resolve(), Path(scratch), "2g") as port,
        closing(Client(port)) as cluster,
    ):
        for dataset in map(stock.DATASETS.__getitem__, options.stocks):
            stock.prepare(dataset, options.folder.resolve(), options.files)
            with stock.open_dataset(dataset, options.folder.resolve()) as desk:
                print(f"\n{dataset.homes:,} homes, load {os.getloadavg()[0]:.1f}")
                os.environ |= {
                    "RANKDESK_HOME": str(desk.settings.home),
                    "RANKDESK_DATABASE_URL": "",
                    "RANKDESK_OPENSEARCH_URL": f"http://127.0.0.1:{port}",
                    "RANKDESK_OPENSEARCH_INDEX": f"homes-{dataset.name}",
                }
                measure(desk, cluster, Random(options.seed), options.warm)


if __name__ == "__main__":
    main()
