"""Decides where a request's read-only work runs, so that no request holds up the others."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from rankdesk.search.opensearch.cluster import MAX_CONNECTIONS
from strategies.base.budget import Budget, CacheMiss, OverBudget

T = TypeVar("T")

THREADS_PER_LANE = 4
MAX_CONCURRENT_BUILDS = 16  # so that one block's index does not queue behind those of a few whole cities
INLINE_ROWS = 1_000_000  # about 3 ms


class Scheduler:
    """Runs work on the event loop or in a lane: a thread pool for one kind of work, as a bulkhead."""

    def __init__(self) -> None:
        self._pools: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(THREADS_PER_LANE))
        self._pools["opensearch"] = ThreadPoolExecutor(MAX_CONNECTIONS)
        self._pools["indexes"] = ThreadPoolExecutor(MAX_CONCURRENT_BUILDS)
        self._building: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()

    async def run_in_pool(self, lane: str, work: Callable[[], T]) -> T:
        """Run work in a lane's thread pool."""
        return await asyncio.get_running_loop().run_in_executor(self._pools[lane], work)

    async def compute(self, lane: str, work: Callable[[], T], market: Hashable, *, inline: bool) -> T:
        """Run read-only work on the catalog. It must be safe to abandon and run again.

        With `inline` it is tried on the event loop, which is quicker than a hop to a thread, and moves to
        its lane if it proves long. If it lacks an index, one request for each index and `market` builds that
        in a lane of its own, and the others wait without taking a thread.
        """
        while True:
            try:
                if inline:
                    with suppress(OverBudget):
                        return Budget(INLINE_ROWS).run(work)
                return await self.run_in_pool(lane, partial(Budget().run, work))
            except CacheMiss as miss:
                lock = self._building.setdefault((miss.key, market), asyncio.Lock())
            is_first = not lock.locked()
            async with lock:
                if is_first:
                    return await self.run_in_pool("indexes", work)

    def shutdown(self) -> None:
        """Cancel the work that has not begun, without waiting for the rest."""
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
