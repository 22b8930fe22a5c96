"""How long priorities take on a market: what-if, the priority needed, suggestions, saving and the commands.

    python -m benchmarks.priorities HOMES.csv

The file is imported into a temporary Rankdesk. Each figure includes ranking the present order first.
"""

import argparse
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.scratch import scratch_home
from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from rankdesk.merchandising.priorities.rank_targets import priority_needed
from rankdesk.merchandising.priorities.suggestions import suggest
from rankdesk.merchandising.priorities.what_if import what_if
from rankdesk.search.searches import Query, parse_search, prepare_query
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from strategies.index.priorities import Priority
from tests.support.servers import RANKDESK

ROUNDS = 9
BATCH = 5000


def report(name: str, work: Callable[[], object], target_ms: int | None = None, rounds: int = ROUNDS) -> None:
    """Run `work` `rounds` times, and print its median and worst time."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    target = f" (target {target_ms:,})" if target_ms else ""
    print(f"{name:<34} median {statistics.median(times):7,.0f} ms, worst {max(times):7,.0f}{target}")


def run_command(*arguments: str) -> None:
    subprocess.run([*RANKDESK, *arguments], check=True, capture_output=True)


def time_services(desk: Desk) -> None:
    def query() -> Query:
        return prepare_query(desk, parse_search(market="Market"))

    def edits(size: int) -> list[Edit]:
        seen = desk.snapshot().revision
        homes = random.sample(ids, min(size, len(ids)))
        return [Edit(home, Priority(random.randrange(101)), seen) for home in homes]

    def needed() -> None:
        ranking = query().run()
        priority_needed(ranking, random.choice(ranking.rows), 10)

    first = query()
    ids, search = first.run().home_ids, first.search
    print(f"{len(ids):,} homes, load {os.getloadavg()[0]:.1f}")
    report(
        "Suggestions", lambda: suggest(first.snapshot.catalog, search.market, first.live.strategy, search.now)
    )
    report("What if, 1 edit", lambda: what_if(query().run(), edits(1)), 200)
    report(f"What if, up to {BATCH:,} edits", lambda: what_if(query().run(), edits(BATCH)), 200)
    report("What would it take", needed, 200)
    report(f"Saving up to {BATCH:,} edits", lambda: save_priorities(desk, SYSTEM, edits(BATCH), "Why"), 2000)
    report("rankdesk rank, database running", lambda: run_command("rank", "--market", "Market"), 1500)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    homes = parser.parse_args().homes
    with scratch_home():
        report("rankdesk demo, from nothing", lambda: run_command("demo"), 15_000, rounds=1)
        run_command("import", "homes", str(homes), "--market", "Market")
        report("rankdesk rank, database stopped", lambda: run_command("rank", "--market", "Market"), 1500)
        with open_desk() as desk:
            time_services(desk)


if __name__ == "__main__":
    main()
