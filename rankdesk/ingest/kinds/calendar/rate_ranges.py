"""Checking a sheet of rates by date range: where its ranges end, and whether it may be something else."""

import re

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import HomeRow, ReservationRow
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import command_hint
from rankdesk.ingest.concerns import is_over_a_fifth
from rankdesk.ingest.kinds.calendar.home_matching import RowHomes
from rankdesk.ingest.kinds.calendar.shapes import IS_NIGHTLY_HEADER, TERM_FIELDS, RatesOrReservationsError
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.table import Table
from rankdesk.search.searches import MAX_STAY_NIGHTS
from strategies.base.arrays import EPOCH, Floats, Ints
from strategies.base.phrases import count_noun, join_with_and

# Normalised headers of columns that would change what a row's price or rule applies to.
IS_QUALIFIER_HEADER = re.compile(
    r"(?:week)?days(?:ofweek)?|applicabledays|dow|pricetype"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?(?:price|rate)?"
).fullmatch
# An amount looks like a stay's total if it is within these multiples of the home's price for its nights.
TOTAL_FROM, TOTAL_TO = 0.75, 2


def home_days(homes: Ints, days: Floats) -> Ints:
    """Return a key for each row's home and day, or -1 where either is unknown."""
    keys = homes.astype(np.int64) << 20 | np.nan_to_num(days).astype(np.int64)
    return np.where(np.isnan(days) | (homes < 0), -1, keys)


def check_rate_ranges(session: Session, table: Table, homes: RowHomes, start: Floats, stop: Floats) -> Floats:
    """Check the ranges, which `stop` ends as their headers suggest. Return the night after each."""
    stop = _settle_ends(table, homes, start, stop)
    end = next(name for name in ("check_out", "last_night", "nights") if name in table)
    table.refuse(stop - start > MAX_STAY_NIGHTS, end, f"makes a range of over {MAX_STAY_NIGHTS:,} nights")
    keys = home_days(homes.first_home, np.where(table.refused(end), np.nan, start))
    keys = np.where(keys < 0, -1, keys << 20 | np.nan_to_num(stop).astype(np.int64))
    cause = "begins the same range as another row of this home, and they differ"
    table.one_row_each(keys, "check_in", cause, TERM_FIELDS)
    _refuse_possible_reservations(session, table, homes, start)
    _note_overlaps(table, homes, start, stop)
    if titles := [
        f"“{title}”" for title in table.layout.unused_titles if IS_QUALIFIER_HEADER(header_key(title))
    ]:
        table.concerns.append(
            f"Each row would apply as it stands to every night of its range, whatever "
            f"{join_with_and(titles)} may say. For other rates on some days, give one row a night, or a "
            "column “Weekend price”."
        )
    return stop


def _settle_ends(table: Table, homes: RowHomes, start: Floats, stop: Floats) -> Floats:
    """Report whether ranges include their end day. They do not if each ends where the next begins."""
    if "last_night" not in table:
        if "check_out" in table:
            hint = command_hint(f'--column "last_night={table.title("check_out")}"')
            table.notes.append(
                f"“{table.title('check_out')}” is read as a check-out day, whose night is not in the range. "
                f"If it is the last night, choose it as that{hint}."
            )
        return stop
    title, starts = table.title("last_night"), home_days(homes.first_home, start)[table.good]
    meets, follows = (
        np.isin(home_days(homes.first_home, stop - shift)[table.good], starts).any() for shift in (1, 0)
    )
    is_open = "last_night" not in table.layout.chosen and "last" not in header_key(title)
    if is_open and meets and not follows and not (stop - start == 1).any():
        hint = command_hint(f'--column "last_night={title}"')
        table.notes.append(
            f"Ranges end on the day that the next begins, so the night of “{title}” is not in its range. "
            f"If it is, choose that column as the last night{hint}."
        )
        return stop - 1
    hint = command_hint(f'--column "check_out={title}"')
    remedy = f" If it is a check-out day, choose it as that{hint}." if is_open else ""
    table.notes.append(f"Each range includes the night of “{title}”.{remedy}")
    return stop


def _refuse_possible_reservations(session: Session, table: Table, homes: RowHomes, start: Floats) -> None:
    """Raise `RatesOrReservationsError` if only a price marks the file as rates, and it looks like stays."""
    layout, rows = table.layout, np.flatnonzero(table.good)
    if {*TERM_FIELDS} & {*table.fields} != {"price"} or "price" in layout.chosen or "last_night" not in table:
        return
    if any(market.lets_by == "month" for market in homes.markets):
        raise RatesOrReservationsError(layout, "Homes that are let by the month have no nightly prices.")
    home_ids = [homes.ids[home] for home in homes.first_home[rows].tolist()]
    start, end = start[rows], table.floats("last_night")[rows]
    row = ReservationRow
    stays = select(row.home_id, row.check_in - EPOCH, row.check_out - EPOCH)
    stored = set(map(tuple, session.execute(stays.where(is_among(row.home_id, homes.ids)))))
    known = sum(stay in stored for stay in zip(home_ids, start.tolist(), end.tolist(), strict=True))
    if is_over_a_fifth(known, len(rows)):
        raise RatesOrReservationsError(
            layout, f"Stored reservations have the same dates as {count_noun(known, 'row')}."
        )
    if IS_NIGHTLY_HEADER(header_key(title := table.title("price"))):
        return
    query = select(HomeRow.id, HomeRow.price).where(is_among(HomeRow.id, homes.ids), HomeRow.price > 0)
    own = dict(session.execute(query).all())
    usual = np.array([own.get(home_id, np.nan) for home_id in home_ids], float) * (end - start)
    amounts, is_long = table.floats("price")[rows], end - start > 1
    if 2 * (is_long & (amounts >= TOTAL_FROM * usual) & (amounts <= TOTAL_TO * usual)).sum() > is_long.sum():
        raise RatesOrReservationsError(layout, f"Most amounts under “{title}” look like totals of stays.")
    table.warnings.append(
        f"“{title}” is read as the price of each night, and no night is blocked. If the rows are "
        f"reservations, choose no column for the nightly price{command_hint('--column price=')}."
    )


def _note_overlaps(table: Table, homes: RowHomes, start: Floats, stop: Floats) -> None:
    starts, stops = (home_days(homes.first_home, days)[table.good] for days in (start, stop))
    order = np.argsort(starts)
    if overlapping := int((starts[order][1:] < np.maximum.accumulate(stops[order])[:-1]).sum()):
        table.notes.append(
            f"Overlapping another of the same home: {count_noun(overlapping, 'range')}. On a shared night "
            "the shorter range counts, or the later row of two as long."
        )
