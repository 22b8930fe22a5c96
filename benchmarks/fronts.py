"""Every view of the console and the everyday commands, on one market and on ten times its homes.

    python -m benchmarks.fronts HOMES.csv [--times 1 10] [--slowest 12]

A view is timed from the request to the end of its script, with no browser: the first time after a start, and
then about other homes and areas. A command is timed whole, with the database running.
"""

import csv
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.served import options_of, stocked
from benchmarks.tour import views
from rankdesk.actors import SYSTEM
from rankdesk.desk import Desk
from rankdesk.imports.homes import import_homes
from rankdesk.startup import open_desk
from tests.access.tab import open_tab
from tests.servers import RANKDESK, running_console

VISITS = 4
COMMANDS = (
    "rank --market {market}",
    "rank --market {market} --strategy revenue --keyword home",
    "rank --market {market} --strategy balanced --all --format json",
    "explain {home} --market {market}",
    "priority set {home} 80 --reason Timing",
    "priority needed {home} --market {market} --rank 10",
    "strategy publish priority",
    "compare onion revenue balanced --market {market}",
    "health",
    "history",
    "export homes",
    "export priorities {folder}/priorities.xlsx --market {market}",
    "jobs run rpv",
    "jobs run snapshots",
    "backup {folder}/backup",
)


def multiply(desk: Desk, folder: Path, times: int) -> None:
    """Add copies of every home, each up to 300 m away."""
    random, file = Random(0), folder / "more.csv"
    exported = subprocess.run([*RANKDESK, "export", "homes"], check=True, capture_output=True, text=True)
    homes = csv.DictReader(exported.stdout.removeprefix("\ufeff").splitlines(keepends=True))
    with file.open("w", newline="") as stream:
        writer = csv.DictWriter(stream, homes.fieldnames or ())
        writer.writeheader()
        for home in homes:
            for copy in range(1, times):
                moved = {
                    name: float(home[name]) + random.uniform(-0.002, 0.002)
                    for name in ("latitude", "longitude")
                }
                writer.writerow(home | moved | {"id": f"{home['id']}-{copy}"})
    import_homes(desk, SYSTEM, file)


def time_all(homes: Path, times: int, slowest: int) -> None:
    random, pages, commands = Random(), defaultdict(list), {}
    with stocked(homes) as site, open_desk() as desk:
        if times > 1:
            multiply(desk, site.folder, times)
        snapshot = desk.snapshot()
        (market,) = snapshot.markets
        with running_console(site.folder, RANKDESK_JOBS="false") as console, open_tab(console) as tab:
            for _ in range(VISITS):
                for name, address in views(random, snapshot, market).items():
                    began = time.perf_counter()
                    shown = tab.open(address)
                    pages[name + " *" * shown.has_progress].append(time.perf_counter() - began)
                    if shown.errors:
                        raise SystemExit(f"{address}: {shown.errors}")
        for line in COMMANDS:
            words = line.format(market=market.name, home=random.choice(site.home_ids), folder=site.folder)
            began = time.perf_counter()
            subprocess.run(
                [*RANKDESK, *words.split()], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
            )
            commands[line] = time.perf_counter() - began
    print(f"\n{len(snapshot.catalog.homes):,} homes. Seconds: first, then the median. * shows progress.")
    for name, own in sorted(pages.items(), key=lambda item: -max(item[1]))[:slowest]:
        print(f"  {own[0]:6.2f} {median(own[1:] or own):6.2f}  {name}")
    for line, seconds in sorted(commands.items(), key=lambda item: -item[1])[:slowest]:
        print(f"  {seconds:6.2f}         rankdesk {line}")


def main() -> None:
    parser = options_of(__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--slowest", type=int, default=12)
    options = parser.parse_args()
    for times in options.times:
        time_all(options.homes, times, options.slowest)


if __name__ == "__main__":
    main()
