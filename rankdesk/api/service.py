"""The state that one API process serves from, and the thread pools that keep its event loop free."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TypeVar

from rankdesk.admin.keys import Keyring
from rankdesk.api.scheduling import Scheduler
from rankdesk.api.serving.warmup import WarmSnapshot
from rankdesk.api.writes import WriteLanes
from rankdesk.inventory.places.geocoder import Geocoder
from rankdesk.inventory.places.lookup import AddressNeeded, Place
from rankdesk.search.opensearch.backend import Backend
from rankdesk.search.opensearch.snapshot import IndexedQuery, retry_on_index_change
from rankdesk.search.searches import Query, SearchRequest
from rankdesk.store.change_listener import ChangeListener
from rankdesk.store.desk import Desk
from rankdesk.tracking.events.log import SearchLog

T = TypeVar("T")

CATCH_UP_SECONDS = 1


class Service:
    """One process's keys, snapshot, search log and thread pools, kept current by a change listener.

    With a `backend`, OpenSearch answers the searches, and homes are loaded only if something else needs them.
    """

    def __init__(self, desk: Desk, log: SearchLog, backend: Backend | None = None) -> None:
        self.desk, self.log, self.backend = desk, log, backend
        self.keyring, self._in_memory = Keyring(), WarmSnapshot()
        self._wants_homes, self._loading = backend is None, threading.Lock()
        wakes = [backend.wake] if backend else []
        self.change_listener = ChangeListener(desk, self._refresh_keys, self._refresh_catalog, *wakes)
        self.writes = WriteLanes(self.change_listener)
        self.scheduler = Scheduler()

    @classmethod
    @contextmanager
    def opened(cls, desk: Desk) -> Iterator["Service"]:
        """Start the service and its background threads, and stop them when the block ends."""
        is_indexed = desk.settings.search_backend == "opensearch"
        with SearchLog(desk) as log, Backend.polling(desk) if is_indexed else nullcontext() as backend:
            service = cls(desk, log, backend)
            with service.change_listener:
                yield service
                service.writes.shutdown()
                service.scheduler.shutdown()

    def _refresh_keys(self) -> None:
        with self.desk.read() as session:
            self.keyring = Keyring.load(session)

    def _refresh_catalog(self) -> None:
        with self._loading:
            if self._wants_homes:
                self._in_memory = WarmSnapshot.of(self.desk.snapshot())

    @property
    def warm(self) -> WarmSnapshot:
        """The current snapshot from which guests' queries are built."""
        return WarmSnapshot(self.backend.snapshot) if self.backend else self._in_memory

    @property
    def home_count(self) -> int:
        return self.backend.home_count if self.backend else len(self._in_memory.snapshot.catalog.homes)

    async def with_homes(self) -> WarmSnapshot:
        """Return a snapshot with every home in memory. With OpenSearch, the first call loads them."""
        if not self._in_memory.snapshot.revision:
            self._wants_homes = True
            await self.run_in_pool("indexes", self._refresh_catalog)
        return self._in_memory

    async def run_in_pool(self, lane: str, work: Callable[[], T]) -> T:
        """Run work in a lane's thread pool."""
        return await self.scheduler.run_in_pool(lane, work)

    async def write(self, lane: str, work: Callable[[], T]) -> T:
        """Run a write in its lane's thread pool, with a limit on how long it waits for locks."""
        return await self.writes.run(lane, work)

    async def run_with_geocoding(
        self, lane: str, work: Callable[[Place | None], T], request: SearchRequest, *, inline: bool
    ) -> T:
        """Run work on a request. If its place is an address, geocode it and run the work again with that.

        No thread waits for the geocoder.
        """
        try:
            return await self.scheduler.compute(lane, partial(work, None), request.market, inline=inline)
        except AddressNeeded as address:
            place = await Geocoder.shared(self.desk.engine, self.desk.settings).find_async(address)
        return await self.scheduler.compute(lane, partial(work, place), request.market, inline=inline)

    async def rank(self, query: Query, work: Callable[[], T], *, is_long: bool) -> T:
        """Run work on a query, on the event loop if it is quick. With a taste or a model it never is."""
        if isinstance(query, IndexedQuery):
            return await self.run_in_pool("opensearch", partial(retry_on_index_change, work))
        is_slow = is_long or query.search.taste or query.version.strategy.window
        return await self.scheduler.compute("searches", work, query.search.market.id, inline=not is_slow)

    async def wait_for_revision(self, revision: int) -> None:
        """Wait up to `CATCH_UP_SECONDS` for this process's snapshot to include a committed revision."""
        deadline = time.monotonic() + CATCH_UP_SECONDS
        while (
            self.warm.snapshot.revision < revision
            and time.monotonic() < deadline
            and not self.change_listener.problem
        ):
            await asyncio.sleep(0.002)
