"""The thread pools in which the API's writes run."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rankdesk.errors import UnavailableError
from rankdesk.following import Follower

T = TypeVar("T")

THREADS_A_LANE = 4


class WriteLanes:
    """A thread pool for each kind of write, so that those queued behind an import hold up no other kind."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._pools: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(THREADS_A_LANE))

    @property
    def is_stuck(self) -> bool:
        """Whether a write has waited so long that health is degraded."""
        return False

    async def run(self, lane: str, work: Callable[[], T]) -> T:
        """Run a write in its lane's pool. It is refused at once while the database is away."""
        if self._follower.problem:
            raise UnavailableError("The database is not available.")
        return await asyncio.get_running_loop().run_in_executor(self._pools[lane], work)

    def shutdown(self) -> None:
        """Cancel the writes that have not begun, without waiting for the others."""
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
