"""Importing each home's views and revenue by day, from a plain table or a Google Analytics export."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from sqlalchemy.orm import Session

from models import MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.core.settings import Settings
from rankdesk.ingest.concerns import check_currency
from rankdesk.ingest.kinds.traffic.columns import TRAFFIC
from rankdesk.ingest.kinds.traffic.storage import DailyTraffic, store_days
from rankdesk.ingest.known_homes import (
    NO_MARKET,
    load_markets,
    refuse_ambiguous_id_column,
    refuse_demo,
    row_market_ids,
)
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.bad_rows import EXTRA_HEADERS
from rankdesk.ingest.parsing.body import read_body
from rankdesk.ingest.parsing.columns import Texts, full_matches
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.texts import UNKNOWN_CELL
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import MAX_LISTED, Listing, Outcome, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.tracking.revenue.refreshing import refresh_after_import
from strategies.base.arrays import Floats, Ints, Mask, day_number, day_of
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.phrases import count_noun, format_figure, join_with_and, long_date

NO_ID = r"(?i:|\(not set\))"
# A dimension, such as a device, a channel or a country, holds words. A count, an amount or a time does not.
WORD_CELL, AMOUNT_CELL = r"(?s)[(/]?\pL.*", r"\pL{1,3}[ .$]*-?\d[\d.,' ]*"
REPEATED_DAY_CAUSE = "is on several rows for this day, and no column of words tells them apart"


def import_traffic(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    add_up: bool = False,
) -> Report:
    """Replace the views and revenue of each home on each day that the file lists for it.

    Rows about anything but a stored home (of `market`, if given) are left out. With `add_up`, all rows of one
    home and day are summed, even equal ones.
    """
    store = partial(_store, settings=desk.settings, market=market, add_up=add_up)
    return import_table(desk, actor, path, TRAFFIC, options, store, [Lock.HISTORY])


def _store(
    write: BulkWrite, table: Table, *, settings: Settings, market: str | None, add_up: bool
) -> Outcome:
    markets, left_out = _leave_out_non_homes(write.session, table, market)
    tomorrow = day_number(datetime.now(UTC).date()) + 1  # which has begun in eastern time zones
    table.refuse(table.floats("date") > tomorrow, "date", "is in the future")
    days = _sum_by_day(table, add_up=add_up)
    counts, listings = store_days(write, days, table.options)

    names = [market_row.name for market_row in markets]
    bounds = day_of(days.day.min()), day_of(days.day.max())
    first, last = map(long_date, bounds)
    when = f"on {first}" if first == last else f"from {first} to {last}"
    notes = [
        f"That is {count_noun(days.views.sum(), 'view')} and revenue of {format_figure(days.revenue.sum())} "
        f"{when}, counted by home and day."
    ]
    if not table.options.dry_run:
        write.expect_rows(len(days.day))
        notes += refresh_after_import(write, settings, [market_row.id for market_row in markets], *bounds)
    return Outcome(
        subject=f"the traffic of {count_noun(len(np.unique(days.home)), 'home')} in {join_with_and(names)}",
        counts=counts,
        markets=names,
        listings=[*listings, left_out],
        notes=notes,
    )


def _leave_out_non_homes(
    session: Session, table: Table, market: str | None
) -> tuple[list[MarketRow], Listing]:
    """Leave out the rows that are not about a home. Return the others' markets, and the ids left out."""
    refuse_ambiguous_id_column(session, table.layout)
    ids, stored = table.texts("id"), row_market_ids(session, table)
    named_market = existing_market(session, market) if market is not None else None
    is_ours = stored == named_market.id if named_market else stored != NO_MARKET
    # A total that is labelled in another language has a cell too many, and neither id nor day.
    nameless = ids.matches(NO_ID) & (~table.is_ragged | np.isnan(table.floats("date")))
    foreign = ~is_ours & ~nameless & ~table.refused("id")
    table.leave_out(nameless | foreign)

    views = np.bincount(ids.codes[foreign], np.nan_to_num(table.floats("views")[foreign]))
    others = np.unique(ids.codes[foreign])
    most_seen = others[np.argsort(-views[others], kind="stable")[:MAX_LISTED]].tolist()
    rows = [{"Id": ids.distinct[code].as_py(), "Views": int(views[code])} for code in most_seen]
    a_home = f"a home of {named_market.name}" if named_market else "a stored home"
    examples = join_with_and([f"“{row['Id']}”" for row in rows[:3]])
    if rows and not (is_ours | table.bad).any():
        raise RankdeskError(
            f"No id in the column “{table.title('id')}” is that of {a_home}; it has the likes of {examples}. "
            f"Import the homes first, or choose the column of their ids{command_hint('--column id=HEADER')}."
        )
    if nameless.any():
        table.notes.append(f"Left out for having no id, or “(not set)”: {count_noun(nameless.sum(), 'row')}.")
    if rows:
        table.warnings.append(
            f"Left out as not {a_home}: {count_noun(len(others), 'id')} with "
            f"{count_noun(views.sum(), 'view')}, such as {examples}."
        )
    markets = load_markets(session, np.unique(stored[is_ours]).tolist())
    refuse_demo(markets)
    for market_row in markets:
        check_currency(table, market_row, "revenue", stored == market_row.id)
    return markets, Listing("Left out", len(others), rows)


