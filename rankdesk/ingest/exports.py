"""Exporting homes as a file that is safe to open in a spreadsheet, and imports again to the same result."""

import csv
import json
import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from io import BytesIO
from itertools import chain
from typing import Any, TextIO

from sqlalchemy import Select, SQLColumnExpression, and_, func, select
from sqlalchemy.orm import Session

from models import AreaRow, HomeRow, MarketRow
from models.revenue import RevenueScoresRow
from rankdesk.core.actors import Actor, Right
from rankdesk.core.database.bulk import fetch_in_batches
from rankdesk.core.errors import RankdeskError
from rankdesk.core.spreadsheets import escape_formula, format_cell_number
from rankdesk.inventory.markets import existing_market
from rankdesk.store.catalog.scores import unpack_scores
from rankdesk.store.desk import Desk
from strategies.base.fields import ATTRIBUTE_PREFIX, FIELDS
from strategies.index.traffic import RPV_COLUMNS, RPV_LIFETIME
from strategies.values import NEUTRAL_RPV

HEADERS = ("id", "name", "market", *(name for name in FIELDS if name not in ("id", "name")))
NEEDS_JSON = re.compile(r'[,;|\n"\[\]{}]').search


def export_homes(desk: Desk, actor: Actor, out: TextIO, market: str | None = None) -> None:
    """Write all homes, or one market's, as CSV, with the byte-order mark that tells Excel it is UTF-8."""
    with closing(_export_rows(desk, actor, market)) as rows:  # ends the read at once on a broken pipe
        header = next(rows)  # so that a refusal writes nothing
        out.write("\ufeff")
        csv.writer(out).writerows(map(_format_cell, row) for row in chain([header], rows))


def homes_workbook(desk: Desk, actor: Actor, market: str | None = None) -> bytes:
    """Return all homes, or one market's, as an Excel workbook, which keeps long ids and leading zeros."""
    import xlsxwriter

    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", **as_text}
    with xlsxwriter.Workbook(out := BytesIO(), options) as workbook:
        sheet = workbook.add_worksheet("Homes")
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(HEADERS), 20)
        # Unlike `write`, this takes nothing for a formula, not even {=...}.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        for number, row in enumerate(_export_rows(desk, actor, market)):
            if sheet.write_row(
                number, 0, [_format_tags(cell) if isinstance(cell, list) else cell for cell in row]
            ):
                raise RankdeskError(f"Row {number + 1:,} does not fit in a workbook. Export CSV instead.")
    return out.getvalue()


def _export_rows(desk: Desk, actor: Actor, market: str | None) -> Generator[Sequence[Any], None, None]:
    """Yield the header, then the homes in order of id: their fields, then scores, then attributes."""
    actor.require(Right.SEE_INSIDE)
    with desk.read() as session:
        conditions = [HomeRow.market_id == existing_market(session, market).id] if market is not None else []
        keys = select(func.jsonb_object_keys(HomeRow.attributes)).where(*conditions).distinct()
        attributes = sorted(session.scalars(keys))
        scores, neutral = _current_scores(session), (float(NEUTRAL_RPV),) * len(RPV_COLUMNS)
        yield [*HEADERS, *RPV_COLUMNS, *(ATTRIBUTE_PREFIX + name for name in attributes)]
        for rows in fetch_in_batches(session, _homes_query().where(*conditions)):
            for *fields, market_id, home_attributes in rows:
                home_scores = scores.get(market_id, {}).get(fields[0].encode(), neutral)
                yield [*fields, *home_scores, *map((home_attributes or {}).get, attributes)]


def _current_scores(session: Session) -> dict[int, dict[bytes, tuple[float, ...]]]:
    """Return the revenue-per-view scores that have not expired, by market id and home id."""
    scores = {}
    current = select(RevenueScoresRow).where(RevenueScoresRow.refreshed_at > datetime.now(UTC) - RPV_LIFETIME)
    for row in session.scalars(current).all():
        ids, figures = unpack_scores(row)
        scores[row.market_id] = dict(zip(ids.tolist(), figures[list(RPV_COLUMNS)].tolist(), strict=True))
    return scores


def _homes_query() -> Select[*tuple[Any, ...]]:
    overrides: dict[str, SQLColumnExpression[Any]] = {
        "market": MarketRow.name,
        "area": func.coalesce(AreaRow.name, HomeRow.area),
    }
    columns = [overrides[name] if name in overrides else getattr(HomeRow, name) for name in HEADERS]
    area_join = and_(AreaRow.market_id == HomeRow.market_id, AreaRow.code == HomeRow.area)
    homes = select(*columns, HomeRow.market_id, HomeRow.attributes).select_from(HomeRow)
    return homes.join(MarketRow).outerjoin(AreaRow, area_join).order_by(HomeRow.id)


def _format_tags(tags: list[str]) -> str:
    """Join tags with commas, or write them as a JSON list if any holds a separator, quote or bracket."""
    return json.dumps(tags, ensure_ascii=False) if NEEDS_JSON("".join(tags)) else ", ".join(tags)


CELL_FORMATTERS: dict[type, Callable[[Any], str]] = {
    str: escape_formula,
    float: format_cell_number,
    bool: lambda flag: "true" if flag else "false",
    list: lambda tags: escape_formula(_format_tags(tags)),
    type(None): lambda _: "",
}


def _format_cell(value: Any) -> str:
    return CELL_FORMATTERS.get(type(value), str)(value)
