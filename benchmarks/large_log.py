"""The time and memory that a nightly training takes on a large simulated log.

    python -m benchmarks.large_log [--searches 1000000] [--robot-searches 50000] [--robot-clicks 2000]

The robot is one visitor, whose clicks name no search. Memory is the training process's peak, on Linux.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.learning_world import PAGE, World
from benchmarks.scratch import scratch_home
from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.actors import SYSTEM
from rankdesk.core.database.bulk import driver_connection
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk

MARKET, HOMES, ORIGINALS = "large", 2_852, 5_000

# Each search is a copy of an imported one. One in 25 keeps its bookings, and three in 25 get long views.
COPIES = """
    CREATE TEMPORARY TABLE copies AS
    SELECT md5(n::text) AS id, '{market}-s' || (n / 25 + n % 25 * 199) % {originals} AS original, n,
        now() - interval '1 day' - interval '80 days' * n / {searches} AS searched_at
    FROM generate_series(1, {searches}) AS n;
    INSERT INTO searches (id, searched_at, market_id, source, visitor_id)
    SELECT id, searched_at, (SELECT id FROM markets), 'import',
        CASE WHEN n <= {robot_searches} THEN 'robot' ELSE 'v' || n / 3 END
    FROM copies ORDER BY 1;
    INSERT INTO search_pages (search_id, first_position, shown_at, home_ids)
    SELECT id, 1, searched_at, home_ids FROM copies JOIN search_pages ON search_id = original ORDER BY 1;
    INSERT INTO events (id, occurred_at, market_id, type, home_id, search_id, source, sent_by)
    SELECT events.id || ':' || n, searched_at, market_id,
        CASE WHEN type = 'booking' AND n % 25 > 0 THEN 'long_view' ELSE type END,
        home_id, copies.id, 'import', ''
    FROM copies JOIN events ON search_id = original WHERE n % 25 < 4;
    INSERT INTO events (id, occurred_at, market_id, type, home_id, visitor_id, source, sent_by)
    SELECT 'robot' || n, searched_at + interval '1 minute', (SELECT id FROM markets), 'click',
        home_ids[1 + n % {page}], 'robot', 'import', ''
    FROM copies JOIN search_pages ON search_id = id WHERE n <= {robot_clicks};
    ANALYZE
"""


def fill(desk: Desk, folder: Path, **sizes: int) -> None:
    """Import a small simulated log, and multiply it in SQL up to `sizes`."""
    World(MARKET, 1, homes=HOMES, searches=ORIGINALS).store(desk, folder, as_attributes=False)
    with desk.unaudited_transaction() as session:
        driver_connection(session).execute(
            COPIES.format(market=MARKET, originals=ORIGINALS, page=PAGE, **sizes)
        )


def train() -> None:
    with open_desk() as desk:
        start = time.perf_counter()
        print(run_job_here(desk, SYSTEM, "train", MARKET, None)[0].outcome)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{seconds:.0f} s, {time.process_time():.0f} s of CPU, at most {peak:,.0f} MB (target 800)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--searches", type=int, default=1_000_000)
    parser.add_argument("--robot-searches", type=int, default=50_000)
    parser.add_argument("--robot-clicks", type=int, default=2_000)
    sizes = vars(parser.parse_args())
    with scratch_home() as folder, open_desk() as desk:
        fill(desk, folder, **sizes)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            process.submit(train).result()


if __name__ == "__main__":
    main()