def _sum_by_day(table: Table, *, add_up: bool) -> DailyTraffic:
    """Check the rows, and sum the good ones by home and day."""
    ids, dates = table.texts("id"), np.nan_to_num(table.floats("date")).astype(np.int64)
    keys = _group_numbers(ids.codes, dates)
    has_key = ~(table.left_out | table.refused("id") | table.refused("date"))
    if _shares_key(keys, has_key).any():
        if not add_up:
            _resolve_repeated_days(table, keys, has_key)
        # If one part of a day is bad, the others would pass for the whole day, as would it once corrected.
        partial_days = has_key & ~table.bad & np.isin(keys, keys[has_key & table.bad])
        table.refuse(partial_days, "id", "has a bad row for the same day")
    table.settle()

    if parts := _shares_key(keys, table.good).sum():
        table.notes.append(f"Added up as parts of one home's day: {count_noun(parts, 'row')}.")
    rows = np.flatnonzero(table.good)
    # By day and then id, the order in which Postgres stores and finds them fastest.
    order = dates[rows] << 32 | pc.rank(ids.distinct).to_numpy().astype(np.int64)[ids.codes[rows]]
    _, firsts, group_indexes = np.unique(order, return_index=True, return_inverse=True)

    def sums(field: str) -> Floats:
        # Rounded, so that the order of a day's parts does not make it look changed.
        return (
            np.bincount(group_indexes, np.nan_to_num(table.floats(field)[rows])).astype(np.float64).round(6)
        )

    first_rows = rows[firsts]
    return DailyTraffic(
        ids.distinct,
        ids.codes[first_rows],
        dates[first_rows],
        sums("views").astype(np.int64),
        sums("revenue"),
    )


def _resolve_repeated_days(table: Table, keys: Ints, has_key: Mask) -> None:
    """Decide whether several rows of one home and day are parts to be summed or duplicates.

    They are parts if a dimension, such as the device, sets them apart, and duplicates if all their cells are
    equal. Any others are refused.
    """
    cells = _cells_by_title(table)
    field_titles = {table.title(field) for field in ("id", "date", "views", "revenue")}
    dimensions = {
        title: column.codes
        for title, column in cells.items()
        if title not in field_titles and _has_words(column)
    }
    parts = _group_numbers(keys, *dimensions.values())
    table.one_row_each(
        np.where(has_key, _group_numbers(parts, *(column.codes for column in cells.values())), -1),
        "id",
        REPEATED_DAY_CAUSE,
    )
    table.refuse(
        has_key & np.isin(parts, parts[_shares_key(parts, table.good)]), "id", REPEATED_DAY_CAUSE, "add_up"
    )
    if splitting_titles := [
        f"“{title}”" for title, codes in dimensions.items() if _splits_keys(keys, codes, table.good)
    ]:
        table.notes.append(f"The file splits homes' days by {join_with_and(splitting_titles)}.")


def _cells_by_title(table: Table) -> dict[str, Texts]:
    """Return every column's raw cells by title. Few files need them all, so the file is read again."""
    layout = table.layout
    column_indexes = {ATTRIBUTE_PREFIX + title: index for index, title in enumerate(layout.titles)}
    body = read_body(
        replace(layout, column_indexes={"id": layout.column_indexes["id"], **column_indexes}),
        lambda share: None,
    )
    return {
        title: body.cells[ATTRIBUTE_PREFIX + title] for title in layout.titles if title not in EXTRA_HEADERS
    }


def _has_words(cells: Texts) -> bool:
    texts = cells.distinct
    return bool(
        (full_matches(texts, WORD_CELL) & ~full_matches(texts, f"{UNKNOWN_CELL}|{AMOUNT_CELL}")).any()
    )


def _group_numbers(keys: Ints, *columns: Ints) -> Ints:
    """Return group numbers, which are equal for rows that agree in the key and all the columns."""
    for column in columns:
        keys = pd.factorize(keys.astype(np.int64) << 32 | pd.factorize(column)[0])[0]
    return keys


def _shares_key(keys: Ints, rows: Mask) -> Mask:
    """Return those of the given rows whose key another of them has."""
    return rows & (np.bincount(keys, rows)[keys] > 1)


def _splits_keys(keys: Ints, column: Ints, rows: Mask) -> bool:
    """Return whether a column has several values for some key, among the given rows."""
    return len(pd.unique(_group_numbers(keys, column)[rows])) > len(pd.unique(keys[rows]))
