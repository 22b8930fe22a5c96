"""The API's routes. A route function's name is its path, and its docstring its text in the OpenAPI pages."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

from pydantic import BaseModel

from rankdesk.admin.keys import Key, Scope
from rankdesk.api import shapes
from rankdesk.api.service import Service
from rankdesk.api.serving.cursors import Cursor
from rankdesk.api.serving.recommendations import recommend_homes
from rankdesk.api.serving.requests import (
    GuestRequest,
    PageRequest,
    RecommendationRequest,
    RerankRequest,
    SuggestRequest,
)
from rankdesk.api.serving.reranking import rerank_homes
from rankdesk.api.serving.searches import Page, arm_names, guest_query
from rankdesk.api.serving.suggestions import autocomplete
from rankdesk.api.serving.warmup import WarmSnapshot
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.updates.availability import update_availability
from rankdesk.ingest.updates.batches import Updated
from rankdesk.ingest.updates.homes import HomesUpdated, update_homes
from rankdesk.merchandising.priorities.batches import PrioritiesUpdated, update_priorities
from rankdesk.search.searches import Query
from rankdesk.tracking.events.recording import Receipt, record_events
from rankdesk.tracking.members import Erased, current_taste, erase_member
from strategies.base.taste import Taste

T = TypeVar("T")

MAX_INLINE_RERANK = 500
TASTE_SECONDS = 0.5


@dataclass(slots=True)
class Call:
    """A request whose key has been checked, with its time of arrival by `perf_counter`."""

    service: Service
    key: Key
    started: float


async def search(call: Call, request: PageRequest) -> dict[str, Any]:
    """A page of homes in the order that guests get.

    Say where with `lat` and `lon`, a `box`, a `polygon`, a `place` or a `market`.
    """
    service, secret = call.service, call.service.keyring.secret
    if cursor := Cursor.decrypt(request, secret):
        await service.wait_for_revision(cursor.revision)
    warm = service.warm
    query = await _build_query(service, warm, request, cursor)
    page = Page.from_request(request, query, cursor)
    answer = await service.rank(query, partial(page.answer, secret), is_long=request.cluster_zoom is not None)
    _log_search(call, request, query, answer, first_position=page.start + 1)
    return answer


async def rerank(call: Call, request: RerankRequest) -> dict[str, Any]:
    """Order homes that the site has found itself. Those that fail a filter are left out."""
    service, warm = call.service, call.service.warm
    # The log needs each home's price, whether or not the site asks for it.
    priced = request.model_copy(update={"fields": (*request.fields, "price")})
    query = await _build_query(service, warm, priced)
    is_long = len(request.home_ids) > MAX_INLINE_RERANK
    answer = await service.rank(query, partial(rerank_homes, priced, query), is_long=is_long)
    read = dict.get if "price" in request.fields else dict.pop
    answer["own_prices"] = [read(result, "price") for result in answer["results"]]
    _log_search(call, request, query, answer, source="rerank")
    return answer


async def suggest(call: Call, request: SuggestRequest) -> dict[str, Any]:
    """Complete places and the names of homes as a guest types.

    It needs only `q`. A `market` confines it, and `lat` and `lon` put what is near first. It is not logged.
    """
    return await _run_across_markets(call, request, autocomplete)


async def recommendations(call: Call, request: RecommendationRequest) -> dict[str, Any]:
    """Homes for a guest who has not searched.

    With nothing else it fills a front page. It can be for an `area`, for `tags`, or like one `home_id`.
    """
    query, answer = await _run_across_markets(call, request, recommend_homes)
    _log_search(call, request, query, answer, source="recommendation")
    return answer


async def _run_across_markets(call: Call, request: GuestRequest, work: Callable[..., T]) -> T:
    """Run a suggestion or a recommendation in a thread, because it may go through many markets."""
    service, warm = call.service, await call.service.with_homes()
    arguments = request, warm.snapshot, service.desk.settings, await _read_taste(service, request)
    return await service.run_with_geocoding(work.__name__, partial(work, *arguments), request, inline=False)


async def _build_query(
    service: Service, warm: WarmSnapshot, request: GuestRequest, cursor: Cursor | None = None
) -> Query:
    """Build a guest's query, with the member's taste if the strategy is personal."""
    build = partial(guest_query, request, warm.snapshot, service.desk.settings, cursor)
    lane = "places" if request.place else "shapes"
    query = await service.run_with_geocoding(lane, build, request, inline=not request.place)
    if request.member_id and query.version.strategy.is_personal:
        taste = cursor.taste if cursor else await _read_taste(service, request)
        return replace(query, search=replace(query.search, taste=taste))
    return query


async def _read_taste(service: Service, request: GuestRequest) -> Taste | None:
    """Read a member's taste. It is None while the database is away or slow, which gives the common order."""
    if request.member_id and not service.change_listener.problem:
        with suppress(RankdeskError, TimeoutError):
            async with asyncio.timeout(TASTE_SECONDS):
                return await service.run_in_pool(
                    "tastes", partial(current_taste, service.desk, request.member_id)
                )
    return None


