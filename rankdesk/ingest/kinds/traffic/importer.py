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
from rankdesk.core.errors import RankdeskError, by_command
from rankdesk.core.settings import Settings
from rankdesk.ingest.concerns import check_currency
from rankdesk.ingest.kinds.traffic.columns import TRAFFIC
from rankdesk.ingest.kinds.traffic.storage import Days, store_days
from rankdesk.ingest.known_homes import NO_MARKET, markets_among, markets_of, refuse_demo, refuse_rival_ids
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.bad_rows import EXTRA_HEADERS
from rankdesk.ingest.parsing.body import read_body
from rankdesk.ingest.parsing.columns import Texts, matching
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.texts import UNKNOWN
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import LISTED, Listing, Outcome, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.tracking.revenue.refreshing import refresh_after_import
from strategies.base.arrays import Floats, Ints, Mask, day_number, day_of
from strategies.base.fields import ATTRIBUTE_PREFIX
from strategies.base.phrases import count, figure, listing, long_date

NO_ID = r"(?i:|\(not set\))"
# What a device, a channel or a country looks like, and a further count, an amount or a time does not.
WORDS, AMOUNT = r"(?s)[(/]?\pL.*", r"\pL{1,3}[ .$]*-?\d[\d.,' ]*"
IN_PARTS = "is on several rows for this day, and no column of words tells them apart"


def import_traffic(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    add_up: bool = False,
) -> Report:
    """Replace the views and revenue of each home on each day that the file has it on.

    Rows about anything but a stored home (of `market`, if given) are left out. `add_up` takes all rows of one
    home and day for parts of it.
    """
    store = partial(_store, settings=desk.settings, market=market, add_up=add_up)
    return import_table(desk, actor, path, TRAFFIC, options, store, [Lock.HISTORY])


def _store(
    write: BulkWrite, table: Table, *, settings: Settings, market: str | None, add_up: bool
) -> Outcome:
    markets, strangers = _homes_only(write.session, table, market)
    tomorrow = day_number(datetime.now(UTC).date()) + 1  # which has begun in the east
    table.refuse(table.floats("date") > tomorrow, "date", "is in the future")
    days = _days(table, add_up=add_up)
    counts, listings = store_days(write, days, table.options)

    names = [one.name for one in markets]
    edges = day_of(days.day.min()), day_of(days.day.max())
    first, last = map(long_date, edges)
    when = f"on {first}" if first == last else f"from {first} to {last}"
    notes = [
        f"That is {count(days.views.sum(), 'view')} and revenue of {figure(days.revenue.sum())} {when}, "
        "counted by home and day."
    ]
    if not table.options.dry_run:
        write.expect(len(days.day))
        notes += refresh_after_import(write, settings, [one.id for one in markets], *edges)
    return Outcome(
        subject=f"the traffic of {count(len(np.unique(days.home)), 'home')} in {listing(names)}",
        counts=counts,
        markets=names,
        listings=[*listings, strangers],
        notes=notes,
    )


def _homes_only(session: Session, table: Table, market: str | None) -> tuple[list[MarketRow], Listing]:
    """Leave out the rows that are not about a home. Gives the others' markets, and the ids left out."""
    refuse_rival_ids(session, table.layout)
    ids, stored = table.texts("id"), markets_of(session, table)
    named = existing_market(session, market) if market is not None else None
    is_ours = stored == named.id if named else stored != NO_MARKET
    # A total that is labelled in another language has a cell too many, and neither id nor day.
    nameless = ids.matches(NO_ID) & (~table.misshapen | np.isnan(table.floats("date")))
    strange = ~is_ours & ~nameless & ~table.refused("id")
    table.leave_out(nameless | strange)

    views = np.bincount(ids.codes[strange], np.nan_to_num(table.floats("views")[strange]))
    others = np.unique(ids.codes[strange])
    most_seen = others[np.argsort(-views[others], kind="stable")[:LISTED]].tolist()
    rows = [{"Id": ids.distinct[one].as_py(), "Views": int(views[one])} for one in most_seen]
    a_home = f"a home of {named.name}" if named else "a stored home"
    examples = listing([f"“{row['Id']}”" for row in rows[:3]])
    if rows and not (is_ours | table.bad).any():
        raise RankdeskError(
            f"No id in the column “{table.title('id')}” is that of {a_home}; it has the likes of {examples}. "
            f"Import the homes first, or choose the column of their ids{by_command('--column id=HEADER')}."
        )
    if nameless.any():
        table.notes.append(f"Left out for having no id, or “(not set)”: {count(nameless.sum(), 'row')}.")
    if rows:
        table.warnings.append(
            f"Left out as not {a_home}: {count(len(others), 'id')} with {count(views.sum(), 'view')}, "
            f"such as {examples}."
        )
    markets = markets_among(session, np.unique(stored[is_ours]).tolist())
    refuse_demo(markets)
    for one in markets:
        check_currency(table, one, "revenue", stored == one.id)
    return markets, Listing("Left out", len(others), rows)


