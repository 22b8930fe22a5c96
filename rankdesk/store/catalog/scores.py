"""The stored form of revenue-per-view (RPV) scores, and loading them into a catalog.

A market's row holds the ids of its homes that have views or a score other than 1, and their `FIGURES` in the
same order. A home that has moved to another market is neutral until that one scores it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, defer

from models.revenue import RevenueScoresRow
from strategies.base.arrays import Column, invert_permutation
from strategies.index.catalog import Catalog
from strategies.index.homes import Homes
from strategies.index.packed import END
from strategies.index.traffic import RPV_COLUMNS, RPV_LIFETIME, Traffic

FIGURES = np.dtype([(name, "<f8") for name in (*RPV_COLUMNS, "views", "revenue")])


def pack_scores(row: RevenueScoresRow, home_ids: Sequence[str], figures: Column) -> None:
    """Write homes' ids and their `FIGURES` into a market's row."""
    row.home_ids, row.figures = END.join(map(str.encode, home_ids)), figures.tobytes()


def unpack_scores(row: RevenueScoresRow) -> tuple[Column, Column]:
    """Return a row's home ids, as UTF-8, and their `FIGURES`."""
    return np.array(row.home_ids.split(END), np.bytes_), np.frombuffer(row.figures, FIGURES)


def with_rpv_scores(session: Session, catalog: Catalog, before: Homes) -> Catalog:
    """Return the catalog with the stored scores. `before` holds its homes as of the last such call."""
    deferred = defer(RevenueScoresRow.home_ids), defer(RevenueScoresRow.figures)
    stored = {row.market_id: row for row in session.scalars(select(RevenueScoresRow).options(*deferred))}
    loaded = catalog.traffic
    if not (stored or loaded):
        return catalog
    any_moved = _any_changed_market(before, catalog.homes)
    for market_id in catalog.markets:
        row, traffic = stored.get(market_id), loaded.get(market_id)
        if any_moved or (row and row.revision) != (traffic and traffic.revision):
            catalog = _with_market_scores(catalog, market_id, row)
    expiries = {market_id: row.refreshed_at + RPV_LIFETIME for market_id, row in stored.items()}
    if all(market.rpv_until == expiries.get(market.id) for market in catalog.markets.values()):
        return catalog
    return catalog.with_changes(
        markets=[replace(market, rpv_until=expiries.get(market.id)) for market in catalog.markets.values()]
    )


def _any_changed_market(before: Homes, after: Homes) -> bool:
    if before["market"] is after["market"]:
        return False
    return bool(
        (after["market"][invert_permutation(after["slot"])[before["slot"]]] != before["market"]).any()
    )


def _with_market_scores(catalog: Catalog, market_id: int, row: RevenueScoresRow | None) -> Catalog:
    homes, traffic = catalog.homes, dict(catalog.traffic)
    market_rows = homes.rows_in_market(market_id)
    scores = {name: np.full(len(market_rows), np.nan) for name in RPV_COLUMNS}
    traffic.pop(market_id, None)
    if row:
        ids, figures = unpack_scores(row)
        rows = homes.rows_of(ids)
        is_in_market = np.isin(rows, market_rows)
        rows, figures = rows[is_in_market], figures[is_in_market]
        indexes = market_rows.searchsorted(rows)
        for name in RPV_COLUMNS:
            scores[name][indexes] = figures[name]
        views, revenue = figures["views"].copy(), figures["revenue"].copy()
        traffic[market_id] = Traffic(
            row.revision, row.source, row.as_of, row.refreshed_at, homes["slot"][rows], views, revenue
        )
    return replace(catalog.with_changes(homes={"id": homes["id"][market_rows], **scores}), traffic=traffic)
