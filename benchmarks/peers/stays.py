"""What nightly prices, stay rules and flexible dates cost the engine, in time and in memory.

    python -m benchmarks.peers.stays FILES FOLDER

Every home gets generated terms: its own price for each night of a year, a maximum stay and all the fees. One
in ten takes arrivals and departures only on Saturdays for a season. Each search has a price limit, and is
compared with the same search without dates. Dates may cost 1.5 times that, and three flexible days 3 times.
"""

import argparse
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.peers.queries import FIRST_NIGHT, MIXES, STRATEGIES, engine_searcher, with_stay
from benchmarks.peers.stock import DATASETS, open_dataset, prepare
from benchmarks.peers.timing import format_ratio, print_head, print_row, time_interleaved
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.desk import Desk
from strategies.base.arrays import day_number
from strategies.base.fields import object_array
from strategies.index.calendar import Calendar, CalendarBatch, PackedCalendar
from strategies.index.catalog import Catalog
from strategies.index.terms import PRICE_STEPS, pack_runs

MAX_DATED_RATIO, MAX_FLEXIBLE_RATIO = 1.5, 3
NIGHTS, HOMES_PER_BATCH = 365, 2_000
MEMORY_HOMES = 30_000


def nightly_prices(random: np.random.Generator, price: float) -> bytes:
    """Pack a year of prices in whole cents, a different one each night."""
    cents = np.rint(np.nan_to_num(price, nan=150) * random.uniform(80, 160, NIGHTS)).astype(np.int64)
    return pack_runs("price", day_number(FIRST_NIGHT), cents * (PRICE_STEPS // 100))


def with_terms(desk: Desk) -> Catalog:
    """Return the desk's catalog with generated prices, rules and fees for every home."""
    catalog, random, first = desk.snapshot().catalog, np.random.default_rng(1), day_number(FIRST_NIGHT)
    ids, count = catalog.homes["id"].take(np.arange(len(catalog.homes))).tolist(), len(catalog.homes)
    with desk.read() as session:
        calendars = load_calendars(session, ids)
    not_saturday = ((np.arange(first, first + NIGHTS) % 7 != 2) & (np.arange(NIGHTS) > 240)).astype(np.int64)
    for home_id, price in zip(ids, catalog.homes["price"], strict=True):
        closed = pack_runs("closed_to_arrival", first, not_saturday) if random.random() < 0.1 else b""
        calendars[home_id] = calendars[home_id]._replace(
            price=nightly_prices(random, price),
            max_nights=pack_runs("max_nights", first, np.full(NIGHTS, random.choice([5, 28, 365, 1125]))),
            closed_to_arrival=closed,
            closed_to_departure=closed,
        )
    fees = {"cleaning_fee": 120, "guests_included": 6, "extra_guest_fee": 20, "weekly_discount": 15}
    columns = {name: random.integers(0, most, count).astype(np.float64) for name, most in fees.items()}
    markets = [replace(market, service_fee=12) for market in catalog.markets.values()]
    return catalog.with_changes(
        markets=markets, homes={"id": object_array(ids), **columns}, calendars=calendars
    )


def compare(name: str, catalog: Catalog, searches: int) -> None:
    random, answer = Random(), engine_searcher(catalog)
    for strategy in STRATEGIES:
        for mix, draw_query in MIXES.items():
            drawn = (draw_query(random, catalog, strategy) for _ in range(searches))
            undated = [replace(query, max_price=random.randrange(120, 600)) for query in drawn]
            dated = [with_stay(random, query) for query in undated]
            flexible = [
                replace(query, stay=query.stay and replace(query.stay, flex_days=3)) for query in dated
            ]
            kinds = {"undated": undated, "dated": dated, "flexible": flexible}
            for queries in kinds.values():  # builds the caches
                answer(queries[0])
            timings = time_interleaved(
                {kind: (answer, queries) for kind, queries in kinds.items()}, random, 10
            )
            plain = timings["undated"].median
            ratios = (
                (timings["dated"].median / plain, MAX_DATED_RATIO),
                (timings["flexible"].median / plain, MAX_FLEXIBLE_RATIO),
            )
            print_row(
                name, strategy, mix, plain, *(format_ratio(ratio, ratio <= most) for ratio, most in ratios)
            )


def price_megabytes(homes: int, priced: int) -> tuple[float, float]:
    """Return what a year of prices for `priced` of `homes` homes adds, and the peak while they load."""

    def batches() -> Iterator[tuple[np.ndarray, CalendarBatch]]:
        random = np.random.default_rng(1)
        for start in range(0, priced, HOMES_PER_BATCH):
            slots = np.arange(start, min(start + HOMES_PER_BATCH, priced))
            calendars = (PackedCalendar(-1, None, b"", price=nightly_prices(random, 150)) for _ in slots)
            yield slots, CalendarBatch.of(dict(zip(map(str, slots), calendars, strict=True)))

    without = Calendar().with_changes(homes, [])
    tracemalloc.start()
    loaded = without.with_changes(homes, batches())
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del loaded
    return held / 1e6, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stocks", nargs="+", choices=DATASETS, default=["6k", "22k", "austin"])
    parser.add_argument("--searches", type=int, default=400)
    options = parser.parse_args()
    print_head("Homes", "Strategy", "Searches", "Undated, ms", "Dated", "Three flexible days")
    for name in options.stocks:
        prepare(DATASETS[name], options.folder, options.files)
        with open_dataset(DATASETS[name], options.folder) as desk:
            compare(name, with_terms(desk), options.searches)
    print()
    print_head("Homes", "With a year of prices", "Added, MB", "Peak while loading, MB")
    for homes, priced in ((MEMORY_HOMES, MEMORY_HOMES), (MEMORY_HOMES, 0), (1_000_000, MEMORY_HOMES)):
        print_row(homes, priced, *price_megabytes(homes, priced))


if __name__ == "__main__":
    main()