def _days(table: Table, *, add_up: bool) -> Days:
    """Check the rows, and sum the good ones by home and day."""
    ids, dates = table.texts("id"), np.nan_to_num(table.floats("date")).astype(np.int64)
    keys = _grouped(ids.codes, dates)
    placed = ~(table.left_out | table.refused("id") | table.refused("date"))
    if _shared(keys, placed).any():
        if not add_up:
            _tell_parts_from_repeats(table, keys, placed)
        # Its other parts would pass for the whole day, and so would this one once it is corrected.
        partial_days = placed & ~table.bad & np.isin(keys, keys[placed & table.bad])
        table.refuse(partial_days, "id", "has a bad row for the same day")
    table.settle()

    if parts := _shared(keys, table.good).sum():
        table.notes.append(f"Added up as parts of one home's day: {count(parts, 'row')}.")
    rows = np.flatnonzero(table.good)
    # By day and then id, the order in which Postgres stores and finds them fastest.
    order = dates[rows] << 32 | pc.rank(ids.distinct).to_numpy().astype(np.int64)[ids.codes[rows]]
    _, firsts, places = np.unique(order, return_index=True, return_inverse=True)

    def sums(field: str) -> Floats:
        # Rounded, so that the order of a day's parts does not make it look changed.
        return np.bincount(places, np.nan_to_num(table.floats(field)[rows])).astype(np.float64).round(6)

    leads = rows[firsts]
    return Days(ids.distinct, ids.codes[leads], dates[leads], sums("views").astype(np.int64), sums("revenue"))


def _tell_parts_from_repeats(table: Table, keys: Ints, placed: Mask) -> None:
    """Rows of one home and day are parts if a word sets them apart, and repeats if nothing does."""
    cells = _cells_by_title(table)
    own = {table.title(field) for field in ("id", "date", "views", "revenue")}
    dimensions = {title: one.codes for title, one in cells.items() if title not in own and _has_words(one)}
    parts = _grouped(keys, *dimensions.values())
    table.one_row_each(
        np.where(placed, _grouped(parts, *(one.codes for one in cells.values())), -1), "id", IN_PARTS
    )
    table.refuse(placed & np.isin(parts, parts[_shared(parts, table.good)]), "id", IN_PARTS, "add_up")
    if telling := [f"“{title}”" for title, codes in dimensions.items() if _splits(keys, codes, table.good)]:
        table.notes.append(f"The file splits homes' days by {listing(telling)}.")


def _cells_by_title(table: Table) -> dict[str, Texts]:
    """Every column as it is written. Few files call for those that are no field, so they are read anew."""
    layout = table.layout
    places = {ATTRIBUTE_PREFIX + title: place for place, title in enumerate(layout.titles)}
    body = read_body(replace(layout, places={"id": layout.places["id"], **places}), lambda share: None)
    return {
        title: body.cells[ATTRIBUTE_PREFIX + title] for title in layout.titles if title not in EXTRA_HEADERS
    }


def _has_words(cells: Texts) -> bool:
    texts = cells.distinct
    return bool((matching(texts, WORDS) & ~matching(texts, f"{UNKNOWN}|{AMOUNT}")).any())


def _grouped(keys: Ints, *columns: Ints) -> Ints:
    """Small numbers that are equal for rows which agree in the key and all the columns."""
    for column in columns:
        keys = pd.factorize(keys.astype(np.int64) << 32 | pd.factorize(column)[0])[0]
    return keys


def _shared(keys: Ints, rows: Mask) -> Mask:
    """Those of the rows whose key another of them has."""
    return rows & (np.bincount(keys, rows)[keys] > 1)


def _splits(keys: Ints, column: Ints, rows: Mask) -> bool:
    return len(pd.unique(_grouped(keys, column)[rows])) > len(pd.unique(keys[rows]))
