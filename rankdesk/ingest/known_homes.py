"""Matching the ids in a file with stored homes and their markets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from models import HomeRow, MarketRow
from rankdesk.core.database.bulk import fetch_in_batches, is_among
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.parsing.columns import Column
from rankdesk.ingest.parsing.headers import header_key, match_headers
from rankdesk.ingest.parsing.layout import Layout
from rankdesk.ingest.parsing.table import Table
from strategies.base.arrays import Ints

NO_MARKET = 0
IDS_PER_QUERY = 100_000
ID_HEADERS = (
    *("home id", "listing id", "property id", "unit id", "room id", "rental id", "accommodation id"),
    *("apartment id", "item id", "listing number", "property code", "unit code", "listing map id"),
)
# In a file about homes' nights or priorities, a plain "id" may be the row's own, so it comes last.
HOME_ID = Column(
    "id", "Home id", "id", (*ID_HEADERS, "id"), ("home", "listing", "property", "unit"), filled=True
)


def row_market_ids(session: Session, table: Table) -> Ints:
    """Return, for each row, the id of the market that its home is stored in, or `NO_MARKET`."""
    ids = table.texts("id")
    markets = np.full(len(ids.distinct), NO_MARKET)
    for start in range(0, len(markets), IDS_PER_QUERY):  # never millions of Python strings at once
        batch = ids.distinct[start : start + IDS_PER_QUERY].to_pylist()
        if stored := market_ids_by_home(session, batch):
            markets[start : start + len(batch)] = [stored.get(home_id, NO_MARKET) for home_id in batch]
    return markets[ids.codes]


def market_ids_by_home(session: Session, home_ids: list[str]) -> dict[str, int]:
    """Return the market id of each of these homes that is stored."""
    stored: dict[str, int] = {}
    if session.scalar(select(HomeRow.id).limit(1)) is not None:
        for start in range(0, len(home_ids), IDS_PER_QUERY):
            in_batch = is_among(HomeRow.id, home_ids[start : start + IDS_PER_QUERY])
            for rows in fetch_in_batches(session, select(HomeRow.id, HomeRow.market_id).where(in_batch)):
                stored.update((home_id, market) for home_id, market in rows)
    return stored


def market_names(session: Session) -> dict[int, str]:
    return {market.id: market.name for market in session.scalars(select(MarketRow))}


def require_homes(session: Session, table: Table, market: MarketRow | None) -> list[MarketRow]:
    """Refuse the rows whose home is not stored, or is not in `market`. Return the other rows' markets."""
    refuse_ambiguous_id_column(session, table.layout)
    stored, names = row_market_ids(session, table), market_names(session)
    table.refuse(stored == NO_MARKET, "id", "is not the id of a stored home; import the homes first")
    if market:
        cause = f"is a home of another market than {market.name}"
        table.refuse(stored != market.id, "id", cause, detail=lambda row: names[stored[row]])
    return load_markets(session, np.unique(stored[~table.refused("id")]).tolist())


def load_markets(session: Session, ids: Any) -> list[MarketRow]:
    """Return markets in order of name. `ids` is a list of their ids, or a query that gives them."""
    return list(session.scalars(select(MarketRow).where(MarketRow.id.in_(ids)).order_by(MarketRow.name)))


def refuse_ambiguous_id_column(session: Session, layout: Layout) -> None:
    """Raise if home ids are read from a plain "ID" while a column such as "Property" holds stored ids.

    The plain "ID" may then only number the rows, so the user has to choose.
    """
    id_index = layout.column_indexes["id"]
    if "id" in layout.chosen or header_key(layout.titles[id_index]) != "id":
        return
    for index in match_headers(layout.header, layout.table_format, vague=True).get("id", []):
        ids = layout.examples(index)
        if ids != layout.examples(id_index) and session.scalar(
            select(exists().where(is_among(HomeRow.id, ids)))
        ):
            raise RankdeskError(
                f"The columns “{layout.titles[id_index]}” and “{layout.titles[index]}” could each be the "
                f"home's id. Choose one{command_hint('--column id=HEADER')}."
            )


def refuse_demo(markets: Sequence[MarketRow]) -> None:
    """Raise if any of these markets is the demo, into which real data is never imported."""
    for market in markets:
        if market.is_demo:
            raise RankdeskError(
                f"{market.name} is the made-up demo market, and real data is never mixed into it. Import "
                "your homes first; that replaces the demo."
            )
