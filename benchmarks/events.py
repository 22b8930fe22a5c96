"""What the search log, events and the history of homes cost, on generated data in a new database.

    python -m benchmarks.events log|import|changes [--size 1000000]

`log` writes a tenth of `size` searches of 50 homes. `import` reads `size` rows, twice. `changes` imports new
prices for `size` homes, with and without the trigger that keeps the old ones.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scratch import scratch_home
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.events.importer import import_events
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.search.searches import parse_search, prepare_query
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from rankdesk.tracking.events.event import Event
from rankdesk.tracking.events.log import SearchLog, new_search_id
from rankdesk.tracking.events.lookup import find_searches
from rankdesk.tracking.events.recording import record_events
from rankdesk.tracking.events.replay import replay
from rankdesk.tracking.query_sets import query_set_of

HOMES, SHOWN = 6_000, 20
random = np.random.default_rng(0)


@contextmanager
def timing(label: str, repeats: int = 1) -> Iterator[None]:
    """Print the block's wall and CPU time, divided by `repeats`."""
    start, cpu_start = time.perf_counter(), time.process_time()
    yield
    wall, cpu = (
        1000 * spent / repeats for spent in (time.perf_counter() - start, time.process_time() - cpu_start)
    )
    print(f"{wall:10,.4f} ms ({cpu:,.4f} ms of this process's CPU)  {label}", flush=True)


def homes_file(folder: Path, size: int) -> Path:
    """Write a file of the same homes each time, at new prices, and return its path."""
    fixed_random = np.random.default_rng(1)
    homes = {
        "id": np.arange(size),
        "name": [f"Bright loft, number {number}" for number in range(size)],
        "latitude": fixed_random.normal(30.27, 0.1, size).round(6),
        "longitude": fixed_random.normal(-97.74, 0.1, size).round(6),
        "capacity": fixed_random.integers(1, 17, size),
        "price": random.lognormal(5.2, 0.8, size).round(2),
    }
    pd.DataFrame(homes).to_csv(folder / "homes.csv", index=False)
    return folder / "homes.csv"


def time_log(desk: Desk, folder: Path, size: int) -> None:
    """Time writing and querying the search log, and recording events."""
    import_homes(desk, SYSTEM, homes_file(folder, HOMES), "Austin")
    query, searches = prepare_query(desk, parse_search(lat=30.27, lon=-97.74, guests=4)), size // 10
    ranking = query.run(50)
    ids, prices = ranking.home_ids, ranking.homes.values("price")
    with timing("a search by the engine", 1000):
        for _ in range(1000):
            query.run(50)
    with SearchLog(desk, searches) as search_log, timing("a search added and written", searches):
        with timing("a search added, with a new id", searches):
            for number in range(searches):
                search_log.add(
                    new_search_id(), query, ids, total=1, latency_ms=1, prices=prices, visitor_id=f"v{number}"
                )
        search_log.flush()
    assert search_log.state.written == searches
    for batch in (1, 500):
        with timing(f"a committed batch of {batch} events", 100):
            for _ in range(100):
                events = [Event(event_id=new_search_id(), type="click", home_id=ids[0]) for _ in range(batch)]
                record_events(desk, SYSTEM, events)
    with desk.engine.begin() as connection:
        connection.exec_driver_sql("ANALYZE")
        size_query = "SELECT pg_total_relation_size('searches') + pg_total_relation_size('search_pages')"
        print(f"{connection.exec_driver_sql(size_query).scalar_one() / searches:10,.0f} bytes a search")
    never_shown_id = next(str(number) for number in range(HOMES) if str(number) not in ids)
    for label, text in {
        "latest": "",
        "visitor": "v7",
        "home often shown": ids[9],
        "home never shown": never_shown_id,
    }.items():
        with timing(f"finding searches: {label}"):
            find_searches(desk, SYSTEM, text)
    snapshot = desk.snapshot()
    for label in ("first", "again"):
        with timing(f"typical searches from the log, {label}"):
            assert query_set_of(
                desk, snapshot, query.search.market, datetime.now(UTC) + timedelta(1)
            ).are_logged
    latest = find_searches(desk, SYSTEM).searches[0]
    with timing("what one guest saw"):
        replay(desk, SYSTEM, latest.id)


def time_import(desk: Desk, folder: Path, size: int) -> None:
    """Time importing `size` impressions, and importing them again."""
    import_homes(desk, SYSTEM, homes_file(folder, HOMES), "Austin")
    searches = size // SHOWN
    times = pd.Timestamp(datetime.now(UTC)) - pd.to_timedelta(random.integers(1, 10**7, searches), "s")
    search_columns = {
        "search_id": [random.bytes(16).hex() for _ in range(searches)],
        "visitor_id": random.integers(10**9, 10**9 + searches // 2, searches),
        "searched_at": times.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "lat": random.normal(30.27, 0.1, searches).round(5),
        "lon": random.normal(-97.74, 0.1, searches).round(5),
        "guests": random.integers(1, 9, searches),
    }
    rows = pd.DataFrame(search_columns).iloc[np.arange(searches).repeat(SHOWN)]
    draws = random.random(len(rows))
    rows.assign(
        home_id=random.integers(0, HOMES, len(rows)),
        position=np.tile(np.arange(1, SHOWN + 1), searches),
        clicked=(draws < 0.05).astype(int),
        booked=(draws < 0.003).astype(int),
        revenue=np.where(draws < 0.003, 640.5, np.nan),
    ).to_csv(folder / "events.csv", index=False)
    for _ in range(2):
        with timing(f"importing {len(rows):,} rows"):
            print(import_events(desk, SYSTEM, folder / "events.csv").summary)


def time_changes(desk: Desk, folder: Path, size: int) -> None:
    """Time an import of new prices without and with the trigger that records the old values."""
    import_homes(desk, SYSTEM, homes_file(folder, size), "Austin")
    for switch in ("DISABLE", "ENABLE"):
        with desk.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql(f"ALTER TABLE homes {switch} TRIGGER keep_changes")
            connection.exec_driver_sql("VACUUM ANALYZE homes")
        run = partial(import_homes, desk, SYSTEM, homes_file(folder, size), "Austin")
        with timing(f"new prices for {size:,} homes, keeping changes {switch.lower()}d"):
            run()


PARTS: dict[str, Callable[[Desk, Path, int], None]] = {
    "log": time_log,
    "import": time_import,
    "changes": time_changes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--size", type=int, default=1_000_000)
    options = parser.parse_args()
    with scratch_home() as folder, open_desk() as desk:
        PARTS[options.part](desk, folder, options.size)


if __name__ == "__main__":
    main()
