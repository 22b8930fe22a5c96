"""How long repricing a portfolio takes, and what dates then cost a search over HTTP.

    python -m benchmarks.repricing HOMES [--repriced 3000]

Each home gets a different price for each night of a year, through the API and then through a file. The time
of a file includes starting the command. Searches have a price limit, and alternate between their kinds.
"""

import random
import statistics
import subprocess
import time
from datetime import date, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.served import Client, Site, homes_parser, scratch_site
from rankdesk.api.shapes import MAX_BATCH_SIZE
from tests.api.callers import until
from tests.support.servers import RANKDESK, running_api

FIRST_NIGHT, NIGHTS = date(2090, 1, 1), 365
SEARCHES = 1_000


def stay(after: int, nights: int) -> str:
    check_in = FIRST_NIGHT + timedelta(after)
    return f"&check_in={check_in}&check_out={check_in + timedelta(nights)}"


def through_api(client: Client, ids: list[str], prices: np.ndarray) -> None:
    year = {"check_in": str(FIRST_NIGHT), "check_out": str(FIRST_NIGHT + timedelta(NIGHTS))}
    items = [
        {"home_id": home_id, "prices": row} | year for home_id, row in zip(ids, prices.tolist(), strict=True)
    ]
    for start in range(0, len(items), MAX_BATCH_SIZE):
        client.json("availability", {"nights": items[start : start + MAX_BATCH_SIZE]})


def write_sheet(path: Path, ids: list[str], prices: np.ndarray) -> None:
    days = [str(FIRST_NIGHT + timedelta(after)) for after in range(NIGHTS)]
    sheet = pd.DataFrame(product(ids, days), columns=["listing_id", "date"])
    sheet.assign(price=prices.ravel()).to_csv(path, index=False)


def reprice(site: Site, client: Client, ids: list[str]) -> None:
    generator, sheet = np.random.default_rng(), site.folder / "rates.csv"
    # Only the last home's last night costs this much, so a search for it finds a home once all is in.
    for way, marker in (("the API", 700_000), ("a file", 800_000)):
        prices = generator.uniform(80, 400, (len(ids), NIGHTS)).round(2)
        prices[-1, -1] = marker
        write_sheet(sheet, ids, prices)
        began = time.perf_counter()
        if way == "the API":
            through_api(client, ids, prices)
        else:
            command = [*RANKDESK, "import", "calendar", str(sheet), "--market", "Nashville"]
            subprocess.run(command, check=True, capture_output=True)
        stored = time.perf_counter()
        path = f"search?market=Nashville&min_price={marker}{stay(NIGHTS - 1, 1)}"
        until(lambda path=path: client.json(path)["total"], 30)
        lag = time.perf_counter() - stored
        print(f"Through {way}: {stored - began:.2f} s, and in searches {lag:.2f} s later")


def compare_searches(site: Site, client: Client) -> None:
    times: dict[str, list[float]] = {"undated": [], "dated": [], "three flexible days": []}
    for _ in range(SEARCHES):
        plain = site.search_path(f"&max_price={random.randrange(200, 400)}")
        dated = plain + stay(random.randrange(3, NIGHTS - 10), random.randint(2, 7))
        for kind, path in zip(times, (plain, dated, f"{dated}&flex_days=3"), strict=True):
            began = time.perf_counter()
            client.json(path)
            times[kind].append(1000 * (time.perf_counter() - began))
    for kind, milliseconds in times.items():
        median = statistics.median(milliseconds)
        print(f"A search, {kind}: {median:.2f} ms, {median / statistics.median(times['undated']):.2f}x")


def main() -> None:
    parser = homes_parser(__doc__)
    parser.add_argument("--repriced", type=int, default=3_000, help="how many homes get nightly prices")
    options = parser.parse_args()
    with scratch_site(options.homes) as site, running_api(site.folder) as server:
        client = Client(server.port, site.token)
        ids = random.sample(site.home_ids, min(options.repriced, len(site.home_ids)))
        client.json("homes", {"homes": [{"id": ids[-1], "min_nights": 1}]})
        reprice(site, client, ids)
        compare_searches(site, client)


if __name__ == "__main__":
    main()
