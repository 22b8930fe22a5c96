"""Fetching homes from the index, and making a small catalog of them for the engine's own code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rankdesk.core.errors import RankdeskError, UnavailableError
from rankdesk.search.opensearch.cluster import Cluster, Json
from rankdesk.search.opensearch.documents import NUMBERS, TEXTS
from strategies.base.fields import objects
from strategies.index.catalog import Catalog

FIRST_STEP, STEP = 1_000, 10_000  # the second is the most that OpenSearch gives at once
MOST_HITS = 50_000
BY_ID = [{"id": "asc"}]


class ChangedMeanwhile(UnavailableError):
    """A sync became visible between the requests of one search, whose answers therefore do not fit."""

    def __init__(self) -> None:
        super().__init__("The index changed during the search.")


@dataclass(frozen=True)
class Found:
    """The first hits of a request, and how many homes match it. A hit's last sort value is its id."""

    hits: list[Json]
    total: int


def fetch(
    cluster: Cluster, requests: Sequence[tuple[Json, int | None]], columns: Iterable[str]
) -> list[Found]:
    """For each sorted request, so many hits or all of them, with their place and with some columns."""
    columns = ["market", "latitude", "longitude", *columns]
    texts = [name for name in TEXTS if name in columns]
    wanted: Json = {"docvalue_fields": [name for name in ("market", *NUMBERS) if name in columns]}
    wanted |= {"_source": texts} if texts else {"stored_fields": "_none_"}
    limits = [MOST_HITS + 1 if limit is None else limit for _, limit in requests]
    first = [
        body | wanted | {"size": min(limit, FIRST_STEP), "track_total_hits": True}
        for (body, _), limit in zip(requests, limits, strict=True)
    ]
    found = [
        Found(one["hits"].get("hits", []), one["hits"]["total"]["value"]) for one in cluster.search(first)
    ]
    sizes = [min(one.total, limit) for one, limit in zip(found, limits, strict=True)]
    if sum(sizes) > MOST_HITS:
        raise RankdeskError(
            f"This needs over {MOST_HITS:,} homes from OpenSearch. Ask for an earlier page or a smaller area."
        )
    for body, one, size in zip(first, found, sizes, strict=True):
        while len(one.hits) < size:
            after = {"size": min(size - len(one.hits), STEP), "search_after": one.hits[-1]["sort"]}
            if not (more := cluster.search([body | after])[0]["hits"].get("hits")):
                raise ChangedMeanwhile
            one.hits.extend(more)
    return found


def id_of(hit: Json) -> str:
    return hit["sort"][-1]


def catalog_of(markets: Catalog, hits: Iterable[Json]) -> Catalog:
    """`markets` is a catalog with no homes."""
    if not (by_id := {id_of(hit): hit for hit in hits}):
        return markets
    numbers = [hit["fields"] for hit in by_id.values()]
    texts = [hit.get("_source", {}) for hit in by_id.values()]
    columns = {"id": objects(by_id)}
    for name in set().union(*numbers):
        columns[name] = np.array([own[name][0] if name in own else np.nan for own in numbers])
    for name in set().union(*texts):
        columns[name] = objects(own.get(name) for own in texts)
    if not markets.markets.keys() >= set(columns["market"].tolist()):
        raise UnavailableError("OpenSearch's index has homes of a market that the database has not.")
    return markets.changed(homes=columns)
