"""Builds the query for a guest's search, and answers with one page of its results."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from rankdesk.api.serving.cursors import Cursor
from rankdesk.api.serving.markers import markers_of
from rankdesk.api.serving.paging import MAX_PINNED, fingerprints, pack_fingerprints, pinned_count, with_pinned
from rankdesk.api.serving.requests import GuestRequest, PageRequest
from rankdesk.api.serving.strategy_choice import arm_for, version_for
from rankdesk.core.errors import FieldError
from rankdesk.core.settings import Settings
from rankdesk.inventory.places.lookup import Place
from rankdesk.search.opensearch.snapshot import IndexedQuery, IndexedSnapshot
from rankdesk.search.results import results_of, wrap_page
from rankdesk.search.searches import Query, build_search
from rankdesk.store.catalog.snapshot import Snapshot
from rankdesk.tracking.events.log import new_search_id
from strategies.base.arrays import Ints
from strategies.engine import Ranking
from strategies.filters.labels import Attribute

# OpenSearch gives only so many hits. An order longer than the first figure is fetched only to the second.
MAX_WHOLE_INDEX_ORDER, LONG_INDEX_ORDER_DEPTH = 10_000, 2_000


def guest_query(
    request: GuestRequest,
    snapshot: Snapshot,
    settings: Settings,
    cursor: Cursor | None = None,
    geocoded: Place | None = None,
) -> Query:
    """Build the query for a guest's request. The search's id seeds any shuffling.

    With a cursor, it has the id, time and version of the first page, whatever has been published since.
    """
    if not isinstance(snapshot, IndexedSnapshot):
        return _build_query(request, snapshot, snapshot, settings, cursor, geocoded)
    places = snapshot.with_place_homes(request.place) if request.place and not geocoded else snapshot
    return snapshot.indexed_query(
        _build_query(request, snapshot, places, settings, cursor, geocoded), request.fields
    )


def _build_query(
    request: GuestRequest,
    snapshot: Snapshot,
    places: Snapshot,
    settings: Settings,
    cursor: Cursor | None,
    geocoded: Place | None,
) -> Query:
    """Build the query on `snapshot`, looking its place up in `places`."""
    now = datetime.fromtimestamp(cursor.began, UTC) if cursor else datetime.now(UTC)
    search, registry = build_search(request, places, settings, now, geocoded), snapshot.registry
    search = replace(search, seed=cursor.search_id if cursor else new_search_id())
    for attribute_filter in Attribute.of(search) if "attributes" in search.options else ():
        if (name := attribute_filter.attribute) not in settings.public_attributes:
            raise FieldError("attributes", f"“{name}” is not among the RANKDESK_PUBLIC_ATTRIBUTES.")
    live, arm = registry.live(search.market.id, now), arm_for(request, registry, search.market.id)
    attribution = geocoded.attribution if geocoded else None
    if cursor is None:
        version = version_for(request, registry, live, now, arm)
        return Query(snapshot, request, search, version, live, arm, attribution)
    if arm and arm.id != cursor.arm_id:
        arm = None  # the guest was enrolled after the first page
    for version in registry.versions:
        if version.id == cursor.version_id:
            return Query(snapshot, request, search, version, live, arm, attribution)
    raise FieldError("cursor", "Its strategy has been deleted. Search again without it.")


def arm_names(query: Query) -> dict[str, Any]:
    """Return the `experiment` and `arm` entries of an answer and its log, or nothing for a guest in none."""
    return {"experiment": query.arm.experiment, "arm": query.arm.name} if query.arm else {}


@dataclass(frozen=True, slots=True)
class Page:
    """One page of one search. `pinned` is its cursor's: the homes that other pages have given ranks."""

    request: PageRequest
    query: Query
    number: int
    size: int
    pinned: bytes = b""

    @classmethod
    def from_request(cls, request: PageRequest, query: Query, cursor: Cursor | None) -> "Page":
        """Find a request's page. Its size is the cursor's, else the request's, the arm's or the market's."""
        if cursor:
            return cls(request, query, request.page or cursor.page, cursor.page_size, cursor.pinned)
        size = request.page_size or (query.arm and query.arm.page_size) or query.search.market.page_size
        return cls(request, query, request.page or 1, size)

    @property
    def start(self) -> int:
        """The number of ranks before the page."""
        return (self.number - 1) * self.size

    @property
    def depth(self) -> int:
        """The rank at which the page ends."""
        return self.number * self.size

    def answer(self, secret: bytes) -> dict[str, Any]:
        """Rank the page and build the API's answer. The log takes out `randomized` and `own_prices`."""
        request, query, search_id = self.request, self.query, str(self.query.search.seed)
        if self.pinned:
            ranking, ranks = self._pinned_order()
            first_new, first, stop = ranks.searchsorted(
                [pinned_count(self.pinned), self.start, self.depth], "right"
            )
            results = results_of(ranking.take(np.arange(first, stop)), 0, request.fields)
            for result, rank in zip(results, ranks[first:stop].tolist(), strict=True):
                result["rank"] = rank
            rows, new_rows, has_more = (
                ranking.rows[first:stop],
                ranking.rows[first_new:stop],
                stop < len(ranks),
            )
        else:
            ranking = query.run(self.depth)
            results = results_of(ranking, self.start, request.fields)
            rows, new_rows, has_more = ranking.rows[self.start :], ranking.rows, self.depth < ranking.total
        answer: dict[str, Any] = {"search_id": search_id, "next_cursor": None, **arm_names(query)}
        answer |= wrap_page(query, ranking, self.number, self.size, results)
        answer["randomized"] = ranking.is_shuffled
        answer["own_prices"] = ranking.catalog.homes["price"].take(rows)
        if has_more:
            room = MAX_PINNED - pinned_count(self.pinned)
            pinned = self.pinned + pack_fingerprints(fingerprints(ranking, new_rows[:room]))
            answer["next_cursor"] = self._next_cursor(pinned).encrypt(request, secret)
        if request.cluster_zoom is not None:
            answer["clusters"] = markers_of(*with_pinned(query.run(), self.pinned), request.cluster_zoom)
        return answer

    def _pinned_order(self) -> tuple[Ranking, Ints]:
        """Rank to the end of the page and, if there is one, a home beyond. Also returns the homes' ranks."""
        count = pinned_count(self.pinned)
        ranking, ranks = with_pinned(self.query.run(self.depth + 1), self.pinned)
        # On a page that was given before, a missing home may only have been lowered.
        on_page = (ranks > self.start) & (ranks <= min(self.depth, count))
        is_short = np.count_nonzero(on_page) < min(self.depth, count) - self.start
        if is_short and len(ranks) < ranking.total:
            is_too_long = isinstance(self.query, IndexedQuery) and ranking.total > MAX_WHOLE_INDEX_ORDER
            depth = max(self.depth + 1, LONG_INDEX_ORDER_DEPTH) if is_too_long else None
            return with_pinned(self.query.run(depth), self.pinned)
        return ranking, ranks

    def _next_cursor(self, pinned: bytes) -> Cursor:
        query, search = self.query, self.query.search
        return Cursor(
            str(search.seed),
            query.version.id,
            search.now.timestamp(),
            query.snapshot.revision,
            self.number + 1,
            self.size,
            query.arm.id if query.arm else None,
            search.taste,
            pinned,
        )
