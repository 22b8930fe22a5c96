"""The `Snapshot` and `Query` of the OpenSearch backend, which get their homes from the index."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import TypeVar

from rankdesk.core.errors import FieldError, UnavailableError
from rankdesk.inventory.places.lookup import possible_area_names
from rankdesk.search.opensearch import exclusions
from rankdesk.search.opensearch.alternatives import alternatives_to
from rankdesk.search.opensearch.clauses import IndexClauses, labelled
from rankdesk.search.opensearch.cluster import Cluster, Json
from rankdesk.search.opensearch.hits import BY_ID, IndexChangedError, catalog_of, fetch_hits
from rankdesk.search.opensearch.queries import clauses_of
from rankdesk.search.opensearch.ranking import Index, rank
from rankdesk.search.opensearch.servable import why_unservable
from rankdesk.search.searches import Query
from rankdesk.store.catalog.snapshot import Snapshot
from strategies.alternatives import Alternatives
from strategies.engine import Ranking
from strategies.explain import Exclusion
from strategies.filters.area import InArea
from strategies.filters.clauses import all_of
from strategies.index.catalog import Catalog
from strategies.search_areas import SearchArea
from strategies.strategy import Strategy

T = TypeVar("T")

MAX_CACHED_PLACES = 128
MAX_ATTEMPTS = 3


def retry_on_index_change(work: Callable[[], T]) -> T:
    """Run work on a query, starting again if a sync becomes visible between its requests."""
    for _ in range(MAX_ATTEMPTS - 1):
        with suppress(IndexChangedError):
            return work()
    return work()


@dataclass(frozen=True, eq=False, kw_only=True)
class IndexedSnapshot(Snapshot):
    """A snapshot with no homes. `index()` raises `UnavailableError` while the index must not be searched."""

    index: Callable[[], Index]

    def with_place_homes(self, place: str) -> Snapshot:
        """Return a snapshot in which to find a place, with the homes of areas that have or had that name."""
        index = self.index()
        revision = index.state.areas_revision
        homes = _homes_of_areas(index.cluster, index.markets, revision, possible_area_names(self, place))
        return Snapshot(catalog=homes, renamed_areas=self.renamed_areas)

    def indexed_query(self, query: Query, shown: tuple[str, ...]) -> "IndexedQuery":
        """Make a query run on the index. It refuses a strategy that OpenSearch cannot run."""
        if cause := why_unservable(query.version):
            raise FieldError("strategy", cause) if query.request.strategy else UnavailableError(cause)
        return IndexedQuery(**vars(query), index=self.index(), shown=shown)


@lru_cache(MAX_CACHED_PLACES)
def _homes_of_areas(cluster: Cluster, markets: Catalog, revision: int, names: tuple[str, ...]) -> Catalog:
    """Fetch the homes of some areas. `revision` is only there to be part of the cache's key."""
    in_any = {"bool": {"should": [labelled("area", name) for name in names]}}
    (found,) = fetch_hits(cluster, [({"query": in_any, "sort": BY_ID}, None)], ["area"])
    return catalog_of(markets, found.hits)


@dataclass(frozen=True, eq=False, kw_only=True)
class IndexedQuery(Query):
    """A query that the index answers. Its rankings hold each home's location and the `shown` fields.

    `area` is a clause that replaces the search's own area.
    """

    index: Index
    shown: tuple[str, ...]
    area: Json | None = None

    @cached_property
    def _clauses(self) -> list[Json]:
        return clauses_of(self.search, self.index.markets, self.area)

    def run(self, depth: int | None = None, strategy: Strategy | None = None) -> Ranking:
        strategy = strategy or self.version.strategy
        return rank(self.index, strategy, self.search, self._clauses, depth, self.shown)

    def why_empty(self, ranking: Ranking) -> Exclusion | None:
        if ranking.total:
            return None
        return exclusions.why_empty(self.index, self.version.strategy, self.search, self._clauses)

    def alternatives(self, ranking: Ranking) -> Alternatives | None:
        return alternatives_to(self.index, ranking, self.area)

    def restricted_to(self, ids: list[str], within: SearchArea | None) -> "IndexedQuery":
        """Restrict the query to the homes with these ids, and to the area `within` if one is given."""
        edge = []
        if within:
            edge.append(InArea().clause(IndexClauses(replace(self.search, area=within), self.index.markets)))
        return replace(self, area=all_of({"terms": {"id": ids}}, *edge))

    def first_failed_filters(self, ids: list[str]) -> dict[str, str]:
        """Return the name of the first filter that each of these homes fails, if any."""
        return exclusions.first_failed_filters(self.index, self.search, self._clauses, ids)
