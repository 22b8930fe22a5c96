"""Limit the rate of the calls that all processes together make to one geocoding service."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import psycopg
from sqlalchemy import Engine, exc, func, select
from sqlalchemy.dialects.postgresql import insert

from models import GeocoderLimitRow
from rankdesk.core.errors import RankdeskError, UnavailableError

DATABASE_SECONDS = 0.5  # the longest wait for Postgres, after which a process goes by its own clock


class RateLimitedError(UnavailableError):
    """The geocoder may not be called for `retry_after` seconds."""

    def __init__(self, seconds: float) -> None:
        super().__init__("The geocoder is at its rate limit.")
        self.retry_after = max(math.ceil(seconds), 1)


class RateLimit:
    """A limiter that keeps at least `interval` seconds between calls, across threads and event loops.

    Processes coordinate through a row in Postgres. While that is down or slow, each keeps to the rate by
    itself.
    """

    def __init__(self, engine: Engine, digest: bytes, interval: float) -> None:
        self._engine, self._digest, self._interval = engine, digest, interval
        self._next_call_at, self._lock = 0.0, threading.Lock()
        self._database = ThreadPoolExecutor(1, "rate-limit")

    async def acquire(self, seconds: float) -> None:
        """Wait for permission to make one call. Raise RateLimitedError if that would take over `seconds`."""
        deadline = time.monotonic() + seconds
        while wait := await self._try_to_acquire():
            if time.monotonic() + wait > deadline:
                raise RateLimitedError(wait)
            await asyncio.sleep(wait)

    async def pause(self, seconds: float) -> None:
        """Stop all processes from making a call for `seconds`."""
        with self._lock:
            self._next_call_at = max(self._next_call_at, time.monotonic() + seconds)
        await self._in_database(lambda: self._postpone(seconds, only_if_due=False))

    async def _try_to_acquire(self) -> float:
        """Claim the next call and return 0, or return the seconds until it is due."""
        with self._lock:
            if (wait := self._next_call_at - time.monotonic()) > 0:
                return wait
            claim = self._next_call_at = time.monotonic() + self._interval
        wait = await self._in_database(lambda: self._postpone(self._interval, only_if_due=True))
        with self._lock:
            if self._next_call_at == claim:  # no pause has begun meanwhile
                self._next_call_at = time.monotonic() + (wait or self._interval)
        return wait

    async def _in_database(self, work: Callable[[], float]) -> float:
        with suppress(TimeoutError, exc.SQLAlchemyError, psycopg.Error, RankdeskError):
            return await asyncio.wait_for(asyncio.wrap_future(self._database.submit(work)), DATABASE_SECONDS)
        return 0

    def _postpone(self, seconds: float, *, only_if_due: bool) -> float:
        """Put the next call at least `seconds` from now and return 0.

        With `only_if_due`, a call that is not due yet is left alone, and the seconds until it is are
        returned.
        """
        row, now = GeocoderLimitRow, func.clock_timestamp()
        later = now + timedelta(seconds=seconds)
        postpone = (
            insert(row)
            .values(digest=self._digest, next_call_at=later)
            .on_conflict_do_update(
                index_elements=[row.digest],
                set_={"next_call_at": func.greatest(row.next_call_at, later)},
                where=row.next_call_at <= now if only_if_due else None,
            )
        )
        with self._engine.begin() as connection:
            if connection.scalar(postpone.returning(row.digest)):
                return 0
            left = select(func.extract("epoch", row.next_call_at - now)).where(row.digest == self._digest)
            return max(float(connection.scalar(left) or 0), 0.001)
