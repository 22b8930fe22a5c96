"""Which homes each search showed, where and at what price: the only module that knows `search_pages`.

A row there is a page: the homes in consecutive positions from `first_position`, where the top position is 1.
A guest who changes the page size fetches pages that overlap, and a home that moves between two requests can
be on both. The constants are subqueries that Postgres merges into the query around them. As in
`attribution`, text arguments of the functions that return SQL are SQL themselves.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
import orjson
from sqlalchemy import ColumnElement, FromClause, SQLColumnExpression, any_, func, literal, select
from sqlalchemy.orm import Session

from models import SearchPageRow
from rankdesk.core.database.bulk import driver_connection, shadow_table
from strategies.base.arrays import Floats
from strategies.search import Search

# (search_id, home_id, position), for each home on each page.
IMPRESSIONS = """(
    SELECT search_id, home_id, first_position + nth - 1 AS position
    FROM search_pages CROSS JOIN unnest(home_ids) WITH ORDINALITY AS shown (home_id, nth)
)"""
# (search_id, home_ids), with any number of rows for a search. It is quicker where positions do not matter.
SHOWN_HOMES = "(SELECT search_id, home_ids FROM search_pages)"
# (search_id, home_ids, prices), for each search whose page from position 1 is logged. The homes are in order.
FIRST_PAGES = "(SELECT search_id, home_ids, prices FROM search_pages WHERE first_position = 1)"


class LoggedOffer(NamedTuple):
    """What a guest was offered in one home.

    `price` is the total of a priced stay, else the home's own price, and None if the home had none.
    `check_in` is given only for flexible dates.
    """

    price: float | None
    check_in: date | None


def pages_json(search_id: str) -> str:
    """SQL for all of a search's pages as one value, which `positions_by_home` reads."""
    return f"""(
        SELECT json_agg(json_build_array(first_position, home_ids) ORDER BY shown_at DESC)
        FROM search_pages WHERE search_id = {search_id}
    )"""


def positions_by_home(pages: Iterable[Sequence[Any]] | None) -> dict[str, int]:
    """Return each home's position from a `pages_json` value. If two pages have it, the earlier counts."""
    positions: dict[str, int] = {}
    for first_position, home_ids in pages or ():
        positions.update(zip(home_ids, count(first_position)))
    return positions


def homes_by_position(session: Session, search_id: str) -> dict[int, str]:
    """Read the home in each position of a search, in order. Where pages overlap, the earlier counts."""
    [(pages,)] = driver_connection(session).execute(f"SELECT {pages_json('%s')}", [search_id])
    homes: dict[int, str] = {}
    for first_position, home_ids in pages or ():
        homes.update(enumerate(home_ids, first_position))
    return dict(sorted(homes.items()))


def logged_offers(session: Session, search_ids: Sequence[str]) -> dict[str, dict[str, LoggedOffer]]:
    """Read searches' offers, by search and home. If two pages have a home, the earlier counts.

    A page that was logged without prices gives none, and neither does an imported home without one.
    """
    query = """
        SELECT search_id, source = 'import', home_ids, prices, check_ins
        FROM search_pages JOIN searches ON id = search_id
        WHERE search_id = ANY(%s) AND prices IS NOT NULL ORDER BY shown_at DESC
    """
    offers: dict[str, dict[str, LoggedOffer]] = {}
    pages = driver_connection(session).execute(query, [list(search_ids)], binary=True)
    for search_id, is_imported, home_ids, prices, check_ins in pages:
        offers.setdefault(search_id, {}).update(
            (home_id, LoggedOffer(price, check_in))
            for home_id, price, check_in in zip(home_ids, prices, check_ins or repeat(None), strict=False)
            if price is not None or not is_imported
        )
    return offers


def price_per_night(amounts: Floats, search: Search) -> Floats:
    """Convert a search's logged prices to the engine's: a total over its nights, divided as a quote does."""
    if not (stay := search.priced_stay):
        return amounts
    scale = 10.0**search.market.currency_decimals
    return np.rint(amounts * scale) / (scale * stay.nights)


def array_text(values: Sequence[Any] | Floats | None) -> str | None:
    """Write a page's prices or check-ins as Postgres reads an array. NaN is null.

    It is many times quicker than the driver's conversion of a list.
    """
    if values is None:
        return None
    return f"{{{orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()}}}"


def best_position(search_id: SQLColumnExpression[str], home_id: str) -> FromClause:
    """Build a one-row lateral subquery whose `position` is the home's best in the search, or null."""
    page = SearchPageRow
    position: ColumnElement[int] = page.first_position + func.array_position(page.home_ids, home_id) - 1
    return (
        select(func.min(position).label("position"))
        .where(page.search_id == search_id, literal(home_id) == any_(page.home_ids))
        .lateral()
    )


def insert_pages(pages: str) -> str:
    """SQL that stores the rows of a query, which has the columns that the statement lists.

    No two rows may share a search and a first position. A stored page keeps its time, and its homes and their
    offers are replaced only by a longer list.
    """
    return f"""
        INSERT INTO search_pages AS stored
            (search_id, first_position, shown_at, latency_ms, home_ids, prices, check_ins) {pages}
        ON CONFLICT (search_id, first_position) DO UPDATE
        SET (home_ids, prices, check_ins) = (excluded.home_ids, excluded.prices, excluded.check_ins)
        WHERE cardinality(excluded.home_ids) > cardinality(stored.home_ids)
    """


def update_prices(prices: str) -> str:
    """SQL that puts `(search_id, position, price)` into stored pages, and returns the changed searches."""
    return f"""
        WITH given (search_id, position, price) AS ({prices}), merged AS (
            SELECT page.search_id, first_position,
                array_agg(coalesce(given.price, old.price) ORDER BY nth) AS prices
            FROM search_pages AS page
            CROSS JOIN unnest(home_ids, prices) WITH ORDINALITY AS old (home_id, price, nth)
            LEFT JOIN given ON (given.search_id, given.position) = (page.search_id, first_position + nth - 1)
            WHERE page.search_id IN (SELECT search_id FROM given) GROUP BY 1, 2
            HAVING bool_or(coalesce(given.price, old.price) IS DISTINCT FROM old.price)
        )
        UPDATE search_pages AS page SET prices = merged.prices FROM merged
        WHERE (page.search_id, page.first_position) = (merged.search_id, merged.first_position)
        RETURNING page.search_id
    """


def convert_to_totals(stays: str) -> str:
    """SQL that multiplies the stored prices of searches by their nights, given `(search_id, nights)`."""
    return f"""
        UPDATE search_pages AS page SET prices = ARRAY(
            SELECT round((price * nights)::numeric, 3) FROM unnest(prices) WITH ORDINALITY AS old (price, nth)
            ORDER BY nth
        )
        FROM ({stays}) AS stay (search_id, nights)
        WHERE page.search_id = stay.search_id AND prices IS NOT NULL
    """


def delete_pages(search_ids: str) -> str:
    """SQL that deletes the pages of the searches whose ids a query gives."""
    return f"DELETE FROM search_pages WHERE search_id IN ({search_ids})"


def shadow_pages(session: Session, search_ids: str) -> None:
    """Give a preview its own copy of the pages of the searches whose ids a query gives."""
    shadow_table(session, "search_pages", f"search_id IN ({search_ids})")
