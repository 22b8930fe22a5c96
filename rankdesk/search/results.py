"""Rankings and explanations as plain data, in the shape that commands print."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import count, repeat
from typing import Any

import numpy as np

from rankdesk.search.searches import Query
from strategies.alternatives import Alternatives
from strategies.base.fields import FIELDS
from strategies.base.stays import Stay
from strategies.candidates import Candidates
from strategies.engine import Ranking
from strategies.explain import explain

SHOWN_FIELDS = ("name", "area", "latitude", "longitude", "capacity", "bedrooms", "price", "rating", "reviews")
STAY_FIELDS = ("total_price", "check_in", "check_out")
ALL_RESULT_FIELDS = ("score", "ring", *SHOWN_FIELDS, "currency", "lets_by")


def page_of_rank(rank: int, page_size: int) -> int:
    """Return the number of the page that holds a rank. Both count from 1."""
    return (rank - 1) // page_size + 1


def results_page(query: Query, page: int, page_size: int | None) -> dict[str, Any]:
    """Run a query and return one page with every shown field. With no `page_size` it is the whole order."""
    ranking = query.run(page * page_size if page_size else None)
    results = results_of(ranking, (page - 1) * page_size if page_size else 0, ALL_RESULT_FIELDS)
    return wrap_page(query, ranking, page, page_size, results)


def wrap_page(
    query: Query, ranking: Ranking, page: int, page_size: int | None, results: list[dict[str, Any]]
) -> dict[str, Any]:
    """Wrap a page's `results` with the facts of the whole search, such as its strategy and total."""
    empty = query.why_empty(ranking)
    return {
        "market": query.search.market.name,
        "strategy": query.version.name,
        "version": query.version.number,
        "total": ranking.total,
        "page": page,
        "page_size": page_size or ranking.total,
        "empty_because": empty and asdict(empty),
        "alternatives": _alternatives_entry(query.alternatives(ranking)),
        "results": results,
        **attribution_of(query),
    }


def _alternatives_entry(alternatives: Alternatives | None) -> dict[str, Any] | None:
    if alternatives is None:
        return None
    without = alternatives.without
    return {
        "dates": [_stay_options(other.stay) | {"total": other.total} for other in alternatives.dates],
        "without": without
        and {
            "filter": without.filter,
            "options": list(without.options),
            "value": without.value,
            "asked_for": without.asked_for,
            "total": without.total,
        },
    }


def _stay_options(stay: Stay) -> dict[str, Any]:
    """Return the options of a request for this stay."""
    if stay.is_move_in:
        return {"move_in": stay.check_in.isoformat()}
    return {"check_in": stay.check_in.isoformat(), "check_out": stay.check_out.isoformat()}


def attribution_of(query: Query) -> dict[str, str]:
    """Return the `attribution` entry that credits the geocoder, or nothing if it did not find the place."""
    return {"attribution": query.attribution} if query.attribution else {}


def results_of(ranking: Ranking, start: int, fields: Sequence[str]) -> list[dict[str, Any]]:
    """List a ranking's homes from index `start` on. Each has its rank, id and distance, then `fields`.

    With dates it also has `total_price`, and with flexible dates its own `check_in` and `check_out`.
    """
    ids = ranking.catalog.homes["id"].take(ranking.rows[start:]).tolist()
    results = [
        {"rank": rank, "home_id": home_id, "distance_miles": miles}
        for rank, home_id, miles in zip(count(start + 1), ids, ranking.miles[start:].tolist())
    ]
    columns = {name: _column(ranking, start, name) for name in fields}
    if ranking.search.stay:
        columns |= _stay_columns(ranking.homes.take(np.arange(start, len(ranking.rows))), ranking.search.stay)
    for name, column in columns.items():
        for result, value in zip(results, column, strict=False):
            result[name] = value
    return results


def _stay_columns(homes: Candidates, stay: Stay) -> dict[str, Iterable[Any]]:
    """Return each home's total for a search's stay, and its dates where those are flexible."""
    columns: dict[str, Iterable[Any]] = {}
    if quotes := homes.quotes():
        columns["total_price"] = [None if total != total else total for total in quotes.totals.tolist()]
    if stay.flex_days:
        starts = np.asarray(homes.starts).tolist()
        days = {start: stay.moved(start - stay.start) for start in set(starts)}
        for name in ("check_in", "check_out"):
            columns[name] = map({start: getattr(days[start], name).isoformat() for start in days}.get, starts)
    return columns


def _column(ranking: Ranking, start: int, name: str) -> Iterable[Any]:
    """Return one field's values for a ranking's homes from index `start` on."""
    catalog, rows = ranking.catalog, ranking.rows[start:]
    if name == "score":
        return repeat(None) if ranking.scores is None else ranking.scores[start:].tolist()
    if name in STAY_FIELDS:
        return repeat(None)  # unless the search's dates give them
    if name == "ring":
        return repeat(None) if ranking.rings is None else (ranking.rings[start:] + 1).tolist()
    if name in ("currency", "lets_by"):
        return (
            getattr(catalog.markets[market], name) for market in catalog.homes["market"].take(rows).tolist()
        )
    return map(FIELDS[name].value, catalog.homes[name].take(rows).tolist())


def explanation_of(query: Query, home_id: str) -> dict[str, Any]:
    """Run a query and explain one home's rank, or which filters removed it."""
    row = query.snapshot.row_of(home_id)
    explanation, home = (
        explain(query.run(), row),
        Candidates(query.snapshot.catalog, query.search, np.array([row])),
    )
    stay_columns = _stay_columns(home, query.search.stay) if query.search.stay else {}
    return {
        "home_id": home_id,
        "name": query.snapshot.catalog.homes["name"][row],
        "strategy": query.version.name,
        "version": query.version.number,
        "rank": explanation.rank,
        "page": explanation.rank and page_of_rank(explanation.rank, query.search.market.page_size),
        "total": explanation.total,
        "distance_miles": explanation.miles,
        **{name: next(iter(column)) for name, column in stay_columns.items()},
        "excluded_by": [asdict(exclusion) for exclusion in explanation.excluded_by],
        "score": explanation.score,
        "parts": [asdict(part) for part in explanation.parts],
        "sorted_by": [{"label": label, "value": value} for label, value in explanation.sorted_by],
        "ring": explanation.ring and asdict(explanation.ring) | {"ring": explanation.ring.ring + 1},
        "moved_by": [asdict(shift) for shift in explanation.shifts],
        **attribution_of(query),
    }