def _log_search(
    call: Call, request: GuestRequest, query: Query, answer: dict[str, Any], **extra: Any
) -> None:
    """Add an answer to the search log.

    It also sets a member's `personal` in it, and removes `randomized` and `own_prices`.
    """
    results, own_prices, search = answer["results"], answer.pop("own_prices"), query.search
    is_flexible = search.stay and search.stay.flex_days
    if request.member_id:
        answer.setdefault("personal", bool(query.search.taste))
    call.service.log.add(
        answer["search_id"],
        query,
        [result["home_id"] for result in results],
        prices=[result["total_price"] for result in results] if search.priced_stay else own_prices,
        check_ins=[result["check_in"] for result in results] if is_flexible else None,
        total=answer["total"],
        latency_ms=1000 * (perf_counter() - call.started),
        visitor_id=request.visitor_id,
        member_id=request.member_id,
        randomized=answer.pop("randomized", False),
        personal=answer.get("personal", False),
        **arm_names(query),
        **extra,
    )


async def events(call: Call, batch: shapes.EventBatch) -> Receipt:
    """Record what guests did. All are committed before the answer, and a repeat counts once."""
    return await call.service.write(
        "events", partial(record_events, call.service.desk, call.key.actor, batch.events)
    )


async def erase(call: Call, member: shapes.Member) -> Erased:
    """Delete a member's searches and events for good. Their bookings then count in no figure."""
    return await call.service.write(
        "erase", partial(erase_member, call.service.desk, call.key.actor, member.member_id)
    )


async def homes(call: Call, batch: shapes.HomeBatch) -> Updated:
    """Add homes, or change their details. The batch is saved whole or not at all."""
    return await _update(call, "updates", update_homes, batch.homes, batch.reason)


async def availability(call: Call, batch: shapes.AvailabilityBatch) -> Updated:
    """Block or free nights, or set their prices and stay rules. The batch is saved whole or not at all."""
    return await _update(call, "availability", update_availability, batch.nights, batch.reason)


async def priorities(call: Call, batch: shapes.PriorityBatch) -> Updated:
    """Set or end priorities. The batch is saved whole or not at all, and the console can undo it."""
    return await _update(call, "updates", update_priorities, batch.priorities, batch.reason)


async def _update(call: Call, lane: str, update: Callable[..., Updated], *arguments: Any) -> Updated:
    """Run a batch of updates, then wait briefly until this process's searches reflect it."""
    service = call.service
    updated = await service.write(lane, partial(update, service.desk, call.key.actor, *arguments))
    await service.wait_for_revision(updated.change or 0)  # so that the caller's next search here sees it
    return updated


def health(service: Service, key: Key | None) -> dict[str, Any]:
    """Report this process's health. Only a caller with a key gets the details."""
    snapshot, log, is_away = service.warm.snapshot, service.log.state, service.change_listener.problem
    is_degraded = is_away or log.problem or service.change_listener.is_failing or service.writes.is_stuck
    answer: dict[str, Any] = {
        "status": "degraded" if is_degraded else "ok",
        "database": "away" if is_away else "ok",
    }
    if service.backend:
        answer["opensearch"] = service.backend.health.condition
        answer["status"] = answer["status"] if answer["opensearch"] == "ok" else "degraded"
    if key:
        answer |= {
            "homes": service.home_count,
            "revision": snapshot.revision,
            "database_revision": service.change_listener.revision,
            "search_log": asdict(log) | {"problem": log.problem and log.problem.partition(":")[0]},
        }
    return answer


@dataclass(frozen=True)
class Route:
    """A route's declaration. A GET takes its input from the query string, and a POST from a JSON body."""

    method: str
    handle: Callable[[Call, Any], Awaitable[Any]]
    scope: Scope
    request_model: type[BaseModel]
    response_model: type


ROUTES = (
    Route("GET", search, Scope.SEARCH, PageRequest, shapes.SearchAnswer),
    Route("POST", rerank, Scope.SEARCH, RerankRequest, shapes.RerankAnswer),
    Route("GET", suggest, Scope.SEARCH, SuggestRequest, shapes.Suggestions),
    Route("GET", recommendations, Scope.SEARCH, RecommendationRequest, shapes.Ranked),
    Route("POST", events, Scope.EVENTS, shapes.EventBatch, Receipt),
    Route("POST", homes, Scope.HOMES, shapes.HomeBatch, HomesUpdated),
    Route("POST", availability, Scope.AVAILABILITY, shapes.AvailabilityBatch, Updated),
    Route("POST", priorities, Scope.PRIORITIES, shapes.PriorityBatch, PrioritiesUpdated),
    Route("POST", erase, Scope.MEMBERS, shapes.Member, Erased),
)
