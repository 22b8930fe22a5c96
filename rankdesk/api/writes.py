"""The thread pools in which the API's writes run, and the limits on how long one waits."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rankdesk.core.database.locks import lock_deadline
from rankdesk.core.errors import BusyError, UnavailableError
from rankdesk.store.change_listener import ChangeListener

T = TypeVar("T")

THREADS_PER_LANE = 4
WAIT_SECONDS = 1.8  # so that a write is stored or refused within 2 s
POLL_SECONDS = 0.25
STUCK_SECONDS = 60
BOOKINGS_LANE = "availability"  # the lane in which bookings block nights


class WriteLanes:
    """A thread pool for each kind of write, so that those queued behind an import hold up no other kind."""

    def __init__(self, listener: ChangeListener) -> None:
        self._listener = listener
        self._pools: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(THREADS_PER_LANE))
        self._stuck_until = 0.0

    @property
    def is_stuck(self) -> bool:
        """Whether the last booking, if it came within a minute, gave up waiting for another writer."""
        return time.monotonic() < self._stuck_until

    async def run(self, lane: str, work: Callable[[], T]) -> T:
        """Run a write in its lane's pool. Its time in the pool's queue counts towards its wait for locks."""
        deadline = time.monotonic() + WAIT_SECONDS

        def work_in_time() -> T:
            with lock_deadline(deadline):
                return work()

        try:
            result = await self._unless_database_is_away(lane, work_in_time)
        except BusyError:
            if lane == BOOKINGS_LANE:
                self._stuck_until = time.monotonic() + STUCK_SECONDS
            raise
        if lane == BOOKINGS_LANE:
            self._stuck_until = 0
        return result

    async def _unless_database_is_away(self, lane: str, work: Callable[[], T]) -> T:
        """Run a write, and give up on it as soon as the database is away.

        It may still be stored, which is harmless because every write is idempotent.
        """
        if not self._listener.problem:
            running = asyncio.get_running_loop().run_in_executor(self._pools[lane], work)
            try:
                while not self._listener.problem:
                    await asyncio.wait([running], timeout=POLL_SECONDS)
                    if running.done():
                        return running.result()
            finally:
                running.cancel()
        raise UnavailableError("The database is not available.")

    def shutdown(self) -> None:
        """Cancel the writes that have not begun, without waiting for the others."""
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
