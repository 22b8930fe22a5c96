"""Rankings and explanations as plain data, in the shape that commands print."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rankdesk.searches import Query
from strategies.engine import Ranking
from strategies.explain import explain, why_empty
from strategies.fields import FIELDS
from strategies.search import PAGE_SIZE

SHOWN_FIELDS = ("name", "area", "latitude", "longitude", "capacity", "bedrooms", "price", "rating", "reviews")


def page_of_rank(rank: int, page_size: int = PAGE_SIZE) -> int:
    return (rank - 1) // page_size + 1


def results_page(query: Query, page: int = 1, page_size: int | None = PAGE_SIZE) -> dict[str, Any]:
    """One page, or with no `page_size` the whole order."""
    ranking = query.run(page * page_size if page_size else None)
    empty = None if ranking.total else why_empty(ranking.catalog, query.search)
    return {
        "market": query.search.market.name,
        "strategy": query.version.name,
        "version": query.version.number,
        "total": ranking.total,
        "page": page,
        "page_size": page_size or ranking.total,
        "empty_because": empty and asdict(empty),
        "results": _results(ranking, (page - 1) * page_size if page_size else 0),
    }


def _results(ranking: Ranking, start: int) -> list[dict[str, Any]]:
    catalog, rows = ranking.catalog, ranking.rows[start:]
    blank = np.full(len(ranking.rows), None)
    columns = {
        "rank": range(start + 1, start + len(rows) + 1),
        "home_id": catalog.homes["id"][rows],
        "distance_miles": ranking.miles[start:].tolist(),
        "score": (blank if ranking.scores is None else ranking.scores)[start:].tolist(),
        "ring": (blank if ranking.rings is None else ranking.rings + 1)[start:].tolist(),
        **{name: map(FIELDS[name].value, catalog.homes[name][rows]) for name in SHOWN_FIELDS},
        "currency": (catalog.market_of(row).currency for row in rows),
    }
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def explanation_of(query: Query, home_id: str) -> dict[str, Any]:
    row = query.snapshot.row_of(home_id)
    why = explain(query.run(), row)
    return {
        "home_id": home_id,
        "name": query.snapshot.catalog.homes["name"][row],
        "strategy": query.version.name,
        "version": query.version.number,
        "rank": why.rank,
        "page": why.rank and page_of_rank(why.rank),
        "total": why.total,
        "distance_miles": why.miles,
        "excluded_by": [asdict(one) for one in why.excluded_by],
        "score": why.score,
        "parts": [asdict(part) for part in why.parts],
        "sorted_by": [{"label": label, "value": value} for label, value in why.sorted_by],
        "ring": why.ring and asdict(why.ring) | {"ring": why.ring.ring + 1},
    }
