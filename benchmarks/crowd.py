"""What twenty people in the console do to its pages, and to `rankdesk api` on the same machine and database.

    python -m benchmarks.crowd HOMES.csv [--people 20] [--pause 5] [--seconds 30] [--rounds 3]

Each person opens a random view, reads it for a random pause, and goes on. They are sockets with no browser,
so a page's time runs from the request to the end of its script. A site meanwhile sends 200 searches a second.
Quiet and crowded periods alternate.
"""

import os
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from random import Random
from types import SimpleNamespace

import numpy as np

from benchmarks.served import Client, Site, homes_parser, scratch_site
from benchmarks.tour import view_addresses
from rankdesk.store.startup import open_desk
from tests.console.access.tab import open_tab
from tests.support.servers import running_api, running_console

SEARCHES_PER_SECOND = 200
Visits = list[tuple[str, str]]


def simulate_person(port: int, visits: Visits, pause: float, until: float) -> list[tuple[str, float]]:
    """Open views as one person, until the epoch time `until`. Return each view's name and seconds."""
    random, times = Random(), []
    with open_tab(SimpleNamespace(port=port)) as tab:
        for name, address in visits:
            wait = random.expovariate(1 / pause) if pause else 0
            if time.time() + wait > until:
                break
            time.sleep(wait)
            began = time.perf_counter()
            if errors := tab.open(address).errors:
                raise SystemExit(f"{address}: {errors}")
            times.append((name, time.perf_counter() - began))
    return times


def simulate_crowd(port: int, tours: list[Visits], pause: float, until: float) -> list[tuple[str, float]]:
    """Simulate one person for each tour, concurrently, and return all their timings."""
    with ThreadPoolExecutor(len(tours)) as people:
        return [
            visit
            for visits in people.map(lambda tour: simulate_person(port, tour, pause, until), tours)
            for visit in visits
        ]


def time_searches(site: Site, client: Client, until: float) -> list[float]:
    """Send searches at a steady pace until the epoch time `until`, and return their milliseconds."""
    times = []
    while time.time() < until:
        path, began = site.search_path(), time.perf_counter()
        client.json(path)
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(1 / SEARCHES_PER_SECOND)
    return times


def main() -> None:
    parser = homes_parser(__doc__)
    for name, default in (("people", 20), ("pause", 5), ("seconds", 30), ("rounds", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, random = parser.parse_args(), Random()
    with (
        ProcessPoolExecutor(1, initializer=os.nice, initargs=(10,)) as browsers,  # really on other machines
        scratch_site(options.homes) as site,
        running_console(site.folder, RANKDESK_JOBS="false") as console,
        running_api(site.folder) as api,
        closing(Client(api.port, site.token)) as client,
    ):
        with open_desk() as desk:
            snapshot = desk.snapshot()

        def tour() -> Visits:
            visits = list(view_addresses(random, snapshot, snapshot.markets[0]).items())
            return random.sample(visits, len(visits))

        simulate_person(console.port, tour(), 0, np.inf)
        quiet, crowded, pages = [], [], defaultdict(list)
        for _ in range(options.rounds):
            tours = [tour() for _ in range(options.people)]
            quiet += time_searches(site, client, time.time() + options.seconds)
            until = time.time() + options.seconds
            visiting = browsers.submit(simulate_crowd, console.port, tours, options.pause, until)
            crowded += time_searches(site, client, until)
            for name, seconds in visiting.result():
                pages[name].append(seconds)
    before, after = (np.percentile(times, 99) for times in (quiet, crowded))
    print(f"API p99: {before:.2f} ms quiet, {after:.2f} ms crowded: {after / before:.2f}x (target 2)")
    page_times = np.concatenate(list(pages.values()))
    median, p95, worst = np.percentile(page_times, [50, 95, 100])
    print(f"{len(page_times)} pages: median {median:.2f} s, p95 {p95:.2f}, worst {worst:.2f}")
    print(f"{sum(page_times > 1)} took over the target of 1 s. The slowest:")
    for name, view_times in sorted(pages.items(), key=lambda item: -max(item[1]))[:6]:
        print(f"  {name:<26}median {np.median(view_times):.2f}, worst {max(view_times):.2f}")


if __name__ == "__main__":
    main()
