"""How fast a read-out is, and how often its verdict is wrong, on generated data.

    python -m benchmarks.experiments readout [--size 1000000]
    python -m benchmarks.experiments errors [--size 2000]

`readout` fills a new database with `size` searches of one experiment. `errors` simulates `size` experiments
of each kind, looked at daily for 28 days.
"""

import argparse
import subprocess
import time
from collections import Counter

import numpy as np

from benchmarks.scratch import scratch_home
from rankdesk.analysis.experiments.data import readout_data
from rankdesk.analysis.experiments.readouts import read_out
from rankdesk.core.actors import SYSTEM
from rankdesk.store.startup import open_desk
from tests.analysis.experiments.simulated import daily_tallies, first_call, ordinary_test_is_fooled
from tests.analysis.experiments.trials import NAME, start_earlier
from tests.strategies.builders import home
from tests.support.servers import RANKDESK
from tests.support.stock import add_homes
from tests.tracking.events.guests import rows

HOMES = 3_000
# A visitor searches 2.5 times on average. One search in 50 is booked, and a tenth of those are cancelled.
FILL = """
    INSERT INTO searches (id, searched_at, market_id, source, visitor_id, experiment, arm, latency_ms,
        options)
    SELECT lpad(n::text, 32, '0'), now() - interval '9 days' * (1 - n::float / {size}),
        (SELECT id FROM markets), 'search', md5(visitor::text), '{name}', chr(65 + mod(visitor, 2)), random(),
        jsonb_build_object('lat', 36.16, 'lon', -86.78, 'guests', 4)
    FROM (SELECT n, (random() * {size} / 2.25)::int AS visitor FROM generate_series(1, {size}) AS n) AS made;
    INSERT INTO events (id, booking_id, type, occurred_at, home_id, search_id, revenue, source, sent_by)
    SELECT type || id, CASE WHEN type <> 'click' THEN id END, type, searched_at,
        'h' || (random() * {homes})::int, id, CASE type WHEN 'booking' THEN 900 * random() END, 'sent', 'site'
    FROM searches
    JOIN (VALUES ('click', 0.2), ('booking', 0.02), ('cancellation', 0.002)) AS kinds (type, share)
        ON latency_ms < share;
    ANALYZE
"""
# Each scenario's arm weights, true booking rate (one for all arms, or one each) and deciding measure.
SCENARIOS = {
    "no difference, even split": ((1, 1), 0.03, "conversion"),
    "no difference, 90:10": ((9, 1), 0.03, "conversion"),
    "no difference, 90:10, by revenue": ((9, 1), 0.03, "revenue_per_visitor"),
    "no difference, four arms": ((1, 1, 1, 1), 0.03, "conversion"),
    "a true +15%, even split": ((1, 1), (0.03, 0.0345), "conversion"),
}


def time_readout(size: int) -> None:
    with scratch_home(), open_desk() as desk:
        add_homes(desk, [home(f"h{number}", reviews=number % 9) for number in range(HOMES)])
        start_earlier(desk)
        rows(desk, FILL.format(size=size, name=NAME, homes=HOMES))
        for _ in range(4):
            start = time.perf_counter()
            result = readout_data(read_out(desk, SYSTEM, NAME))
            print(f"{time.perf_counter() - start:.2f} s  the read-out, as the page makes it", flush=True)
        print(
            {name: sum(arm[name] for arm in result["arms"]) for name in ("searches", "visitors", "bookings")}
        )
        start = time.perf_counter()
        subprocess.run([*RANKDESK, "experiment", "report", NAME], check=True, capture_output=True)
        print(f"{time.perf_counter() - start:.2f} s  the command, with Python's start and imports")


def measure_error_rates(size: int) -> None:
    """Print how often the sequential test calls a winner, against a fixed-horizon test peeked at daily."""
    print("5,000 visitors a day, of whom 3% book; looking for a 10% change")
    for name, (weights, rates, measure) in SCENARIOS.items():
        verdicts: Counter[str | None] = Counter()
        for days in daily_tallies(np.random.default_rng(0), size, 5_000, weights, rates):
            verdicts[first_call(days, weights, measure)] += 1
            verdicts["ordinary"] += weights == (1, 1) and ordinary_test_is_fooled(days)
        ordinary = f"; the ordinary test calls {verdicts['ordinary'] / size:.1%}" if weights == (1, 1) else ""
        print(
            f"{name}: better {verdicts['better'] / size:.1%}, worse {verdicts['worse'] / size:.1%}{ordinary}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["readout", "errors"])
    parser.add_argument("--size", type=int)
    options = parser.parse_args()
    if options.what == "readout":
        time_readout(options.size or 1_000_000)
    else:
        measure_error_rates(options.size or 2_000)
