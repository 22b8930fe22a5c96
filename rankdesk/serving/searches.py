"""A guest's search: what it runs on, and a page of its results."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from rankdesk.catalog.snapshot import Snapshot
from rankdesk.errors import FieldError
from rankdesk.events.log import new_search_id
from rankdesk.opensearch.answering import IndexedSnapshot
from rankdesk.results import page_of
from rankdesk.searches import Query, search_of
from rankdesk.serving.choice import arm_for, version_for
from rankdesk.serving.cursors import Cursor
from rankdesk.serving.markers import markers_of
from rankdesk.serving.requests import GuestRequest, PageRequest
from rankdesk.settings import Settings
from strategies.search import PAGE_SIZE


def guest_query(
    request: GuestRequest, snapshot: Snapshot, settings: Settings, cursor: Cursor | None = None
) -> Query:
    """Its seed is the search's id.

    With a cursor, it has the id, time and version of the first page, whatever has been published since.
    """
    if not isinstance(snapshot, IndexedSnapshot):
        return _query(request, snapshot, snapshot, settings, cursor)
    places = snapshot.knowing(request.place) if request.place else snapshot
    return snapshot.query(_query(request, snapshot, places, settings, cursor), request.fields)


def _query(
    request: GuestRequest, snapshot: Snapshot, places: Snapshot, settings: Settings, cursor: Cursor | None
) -> Query:
    now = datetime.fromtimestamp(cursor.began, UTC) if cursor else datetime.now(UTC)
    search, library = search_of(request, places, settings, now), snapshot.library
    search = replace(search, seed=cursor.search_id if cursor else new_search_id())
    for name, _ in search.attributes:
        if name not in settings.public_attributes:
            raise FieldError("attributes", f"“{name}” is not among the RANKDESK_PUBLIC_ATTRIBUTES.")
    live, arm = library.live(search.market.id, now), arm_for(request, library, search.market.id)
    if cursor is None:
        return Query(snapshot, request, search, version_for(request, library, live, now, arm), live, arm)
    if arm and arm.id != cursor.arm_id:
        arm = None  # the guest was enrolled after the first page
    for version in library.versions:
        if version.id == cursor.version_id:
            return Query(snapshot, request, search, version, live, arm)
    raise FieldError("cursor", "Its strategy has been deleted. Search again without it.")


def arm_names(query: Query) -> dict[str, Any]:
    """What the answer and the log say of a guest's experiment: nothing, if they are in none."""
    return {"experiment": query.arm.experiment, "arm": query.arm.name} if query.arm else {}


@dataclass(frozen=True, slots=True)
class Page:
    """One page of one search."""

    request: PageRequest
    query: Query
    number: int
    size: int

    @classmethod
    def asked(cls, request: PageRequest, query: Query, cursor: Cursor | None) -> "Page":
        if cursor:
            return cls(request, query, request.page or cursor.page, cursor.page_size)
        size = request.page_size or (query.arm and query.arm.page_size) or PAGE_SIZE
        return cls(request, query, request.page or 1, size)

    @property
    def depth(self) -> int:
        """The rank at which the page ends."""
        return self.number * self.size

    def answer(self, secret: bytes) -> dict[str, Any]:
        """Its `randomized` is for the log, which takes it out."""
        request, query, search_id = self.request, self.query, str(self.query.search.seed)
        ranking = query.run(self.depth)
        answer: dict[str, Any] = {"search_id": search_id, "next_cursor": None, **arm_names(query)}
        answer |= page_of(query, ranking, self.number, self.size, request.fields)
        answer["randomized"] = ranking.is_shuffled
        if self.depth < ranking.total:
            began, revision = query.search.now.timestamp(), query.snapshot.revision
            version_id, arm_id = query.version.id, query.arm.id if query.arm else None
            taste = query.search.taste
            cursor = Cursor(search_id, version_id, began, revision, self.number + 1, self.size, arm_id, taste)
            answer["next_cursor"] = cursor.signed(request, secret)
        if request.cluster_zoom is not None:
            answer["clusters"] = markers_of(query.run(), request.cluster_zoom)
        return answer
