"""OpenSearch: one merged segment, doc values only, and one number to add to the closeness of a home."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb

from benchmarks.peers.client import Client
from benchmarks.peers.questions import MOST_GUESTS, PAGE_SIZE, Answerer, Question
from benchmarks.peers.sql import load_homes

RINGS = ((0, 0.25, 3), (0.25, 5, 10), (5, 10, 10), (10, 15, 10), (15, float("inf"), 10))
PARTIES = range(1, MOST_GUESTS + 1)
MAPPING = {
    "_source": {"enabled": False},
    "properties": {
        "id": {"type": "keyword", "index": False},
        "spot": {"type": "geo_point"},
        "capacity": {"type": "short"},
        "bedrooms": {"type": "short"},
        "price": {"type": "float"},
        **{f"points_{guests}": {"type": "double", "index": False} for guests in PARTIES},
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
    points = (f"points + least(capacity, {2 * guests}) * 1.5625 AS points_{guests}" for guests in PARTIES)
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


def _body(asked: Question, size: int, inner: float, outer: float) -> dict[str, Any]:
    centre = [asked.centre.longitude, asked.centre.latitude]

    def within(miles: float) -> dict[str, Any]:
        return {"geo_distance": {"distance": f"{miles}mi", "spot": centre}}

    filters = [within(min(outer, asked.miles))]
    if asked.guests > 1:
        filters.append({"range": {"capacity": {"gte": asked.guests}}})
    if asked.bedrooms:
        filters.append({"range": {"bedrooms": {"gte": asked.bedrooms}}})
    if asked.max_price:
        filters.append({"range": {"price": {"lte": asked.max_price}}})
    scoring = {
        "query": {"bool": {"filter": filters, "must_not": [within(inner)] if inner else []}},
        "functions": [
            {"field_value_factor": {"field": f"points_{asked.guests}"}},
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


def searcher(client: Client, name: str) -> Answerer:
    def onion(asked: Question, turns: int) -> list[str]:
        """A query a ring in one request. It asks for few homes, and again only if the page is left short."""
        rings = [
            (min(turns * take, PAGE_SIZE), inner, outer, take)
            for inner, outer, take in RINGS
            if inner < asked.miles
        ]
        lines = (line for size, inner, outer, _ in rings for line in ({}, _body(asked, size, inner, outer)))
        path = f"/{name}/_msearch?filter_path=responses.status,responses.hits.hits.fields"
        found = [_ids(response) for response in client.ask("POST", path, *lines)["responses"]]
        places = sorted(
            (place // take, ring, place, home_id)
            for ring, ((*_, take), ids) in enumerate(zip(rings, found, strict=True))
            for place, home_id in enumerate(ids)
        )
        may_have_more = any(
            len(ids) == size < PAGE_SIZE for (size, *_), ids in zip(rings, found, strict=True)
        )
        if len(places) < PAGE_SIZE and may_have_more:
            return onion(asked, PAGE_SIZE)
        return [home_id for *_, home_id in places[:PAGE_SIZE]]

    def answer(asked: Question) -> list[str]:
        if asked.strategy == "onion":
            return onion(asked, 2 if asked.miles > 10 else PAGE_SIZE)
        path = f"/{name}/_search?filter_path=hits.hits.fields"
        return _ids(client.ask("POST", path, _body(asked, PAGE_SIZE, 0, asked.miles)))

    return answer
