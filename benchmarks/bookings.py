"""How long bookings and key revocations take while large imports run, in a new database.

    python -m benchmarks.bookings [--homes 200000]

During each import, a running API gets one booking after another, and keys are made and revoked.
The last import is suspended for five seconds while it stores its rows. Needs Linux or macOS.
"""

import argparse
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import text

from benchmarks.imports import write_files
from benchmarks.scratch import scratch_home
from rankdesk.admin.keys import create_key, revoke_key
from rankdesk.core.actors import SYSTEM
from rankdesk.store.desk import Desk
from rankdesk.store.startup import open_desk
from tests.api.callers import Caller, until
from tests.support.servers import RANKDESK, running_api

SUSPENDED_SECONDS = 5


def write_more_files(folder: Path) -> None:
    """Write the homes again at new prices, and a reservation, a priority and five impressions for each."""
    homes = pd.read_csv(folder / "homes.csv")
    ids, shown = homes["id"], np.arange(5 * len(homes))
    files = {
        "prices": homes.assign(price=np.arange(len(homes)) % 900 + 50),
        "reservations": {"listing_id": ids, "check_in": "2090-03-01", "check_out": "2090-03-09"},
        "priorities": {"id": ids, "priority": 70},
        "events": {
            "search_id": shown // 20,
            "searched_at": datetime.now(UTC).date() - timedelta(2),
            "home_id": np.tile(ids, 5),
            "position": shown % 20 + 1,
            "clicked": shown % 17 == 0,
        },
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
    (folder / "first.csv").write_text("id,lat,lon\nbooked,30.27,-97.74\n")


def time_writes_during(process: subprocess.Popen[bytes], pause: float, write: Callable[[], object]) -> str:
    """Make one write after another until the process ends, and describe their times and outcomes."""
    times, outcomes = [], Counter[object]()
    while process.poll() is None:
        start = time.perf_counter()
        outcomes[write()] += 1
        times.append(1000 * (time.perf_counter() - start))
        time.sleep(pause)
    return f"median {np.median(times):,.0f} ms, slowest {max(times):,.0f} ms, {dict(outcomes)}"


def suspend_while_storing(desk: Desk, process: subprocess.Popen[bytes]) -> None:
    """Stop an import with SIGSTOP for a few seconds, once it is updating the homes table."""

    def is_storing() -> bool:
        with desk.unaudited_transaction() as session:
            return bool(
                session.scalar(text("SELECT count(*) FROM pg_stat_activity WHERE query ~ '^UPDATE homes'"))
            )

    until(is_storing, 600)
    process.send_signal(signal.SIGSTOP)
    time.sleep(SUSPENDED_SECONDS)
    process.send_signal(signal.SIGCONT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=200_000)
    size = parser.parse_args().homes
    with scratch_home() as folder, open_desk() as desk, running_api(folder) as server:
        write_files(folder, size, 40, 0, size // 10)
        write_more_files(folder)

        def start(kind: str, name: str, *flags: str) -> subprocess.Popen[bytes]:
            command = [*RANKDESK, "import", kind, folder / f"{name}.csv", "--market", "Austin", *flags]
            return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        start("homes", "first").wait()
        api = Caller(server, desk).caught_up()
        api.timeout = 600
        nights: Iterator[date] = (date(2070, 1, 1) + timedelta(number) for number in count(step=2))

        def book() -> int:
            night = next(nights)
            stay = {"check_in": str(night), "check_out": str(night + timedelta(1)), "available": False}
            return api.post("availability", json={"nights": [{"home_id": "booked", **stay}]}).status_code

        def replace_key() -> str:
            create_key(desk, SYSTEM, "Spare")
            revoke_key(desk, SYSTEM, "Spare")
            return "revoked"

        runs = {
            "new homes": ("homes", "homes"),
            "new prices": ("homes", "prices"),
            "reservations": ("calendar", "reservations"),
            "priorities": ("priorities", "priorities"),
            "traffic": ("traffic", "traffic"),
            "events, dry run": ("events", "events", "--dry-run"),
            "events": ("events", "events"),
            "old prices, suspended": ("homes", "homes"),
        }
        for label, arguments in runs.items():
            began, process = time.perf_counter(), start(*arguments)
            with ThreadPoolExecutor() as pool:
                bookings, keys = (
                    pool.submit(time_writes_during, process, 0.05, book),
                    pool.submit(time_writes_during, process, 0.5, replace_key),
                )
                if "suspended" in label:
                    suspend_while_storing(desk, process)
                status = process.wait()
            print(f"{label}: {time.perf_counter() - began:.1f} s, status {status}", flush=True)
            print(f"  bookings: {bookings.result()}\n  keys made and revoked: {keys.result()}", flush=True)


if __name__ == "__main__":
    main()
