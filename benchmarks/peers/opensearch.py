"""The OpenSearch peer: one merged segment, doc values only, and a precomputed score to add to closeness."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.peers.client import Client
from benchmarks.peers.queries import MAX_GUESTS, PAGE_SIZE, PeerQuery, Searcher
from benchmarks.peers.sql import load_homes

# The onion strategy's rings: inner miles, outer miles, and homes taken each turn.
RINGS = ((0, 0.25, 3), (0.25, 5, 10), (5, 10, 10), (10, 15, 10), (15, float("inf"), 10))
PARTY_SIZES = range(1, MAX_GUESTS + 1)
MAPPING = {
    "_source": {"enabled": False},
    "properties": {
        "id": {"type": "keyword", "index": False},
        "spot": {"type": "geo_point"},
        "capacity": {"type": "short"},
        "bedrooms": {"type": "short"},
        "price": {"type": "float"},
        **{f"points_{guests}": {"type": "double", "index": False} for guests in PARTY_SIZES},
    },
}


def index(client: Client, name: str, file: Path) -> None:
    """Index the homes, unless that has been done since the file was written."""
    done = file.with_name("indexed")
    if done.exists() and name in client.ask("GET", "/_alias"):
        return
    client.ask("DELETE", f"/{name}?ignore_unavailable=true")
    settings = {"number_of_replicas": 0, "refresh_interval": -1, "requests.cache.enable": False}
    client.ask("PUT", f"/{name}", {"settings": {"index": settings}, "mappings": MAPPING})
    points = (f"points + least(capacity, {2 * guests}) * 1.5625 AS points_{guests}" for guests in PARTY_SIZES)
    with duckdb.connect() as connection:
        load_homes(connection, file)
        columns = f"id, [longitude, latitude] AS spot, capacity, bedrooms, price, {', '.join(points)}"
        homes = connection.execute(f"SELECT {columns} FROM peer_homes")
        names = [name for name, *_ in homes.description]
        while rows := homes.fetchmany(10_000):
            lines: Iterator[Any] = (
                line for row in rows for line in ({"index": {}}, dict(zip(names, row, strict=True)))
            )
            if client.ask("POST", f"/{name}/_bulk?filter_path=errors", *lines)["errors"]:
                raise RuntimeError(f"OpenSearch refused some homes of {file}")
    for step in ("_refresh", "_forcemerge?max_num_segments=1", "_refresh", "_flush"):
        client.ask("POST", f"/{name}/{step}")
    done.touch()


def _body(query: PeerQuery, size: int, inner: float, outer: float) -> dict[str, Any]:
    """Build the request for the best `size` homes between `inner` and `outer` miles from the centre."""
    centre = [query.centre.longitude, query.centre.latitude]

    def within(miles: float) -> dict[str, Any]:
        return {"geo_distance": {"distance": f"{miles}mi", "spot": centre}}

    filters = [within(min(outer, query.miles))]
    if query.guests > 1:
        filters.append({"range": {"capacity": {"gte": query.guests}}})
    if query.bedrooms:
        filters.append({"range": {"bedrooms": {"gte": query.bedrooms}}})
    if query.max_price:
        filters.append({"range": {"price": {"lte": query.max_price}}})
    scoring = {
        "query": {"bool": {"filter": filters, "must_not": [within(inner)] if inner else []}},
        "functions": [
            {"field_value_factor": {"field": f"points_{query.guests}"}},
            {"gauss": {"spot": {"origin": centre, "scale": "5mi"}}, "weight": 10},
        ],
        "score_mode": "sum",
        "boost_mode": "replace",
    }
    return {
        "size": size,
        "query": {"function_score": scoring},
        "track_total_hits": False,
        "stored_fields": "_none_",
        "docvalue_fields": ["id"],
    }


def _ids(response: dict[str, Any]) -> list[str]:
    return [hit["fields"]["id"][0] for hit in response.get("hits", {}).get("hits", ())]


def searcher(client: Client, name: str) -> Searcher:
    """Return a function that runs a query against the index `name`."""

    def onion(query: PeerQuery, turns: int) -> list[str]:
        """Send one query per ring in a multi-search, and interleave the results.

        It fetches `turns` turns of each ring, and retries for more only if the page is left short.
        """
        rings = [
            (min(turns * take, PAGE_SIZE), inner, outer, take)
            for inner, outer, take in RINGS
            if inner < query.miles
        ]
        lines = (line for size, inner, outer, _ in rings for line in ({}, _body(query, size, inner, outer)))
        path = f"/{name}/_msearch?filter_path=responses.status,responses.hits.hits.fields"
        ids_by_ring = [_ids(response) for response in client.ask("POST", path, *lines)["responses"]]
        interleaved = sorted(
            (position // take, ring, position, home_id)
            for ring, ((*_, take), ids) in enumerate(zip(rings, ids_by_ring, strict=True))
            for position, home_id in enumerate(ids)
        )
        may_have_more = any(
            len(ids) == size < PAGE_SIZE for (size, *_), ids in zip(rings, ids_by_ring, strict=True)
        )
        if len(interleaved) < PAGE_SIZE and may_have_more:
            return onion(query, PAGE_SIZE)
        return [home_id for *_, home_id in interleaved[:PAGE_SIZE]]

    def answer(query: PeerQuery) -> list[str]:
        if query.strategy == "onion":
            return onion(query, 2 if query.miles > 10 else PAGE_SIZE)
        path = f"/{name}/_search?filter_path=hits.hits.fields"
        return _ids(client.ask("POST", path, _body(query, PAGE_SIZE, 0, query.miles)))

    return answer
