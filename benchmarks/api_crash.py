"""Kill the API and its Postgres with SIGKILL under load, and look for every write that was acknowledged.

    python -m benchmarks.api_crash HOMES.csv [--rounds N]

Successive rounds kill Postgres alone, the server alone, and both. It needs Linux, to find the workers.
This tests process crashes, not power loss: what the kernel has buffered still reaches the disk.
"""

import os
import random
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from datetime import date, timedelta
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import select

from benchmarks.served import Client, Site, homes_parser, scratch_site
from models import EventRow, HomeRow, PriorityRow
from rankdesk.store.startup import open_desk
from strategies.base.arrays import day_number
from tests.api.callers import until
from tests.support.servers import free_port, running_api

KINDS = ("events", "homes", "availability", "priorities")
BATCH_SIZE = 3  # several items, to show that no batch is ever stored in part
FIRST_NIGHT = date(2080, 1, 1)


class Load:
    """Threads that search and write without pause. Each written item has a number to find it by later.

    `batches` has each batch's kind, its items' numbers, and whether it was acknowledged.
    """

    def __init__(self, site: Site, port: int) -> None:
        self.site, self.port, self.numbers = site, port, count()
        self.batches: list[tuple[str, list[int], bool]] = []
        self.answers: Counter[tuple[str, int | str]] = Counter()
        self.done = threading.Event()
        self.threads = [
            threading.Thread(target=self._call, args=[kind], daemon=True) for kind in (*KINDS, "search")
        ]

    def home_and_night(self, number: int) -> tuple[str, date]:
        """Map an item's number to a home and a night that no other item has."""
        night, home = divmod(number, len(self.site.home_ids))
        return self.site.home_ids[home], FIRST_NIGHT + timedelta(night)

    def _item(self, kind: str, number: int) -> dict[str, Any]:
        home, night = self.home_and_night(number)
        if kind == "events":
            return {"event_id": str(number), "type": "booking", "home_id": home, "revenue": 100}
        if kind == "homes":
            return {"id": f"new{number}", "market": "Nashville", **self.site.centre._asdict()}
        if kind == "availability":
            return {
                "home_id": home,
                "check_in": str(night),
                "check_out": str(night + timedelta(1)),
                "available": False,
            }
        return {"home_id": home, "score": 60, "live_from": str(night), "reason": str(number)}

    def _call(self, kind: str) -> None:
        client = None
        while not self.done.is_set():
            status: int | str
            numbers = [] if kind == "search" else [next(self.numbers) for _ in range(BATCH_SIZE)]
            batch = {
                "nights" if kind == "availability" else kind: [self._item(kind, number) for number in numbers]
            }
            batch |= {"reason": "Load"} if kind == "priorities" else {}
            try:
                client = client or Client(self.port, self.site.token)
                status = client.status(kind, batch) if numbers else client.status(self.site.search_path())
            except OSError:
                client, status = None, "no answer"
            self.answers[kind, status] += 1
            if numbers:
                self.batches.append((kind, numbers, status == 200))
            time.sleep(0.002 if status == 200 else 0.05)

    def wait_for_recovery(self) -> None:
        """Wait until every kind of write succeeds again."""
        before = self.answers.copy()
        until(lambda: all(self.answers[kind, 200] > before[kind, 200] + 1 for kind in KINDS), 60)


def kill(pid: int, spared: int | None = None) -> None:
    """Send SIGKILL to a process that this script started and to its children, except `spared`."""
    children_files = Path(f"/proc/{pid}/task").glob("*/children")
    for target in [
        pid,
        *(int(child) for children in children_files for child in children.read_text().split()),
    ]:
        if target != spared:
            with suppress(ProcessLookupError):
                os.kill(target, signal.SIGKILL)


def run_rounds(site: Site, load: Load, rounds: int) -> None:
    with ExitStack() as servers:
        server = servers.enter_context(running_api(site.folder, 2, load.port))
        for thread in load.threads:
            thread.start()
        load.wait_for_recovery()
        for victim in islice(cycle(("Postgres", "the server", "both")), rounds):
            time.sleep(random.uniform(1, 2))
            postgres = int((site.folder / "postgres" / "postmaster.pid").read_text().split()[0])
            before, start = load.answers.copy(), time.monotonic()
            if victim != "Postgres":
                kill(server.process.pid, spared=postgres)
            if victim != "the server":
                kill(postgres)
            if victim != "Postgres":
                assert "Traceback" not in server.log(), server.log()
                time.sleep(0.5)
                server = servers.enter_context(running_api(site.folder, 2, load.port))
            load.wait_for_recovery()
            searches = {
                status: n for (kind, status), n in (load.answers - before).items() if kind == "search"
            }
            print(
                f"Killed {victim}: all writing again in {time.monotonic() - start:.1f} s; searches {searches}"
            )
        load.done.set()
        for thread in load.threads:
            thread.join()


def stored_numbers(load: Load) -> dict[str, set[int]]:
    """Return the numbers of the items that are in the database, by kind."""
    with open_desk() as desk, desk.read() as session:
        snapshot, found = desk.snapshot(), defaultdict(set)
        found["events"] = set(map(int, session.scalars(select(EventRow.id))))
        found["priorities"] = set(map(int, session.scalars(select(PriorityRow.reason))))
        new = session.scalars(select(HomeRow.id).where(HomeRow.id.startswith("new")))
        found["homes"] = {int(home_id.removeprefix("new")) for home_id in new}
    for number in (item for kind, numbers, _ in load.batches if kind == "availability" for item in numbers):
        home, night = load.home_and_night(number)
        slot = np.array([snapshot.catalog.homes["slot"][snapshot.row_of(home)]])
        if not snapshot.catalog.calendar.is_free(slot, day_number(night), day_number(night) + 1)[0]:
            found["availability"].add(number)
    return found


def main() -> None:
    parser = homes_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with scratch_site(options.homes) as site:
        load = Load(site, free_port())
        run_rounds(site, load, options.rounds)
        found, failed = stored_numbers(load), False
    for kind in KINDS:
        stored_counts = [
            (len(found[kind] & set(numbers)), is_acknowledged)
            for other_kind, numbers, is_acknowledged in load.batches
            if other_kind == kind
        ]
        lost = sum(is_acknowledged and number < BATCH_SIZE for number, is_acknowledged in stored_counts)
        partial = sum(0 < number < BATCH_SIZE for number, _ in stored_counts)
        answers = {
            status: number for (other_kind, status), number in load.answers.items() if other_kind == kind
        }
        print(f"{kind:<13} answers {answers}; acknowledged batches lost: {lost}; stored in part: {partial}")
        failed |= bool(lost or partial or answers.keys() - {200, 503, "no answer"})
    sys.exit(failed)


if __name__ == "__main__":
    main()
