"""Time every command, console view and API route, on one market and on ten times its homes.

    python -m benchmarks.fronts HOMES.csv [--times 1 10] [--slowest 12] [--opensearch PREFIX]

The commands go first, and import generated history. Each is timed whole, with the database running. A view is
timed from the request to the end of its script, with no browser. Views and routes are timed the first time
after a start, and then about other homes and areas. OpenSearch's commands need its installation's prefix.
"""

import io
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from random import Random
from statistics import median

import pandas as pd

from benchmarks.calls import api_requests
from benchmarks.cli_cases import CLI_CASES, LAST_CLI_CASES, time_command
from benchmarks.history_files import write_history_files
from benchmarks.served import Client, Site, homes_parser, scratch_site
from benchmarks.tour import view_addresses
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.exports import export_homes
from rankdesk.merchandising.history import list_changes
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from tests.console.access.tab import open_tab
from tests.services.opensearch_server import running_opensearch
from tests.support.servers import running_api, running_console

VISITS = 4
NEED_OPENSEARCH = ("opensearch sync", "opensearch status")

Times = dict[str, list[float]]


def exported_homes(desk: Desk) -> pd.DataFrame:
    export_homes(desk, SYSTEM, text := io.StringIO(), None)
    text.seek(0)
    return pd.read_csv(text, dtype={"id": str, "owner_id": str, "area": str})


def time_commands(lines: list[str], desk: Desk, site: Site, market: str, random: Random) -> Times:
    timings, home = {}, random.choice(site.home_ids)
    for number, line in enumerate(lines):
        if "RANKDESK_OPENSEARCH_URL" in os.environ or not line.startswith(NEED_OPENSEARCH):
            filled = line.format(market=market, home=home, change=list_changes(desk, SYSTEM, limit=1)[0].id)
            label = f"{line}, again" if line in lines[:number] else line
            timings[label] = list(time_command(filled, site.folder))
    return timings


def time_views(desk: Desk, site: Site, random: Random) -> Times:
    timings, snapshot = defaultdict(list), desk.snapshot()
    with running_console(site.folder, RANKDESK_JOBS="false") as console, open_tab(console) as tab:
        for _ in range(VISITS):
            for name, address in view_addresses(random, snapshot, snapshot.markets[0]).items():
                began = time.perf_counter()
                shown = tab.open(address)
                timings[f"{name} *" if shown.has_progress else name].append(time.perf_counter() - began)
                if shown.errors:
                    raise SystemExit(f"{address}: {shown.errors}")
    return timings


def time_routes(site: Site, market: str, random: Random) -> Times:
    timings = defaultdict(list)
    with running_api(site.folder) as api, closing(Client(api.port, site.token)) as client:
        for _ in range(VISITS):
            for name, request in api_requests(random, site, market).items():
                began = time.perf_counter()
                client.json(*request)
                timings[name].append(time.perf_counter() - began)
    return timings


def print_slowest(title: str, timings: Times, slowest: int) -> None:
    """Print the slowest entries, each with its first figure and the median of the others."""
    print(f"{len(timings)} {title}")
    for name, seconds in sorted(timings.items(), key=lambda item: -max(item[1]))[:slowest]:
        print(f"  {seconds[0]:7.3f} {median(seconds[1:] or seconds):7.3f}  {name}", flush=True)


def time_all(homes: Path, copies: int, slowest: int) -> None:
    random = Random()
    with scratch_site(homes) as site, open_desk() as desk:
        os.environ["RANKDESK_OPENSEARCH_INDEX"] = f"homes-{copies}"
        market = desk.snapshot().markets[0].name
        write_history_files(site.folder, exported_homes(desk), copies)
        print(f"\nAbout {copies * len(site.home_ids):,} homes, in seconds")
        commands = time_commands(CLI_CASES, desk, site, market, random)
        print_slowest(
            "views: first, and then the median. * shows progress", time_views(desk, site, random), slowest
        )
        print_slowest("calls: first, and then the median", time_routes(site, market, random), slowest)
        commands |= time_commands(LAST_CLI_CASES, desk, site, market, random)
        print_slowest("commands: whole, and the longest silence", commands, slowest)
        quietest = max(commands, key=lambda line: commands[line][1])
        print(f"  The longest silence of all is {commands[quietest][1]:.2f}, in {quietest}")


@contextmanager
def opensearch_at(install: Path) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, running_opensearch(install, Path(folder), "2g") as port:
        os.environ["RANKDESK_OPENSEARCH_URL"] = f"http://127.0.0.1:{port}"
        yield


def main() -> None:
    parser = homes_parser(__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--slowest", type=int, default=12)
    parser.add_argument("--opensearch", type=Path, metavar="PREFIX")
    options = parser.parse_args()
    os.environ.pop("RANKDESK_OPENSEARCH_URL", None)  # so that no real cluster is written to
    with ExitStack() as servers:
        if options.opensearch:
            servers.enter_context(opensearch_at(options.opensearch.resolve()))
        for times in options.times:
            time_all(options.homes, times, options.slowest)


if __name__ == "__main__":
    main()
