"""What one worker pays for a large catalog: the time until it is ready, its memory, and one-home changes.

    python -m benchmarks.peers.worker FILES FOLDER

Start and memory are those of a real `rankdesk api`. A change is timed from its request to the answer of a
search that shows it, so the figure includes the commit and any index that has to be made again.
"""

import argparse
import re
from collections.abc import Callable
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter
from typing import Any
from urllib.parse import urlencode

from benchmarks.peers import stock
from benchmarks.peers.api import Api, serving
from benchmarks.peers.client import Client
from benchmarks.peers.queries import FIRST_NIGHT
from benchmarks.peers.timing import print_head, print_row

ROUNDS = 5
STAY = {"check_in": FIRST_NIGHT + timedelta(100), "check_out": FIRST_NIGHT + timedelta(103)}
FIRST_SEARCHES: dict[str, dict[str, Any]] = {
    "plain": {},
    "dated": STAY,
    "by price": {"max_price": 200},
    "by tag": {"tags": "Wifi"},
    "by keyword": {"keyword": "cozy"},
}


def report(name: str, figure: float, unit: str, limit: float) -> None:
    print_row(name, f"{figure:,.0f} {unit}", f"{limit:,} {unit}" + (" MISSED" if figure >= limit else ""))


def report_memory(api: Api, when: str) -> None:
    status = Path(f"/proc/{api.process_id}/status").read_text()
    sizes = {name: int(size) * 1024 / 1e6 for name, size in re.findall(r"(Vm\w+):\s+(\d+) kB", status)}
    report(f"Memory {when}", sizes["VmRSS"], "MB", 1000)
    report("Peak until then", sizes["VmHWM"], "MB", 1000)


def milliseconds(work: Callable[..., object], *arguments: Any, **options: Any) -> float:
    began = perf_counter()
    work(*arguments, **options)
    return 1000 * (perf_counter() - began)


class Changes:
    """One-home changes through the API. Each kind's method makes one, and returns once a search shows it."""

    def __init__(self, client: Client, market: str) -> None:
        self._client, self._market, self._random = client, market, Random()

    def search(self, **options: Any) -> list[dict[str, Any]]:
        parameters = {
            "market": self._market,
            "radius_miles": 15,
            "fields": "price,latitude,longitude",
        } | options
        return self._client.ask("GET", f"/api/v1/search?{urlencode(parameters)}")["results"]

    def _change(self, path: str, batch: str, update: Any, has_arrived: Callable[[], bool]) -> None:
        self._client.ask("POST", f"/api/v1/{path}", {batch: [update], "reason": "Benchmark"})
        deadline = perf_counter() + 30
        while not has_arrived():
            if perf_counter() > deadline:
                raise SystemExit(f"No search shows {update}.")

    def _close(self, **nights: Any) -> None:
        home_id = self.search(**STAY)[0]["home_id"]
        update = {"home_id": home_id, **STAY, **nights}
        self._change("availability", "nights", update, lambda: self.search(**STAY)[0]["home_id"] != home_id)

    def booking(self) -> None:
        self._close(available=False)

    def minimum_stay(self) -> None:
        self._close(min_nights=7)

    def price(self) -> None:
        price = round(self._random.uniform(50, 500), 2)
        update = {"id": self.search()[0]["home_id"], "price": price}
        self._change("homes", "homes", update, lambda: bool(self.search(min_price=price, max_price=price)))

    def name(self) -> None:
        word = f"villa{self._random.getrandbits(60)}"
        update = {"id": self.search()[0]["home_id"], "name": f"Cozy {word}"}
        self._change("homes", "homes", update, lambda: bool(self.search(keyword=word)))

    def priority(self) -> None:
        home_id = self.search()[0]["home_id"]
        update = {"home_id": home_id, "score": 0}
        self._change("priorities", "priorities", update, lambda: self.search()[0]["home_id"] != home_id)

    def new_home(self) -> None:
        near = self.search()[0]
        lat, lon = (near[name] + self._random.uniform(-0.01, 0.01) for name in ("latitude", "longitude"))
        home_id = str(self._random.randrange(10**18, 10**19))
        update = {"id": home_id, "market": self._market, "latitude": lat, "longitude": lon, "capacity": 4}
        at_new_home = {"lat": lat, "lon": lon, "sort": "distance"}
        self._change("homes", "homes", update, lambda: self.search(**at_new_home)[0]["home_id"] == home_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, help="the folder of the Inside Airbnb files named in stock.py")
    parser.add_argument("folder", type=Path, help="where databases are kept between runs")
    parser.add_argument("--stock", choices=stock.DATASETS, default="1m")
    options = parser.parse_args()
    # A copy of its own, because the peers would not hear of the changes.
    dataset, folder = stock.DATASETS[options.stock], options.folder.resolve() / "changing"
    stock.prepare(dataset, folder, options.files)
    with (
        stock.open_dataset(dataset, folder) as desk,
        serving(desk, 1) as api,
        closing(api.client()) as client,
    ):
        print_head("Measure", "Figure", "Limit")
        report(f"Ready with {dataset.homes:,} homes", 1000 * api.seconds_to_start, "ms", 10_000)
        changes = Changes(client, f"City {Random().randrange(dataset.cities)}")
        for name, filters in FIRST_SEARCHES.items():
            report(f"First search, {name}", milliseconds(changes.search, **filters), "ms", 1000)
        report_memory(api, "when ready")
        for change in ("booking", "minimum_stay", "price", "name", "priority", "new_home"):
            times = [milliseconds(getattr(changes, change)) for _ in range(ROUNDS)]
            label = f"{change.replace('_', ' ').capitalize()}, worst of {ROUNDS} (median {median(times):.0f})"
            report(label, max(times), "ms", 1000)
        report_memory(api, "after the changes")


if __name__ == "__main__":
    main()
