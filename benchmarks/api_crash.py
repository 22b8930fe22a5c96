"""Kill the API and its Postgres with SIGKILL under load, and look for every write that was acknowledged.

    python -m benchmarks.api_crash HOMES.csv [--rounds N]

Rounds take turns to kill Postgres alone, the server alone, and both. It needs Linux, to find the workers.
This is the death of processes, not of a machine: what the kernel holds still reaches the disk.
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

from benchmarks.served import Client, Site, options_of, stocked
from models import EventRow, HomeRow, PriorityRow
from rankdesk.store.startup import open_desk
from strategies.base.arrays import day_number
from tests.api.callers import until
from tests.support.servers import free_port, running_api

KINDS = ("events", "homes", "availability", "priorities")
ITEMS = 3  # in each batch, to show that none is ever stored in part
FIRST_NIGHT = date(2080, 1, 1)


class Load:
    """Callers that search and write without pause. Each item has a number by which it can be found again."""

    def __init__(self, site: Site, port: int) -> None:
        self.site, self.port, self.numbers = site, port, count()
        self.batches: list[tuple[str, list[int], bool]] = []
        self.answers: Counter[tuple[str, int | str]] = Counter()
        self.done = threading.Event()
        self.threads = [
            threading.Thread(target=self._call, args=[one], daemon=True) for one in (*KINDS, "search")
        ]

    def place(self, number: int) -> tuple[str, date]:
        night, home = divmod(number, len(self.site.home_ids))
        return self.site.home_ids[home], FIRST_NIGHT + timedelta(night)

    def _item(self, kind: str, number: int) -> dict[str, Any]:
        home, night = self.place(number)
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
            numbers = [] if kind == "search" else [next(self.numbers) for _ in range(ITEMS)]
            batch = {"nights" if kind == "availability" else kind: [self._item(kind, one) for one in numbers]}
            batch |= {"reason": "Load"} if kind == "priorities" else {}
            try:
                client = client or Client(self.port, self.site.token)
                status = client.status(kind, batch) if numbers else client.status(self.site.search())
            except OSError:
                client, status = None, "no answer"
            self.answers[kind, status] += 1
            if numbers:
                self.batches.append((kind, numbers, status == 200))
            time.sleep(0.002 if status == 200 else 0.05)

    def recovered(self) -> None:
        before = self.answers.copy()
        until(lambda: all(self.answers[kind, 200] > before[kind, 200] + 1 for kind in KINDS), 60)


def kill(pid: int, spared: int | None = None) -> None:
    """A process of ours, and those it started."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    for one in [pid, *(int(child) for children in lists for child in children.read_text().split())]:
        if one != spared:
            with suppress(ProcessLookupError):
                os.kill(one, signal.SIGKILL)


def run_rounds(site: Site, load: Load, rounds: int) -> None:
    with ExitStack() as servers:
        server = servers.enter_context(running_api(site.folder, 2, load.port))
        for thread in load.threads:
            thread.start()
        load.recovered()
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
            load.recovered()
            searches = {
                status: n for (kind, status), n in (load.answers - before).items() if kind == "search"
            }
            print(
                f"Killed {victim}: all writing again in {time.monotonic() - start:.1f} s; searches {searches}"
            )
        load.done.set()
        for thread in load.threads:
            thread.join()


def stored(load: Load) -> dict[str, set[int]]:
    with open_desk() as desk, desk.read() as session:
        snapshot, found = desk.snapshot(), defaultdict(set)
        found["events"] = set(map(int, session.scalars(select(EventRow.id))))
        found["priorities"] = set(map(int, session.scalars(select(PriorityRow.reason))))
        new = session.scalars(select(HomeRow.id).where(HomeRow.id.startswith("new")))
        found["homes"] = {int(one.removeprefix("new")) for one in new}
    for number in (one for kind, numbers, _ in load.batches if kind == "availability" for one in numbers):
        home, night = load.place(number)
        slot = np.array([snapshot.catalog.homes["slot"][snapshot.row_of(home)]])
        if not snapshot.catalog.calendar.is_free(slot, day_number(night), day_number(night) + 1)[0]:
            found["availability"].add(number)
    return found


def main() -> None:
    parser = options_of(__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    with stocked(options.homes) as site:
        load = Load(site, free_port())
        run_rounds(site, load, options.rounds)
        found, failed = stored(load), False
    for kind in KINDS:
        kept = [
            (len(found[kind] & set(own)), is_acknowledged)
            for one, own, is_acknowledged in load.batches
            if one == kind
        ]
        lost = sum(is_acknowledged and number < ITEMS for number, is_acknowledged in kept)
        partial = sum(0 < number < ITEMS for number, _ in kept)
        answers = {status: number for (one, status), number in load.answers.items() if one == kind}
        print(f"{kind:<13} answers {answers}; acknowledged batches lost: {lost}; stored in part: {partial}")
        failed |= bool(lost or partial or answers.keys() - {200, 503, "no answer"})
    sys.exit(failed)


if __name__ == "__main__":
    main()
