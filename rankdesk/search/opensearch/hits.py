"""Fetches hits from the index, and makes a small catalog of them for the engine's code to work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.search.opensearch.cluster import Cluster, Json
from rankdesk.search.opensearch.documents import NUMBERS, TEXTS
from rankdesk.search.opensearch.offers import OFFER_FIELD, offered_calendars
from strategies.base.fields import object_array
from strategies.base.stays import Stay
from strategies.index.catalog import Catalog

FIRST_BATCH_SIZE, BATCH_SIZE = 1_000, 10_000  # hits a request; OpenSearch allows no more than the second
MAX_HITS = 50_000
BY_ID = [{"id": "asc"}]

Request = tuple[Json, int | None]  # a body, and how many hits it wants, or None for all


class IndexChangedError(UnavailableError):
    """A sync became visible between the requests of one search, so their responses do not fit together."""

    def __init__(self) -> None:
        super().__init__("The index changed during the search.")


class TooManyHitsError(RankdeskError):
    def __init__(self) -> None:
        super().__init__(
            f"This needs over {MAX_HITS:,} homes from OpenSearch. Ask for an earlier page or a smaller area."
        )


@dataclass(frozen=True)
class SearchHits:
    """The first hits of a request, and how many homes match it. A hit's last sort value is its id."""

    hits: list[Json]
    total: int


def fetch_hits(cluster: Cluster, requests: Sequence[Request], columns: Iterable[str]) -> list[SearchHits]:
    """Run sorted requests.

    Hits hold the home's market, its coordinates and `columns`. Long lists are paged with `search_after`.
    """
    columns = ["market", "latitude", "longitude", *columns]
    texts = [name for name in TEXTS if name in columns]
    returned: Json = {"docvalue_fields": [name for name in ("market", *NUMBERS) if name in columns]}
    returned |= {"_source": texts} if texts else {"stored_fields": "_none_"}
    limits = [MAX_HITS + 1 if limit is None else limit for _, limit in requests]
    first_bodies = [
        body | returned | {"size": min(limit, FIRST_BATCH_SIZE), "track_total_hits": True}
        for (body, _), limit in zip(requests, limits, strict=True)
    ]
    results = [
        SearchHits(response["hits"].get("hits", []), response["hits"]["total"]["value"])
        for response in cluster.search(first_bodies)
    ]
    sizes = [min(result.total, limit) for result, limit in zip(results, limits, strict=True)]
    if sum(sizes) > MAX_HITS:
        raise TooManyHitsError
    for body, result, size in zip(first_bodies, results, sizes, strict=True):
        while len(result.hits) < size:
            after = {
                "size": min(size - len(result.hits), BATCH_SIZE),
                "search_after": result.hits[-1]["sort"],
            }
            if not (more := cluster.search([body | after])[0]["hits"].get("hits")):
                raise IndexChangedError
            result.hits.extend(more)
    return results


def id_of(hit: Json) -> str:
    return hit["sort"][-1]


def catalog_of(markets: Catalog, hits: Iterable[Json], stay: Stay | None = None) -> Catalog:
    """Build a catalog of the homes among some hits. `markets` is a catalog with no homes.

    Hits that were asked for their offer of a `stay` get a calendar that holds just that.
    """
    if not (by_id := {id_of(hit): hit for hit in hits}):
        return markets
    numbers = [hit["fields"] for hit in by_id.values()]
    texts = [hit.get("_source", {}) for hit in by_id.values()]
    columns = {"id": object_array(by_id)}
    for name in set().union(*numbers) - {OFFER_FIELD}:
        columns[name] = np.array([values[name][0] if name in values else np.nan for values in numbers])
    for name in set().union(*texts):
        columns[name] = object_array(values.get(name) for values in texts)
    if not markets.markets.keys() >= set(columns["market"].tolist()):
        raise UnavailableError("OpenSearch's index has homes of a market that the database has not.")
    offers = {
        home_id: own[OFFER_FIELD] for home_id, own in zip(by_id, numbers, strict=True) if OFFER_FIELD in own
    }
    return markets.with_changes(homes=columns, calendars=offered_calendars(offers, stay) if stay else None)
