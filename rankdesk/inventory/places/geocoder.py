"""Geocode addresses through geopy, with a cache, a time limit and the service's rate limit."""

import asyncio
import inspect
import json
import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Engine

from rankdesk.core.errors import FieldError, RankdeskError, UnavailableError, validating
from rankdesk.core.settings import Settings
from rankdesk.inventory.places.lookup import FAR_MILES, AddressNeeded, Place
from rankdesk.inventory.places.rate_limit import RateLimit, RateLimitedError
from rankdesk.inventory.places.services import NEAR_MILES, default_attribution, default_rate, search_arguments
from strategies.base.geo import Point, miles_to
from strategies.base.markets import Market

T = TypeVar("T")
log = logging.getLogger(__name__)

MAX_CACHED = 10_000
HIT_SECONDS, MISS_SECONDS = 24 * 3600, 3600  # how long a found address, and an unknown one, is cached
MAX_PENDING = 16
MAX_PAUSE_SECONDS = 24 * 3600
WAITING_SHARE = 0.6  # the share of the time limit that a lookup may spend waiting for the rate limit
RATE_MARGIN = 1.1  # allows for network jitter: calls that are sent evenly do not arrive evenly


class Options(BaseModel):
    """The content of RANKDESK_GEOCODER_OPTIONS. Any other keys are passed to the service's geopy class."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    timeout: float = Field(5, gt=0, le=60)
    requests_per_second: float | None = Field(None, ge=0.001)
    attribution: str | None = None


class _CacheEntry(NamedTuple):
    """A lookup in the cache, which may still be running."""

    points: Future[list[Point]]
    began: float

    @property
    def is_usable(self) -> bool:
        if not self.points.done():
            return True
        if self.points.exception():
            return False
        return time.monotonic() - self.began < (HIT_SECONDS if self.points.result() else MISS_SECONDS)


class Geocoder:
    """One process's client of a geocoding service, with an LRU cache.

    Concurrent lookups of one address share a call. Each call has its own thread, so callers need not block
    one.
    """

    def __init__(self, engine: Engine, service: str, options_json: str) -> None:
        with validating("RANKDESK_GEOCODER_OPTIONS"):
            self._options = Options.model_validate_json(options_json)
        self._service = service
        self._attribution = self._options.attribution or default_attribution(service)
        interval = RATE_MARGIN / (self._options.requests_per_second or default_rate(service))
        self._limit = RateLimit(engine, sha256(f"{service} {options_json}".encode()).digest(), interval)
        self._cache: OrderedDict[tuple[str, Point | None], _CacheEntry] = OrderedDict()
        self._lock, self._pending = threading.Lock(), threading.Semaphore(MAX_PENDING)

    @staticmethod
    def shared(engine: Engine, settings: Settings) -> "Geocoder":
        """Return the process's shared geocoder for these settings, with what it has cached so far."""
        options = json.dumps(settings.geocoder_options, sort_keys=True)
        return _shared_geocoder(engine, (settings.geocoder or "").lower(), options)

    def find(self, address: AddressNeeded) -> Place:
        """Geocode an address, blocking for at most the time limit."""
        return self._best_match(address, self._lookup(address).result())

    async def find_async(self, address: AddressNeeded) -> Place:
        """Geocode an address without blocking the event loop."""
        return self._best_match(address, await asyncio.wrap_future(self._lookup(address)))

    def _best_match(self, address: AddressNeeded, points: list[Point]) -> Place:
        """Pick the service's first result within `NEAR_MILES` of a market, or else within `FAR_MILES`."""
        markets = address.markets
        if not points:
            raise FieldError("place", f"The geocoder found no place called “{address.text}”.")
        miles = [miles_to(point, [market.centre for market in markets]).min() for point in points]
        for limit in (NEAR_MILES, FAR_MILES):
            for point, distance in zip(points, miles, strict=True):
                if distance <= limit:
                    return Place(point, None, self._attribution)
        near = markets[0].name if len(markets) == 1 else "any market"
        raise FieldError(
            "place", f"The geocoder found no “{address.text}” near {near}. Add the town or the postcode."
        )

    def _lookup(self, address: AddressNeeded) -> Future[list[Point]]:
        """Return a future of the service's results: cached, already running, or newly started."""
        text, centre = " ".join(address.text.split()), _only_centre(address.markets)
        key = text.casefold(), centre
        with self._lock:
            entry = self._cache.get(key)
            if entry is None or not entry.is_usable:
                if not self._pending.acquire(blocking=False):
                    raise RateLimitedError(1)
                entry = self._cache[key] = _CacheEntry(Future(), time.monotonic())
                entry.points.set_running_or_notify_cancel()  # so that one caller cannot cancel it for all
                work = self._resolve(entry.points, text, centre)
                threading.Thread(target=asyncio.run, args=[work], name="geocoder", daemon=True).start()
            self._cache.move_to_end(key)
            if len(self._cache) > MAX_CACHED:
                self._cache.popitem(last=False)
        return entry.points

    async def _resolve(self, points: Future[list[Point]], text: str, centre: Point | None) -> None:
        try:
            async with asyncio.timeout(self._options.timeout):
                points.set_result(await self._call(text, centre))
        except RankdeskError as error:
            points.set_exception(error)
        except Exception as error:  # geopy's parsers raise anything at an answer of another shape
            log.warning("The geocoder failed with %s.", type(error).__name__)  # its message can quote the key
            late = " in time" if isinstance(error, TimeoutError) else ""
            points.set_exception(UnavailableError(f"The geocoder did not answer{late}."))
        finally:
            self._pending.release()

    async def _call(self, text: str, centre: Point | None) -> list[Point]:
        async with self._client() as client:
            arguments = search_arguments(inspect.signature(client.geocode).parameters, centre)
            await self._limit.acquire(WAITING_SHARE * self._options.timeout)
            try:
                call = client.geocode(text, **arguments)
                locations = await call if inspect.isawaitable(call) else call
            finally:
                if (pause := client.adapter.retry_after) is not None:
                    await self._limit.pause(pause := min(pause, MAX_PAUSE_SECONDS))
                    raise RateLimitedError(pause) from None
        return [Point(location.latitude, location.longitude) for location in locations or ()]

    def _client(self) -> Any:
        from geopy.exc import GeopyError
        from geopy.geocoders import get_geocoder_for_service

        from rankdesk.inventory.places.transport import Transport

        arguments = {"user_agent": "rankdesk"} | (self._options.model_extra or {})
        try:
            return get_geocoder_for_service(self._service)(**arguments, adapter_factory=Transport)
        except (GeopyError, TypeError) as error:
            cause = f"The geocoder “{self._service}” is not set up correctly: {error}"
            raise FieldError("place", cause) from None


_shared_geocoder = lru_cache(maxsize=8)(Geocoder)


def _only_centre(markets: list[Market]) -> Point | None:
    return markets[0].centre if len(markets) == 1 else None


def with_geocoding(
    engine: Engine, settings: Settings, work: Callable[[Place | None], T]
) -> tuple[T, str | None]:
    """Call `work(None)`; if it raises `AddressNeeded`, geocode the address and call it with the place.

    Return its result, and the geocoder's attribution if one was used.
    """
    try:
        return work(None), None
    except AddressNeeded as address:
        place = Geocoder.shared(engine, settings).find(address)
    return work(place), place.attribution
