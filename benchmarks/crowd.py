"""What twenty people in the console do to its pages, and to `rankdesk api` on the same machine and database.

    python -m benchmarks.crowd HOMES.csv [--people 20] [--pause 5] [--seconds 30] [--rounds 3]

Each person opens a random view, reads it for a random pause, and goes on. They are sockets with no browser,
so a page's time runs from the request to the end of its script. A site meanwhile sends 200 searches a second.
Quiet and crowded spells take turns.
"""

import os
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from random import Random
from types import SimpleNamespace

import numpy as np

from benchmarks.served import Client, Site, options_of, stocked
from benchmarks.tour import views
from rankdesk.store.startup import open_desk
from tests.console.access.tab import open_tab
from tests.support.servers import running_api, running_console

SEARCHES_A_SECOND = 200
Visits = list[tuple[str, str]]


def person(port: int, visits: Visits, pause: float, until: float) -> list[tuple[str, float]]:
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


def crowd(port: int, tours: list[Visits], pause: float, until: float) -> list[tuple[str, float]]:
    with ThreadPoolExecutor(len(tours)) as people:
        return [one for own in people.map(lambda own: person(port, own, pause, until), tours) for one in own]


def searches(site: Site, client: Client, until: float) -> list[float]:
    times = []
    while time.time() < until:
        path, began = site.search(), time.perf_counter()
        client.json(path)
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(1 / SEARCHES_A_SECOND)
    return times


def main() -> None:
    parser = options_of(__doc__)
    for name, usual in (("people", 20), ("pause", 5), ("seconds", 30), ("rounds", 3)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    options, random = parser.parse_args(), Random()
    with (
        ProcessPoolExecutor(1, initializer=os.nice, initargs=(10,)) as browsers,  # which would be elsewhere
        stocked(options.homes) as site,
        running_console(site.folder, RANKDESK_JOBS="false") as console,
        running_api(site.folder) as api,
        closing(Client(api.port, site.token)) as client,
    ):
        with open_desk() as desk:
            snapshot = desk.snapshot()

        def tour() -> Visits:
            every = list(views(random, snapshot, snapshot.markets[0]).items())
            return random.sample(every, len(every))

        person(console.port, tour(), 0, np.inf)
        quiet, crowded, pages = [], [], defaultdict(list)
        for _ in range(options.rounds):
            tours = [tour() for _ in range(options.people)]
            quiet += searches(site, client, time.time() + options.seconds)
            until = time.time() + options.seconds
            visiting = browsers.submit(crowd, console.port, tours, options.pause, until)
            crowded += searches(site, client, until)
            for name, seconds in visiting.result():
                pages[name].append(seconds)
    before, after = (np.percentile(times, 99) for times in (quiet, crowded))
    print(f"API p99: {before:.2f} ms quiet, {after:.2f} ms crowded: {after / before:.2f}x (target 2)")
    every = np.concatenate(list(pages.values()))
    median, p95, worst = np.percentile(every, [50, 95, 100])
    print(f"{len(every)} pages: median {median:.2f} s, p95 {p95:.2f}, worst {worst:.2f}")
    print(f"{sum(every > 1)} took over the target of 1 s. The slowest:")
    for name, own in sorted(pages.items(), key=lambda item: -max(item[1]))[:6]:
        print(f"  {name:<26}median {np.median(own):.2f}, worst {max(own):.2f}")


if __name__ == "__main__":
    main()
