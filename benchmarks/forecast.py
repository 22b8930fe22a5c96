"""How long one strategy takes through 50,000 simulated searches, and how much of that is the engine.

    python -m benchmarks.forecast HOMES.csv [STRATEGY...]

The file is imported into a temporary Rankdesk. Each figure includes preparing the market and the guests.
"""

import argparse
import os
import time
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.scratch import scratch_home
from rankdesk.analysis.forecast.assumptions import Assumptions
from rankdesk.analysis.forecast.plans import Contender
from rankdesk.analysis.forecast.scenario import Scenario
from rankdesk.analysis.forecast.simulation import Simulation
from rankdesk.core.actors import SYSTEM
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.store.startup import open_desk
from strategies.engine import rank

MONTHS, SEARCHES_PER_MONTH, TARGET_SECONDS = 5, 10_000, 20
SAMPLE_EVERY = 20  # the engine alone is timed on one day in this many


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("homes", type=Path)
    parser.add_argument("strategies", nargs="*", default=["onion", "priority", "distance", "reviews"])
    options = parser.parse_args()
    with scratch_home(), open_desk() as desk:
        import_homes(desk, SYSTEM, options.homes, "Market")
        snapshot = desk.snapshot()
    print(
        f"{len(snapshot.catalog.homes):,} homes, {MONTHS * SEARCHES_PER_MONTH:,} searches, "
        f"load {os.getloadavg()[0]:.1f}"
    )
    for name in options.strategies:
        contender, start = Contender.of(snapshot.registry.find(name)), time.perf_counter()
        scenario = Scenario(
            snapshot.catalog, snapshot.market("Market"), datetime.now(UTC), Assumptions(), MONTHS
        )
        world = scenario.draw_world((1,), SEARCHES_PER_MONTH)
        Simulation(world, contender).run()
        seconds, start = time.perf_counter() - start, time.perf_counter()
        searches = [guest.search for day in world.days[::SAMPLE_EVERY] for guest in day.guests]
        for search in searches:
            rank(world.catalog, contender.strategy, search, search.market.page_size)
        engine_seconds = (time.perf_counter() - start) * MONTHS * SEARCHES_PER_MONTH / len(searches)
        print(
            f"{name:<10} {seconds:5.1f} s (target {TARGET_SECONDS}), "
            f"{seconds / engine_seconds:.2f} x the engine alone"
        )


if __name__ == "__main__":
    main()
