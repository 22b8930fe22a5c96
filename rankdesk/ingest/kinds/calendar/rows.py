"""Reading a calendar's rows as spans of nights, be they nights, reservations or ranges of rates."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import MappingRow, MarketRow, ReservationRow
from rankdesk.core.database.bulk import is_among
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.kinds.calendar.columns import CALENDAR
from rankdesk.ingest.kinds.calendar.home_matching import RowHomes, is_plain_id, match_homes
from rankdesk.ingest.kinds.calendar.rate_ranges import check_rate_ranges, home_days
from rankdesk.ingest.kinds.calendar.shapes import (
    AVAILABILITY_FIELDS,
    TERM_FIELDS,
    RatesOrReservationsError,
    Shape,
    choices_decide_shape,
    possible_rate_titles,
    shape_of,
)
from rankdesk.ingest.kinds.calendar.terms import RowTerms, read_terms
from rankdesk.ingest.known_homes import refuse_demo
from rankdesk.ingest.parsing.headers import find_field, match_headers
from rankdesk.ingest.parsing.statuses import CANCELLED, FREE, INQUIRY
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.parsing.texts import SCIENTIFIC_NOTATION, UNKNOWN_CELL
from rankdesk.ingest.parsing.timestamps import SECONDS_PER_DAY
from rankdesk.store.packed_calendars import LATEST_NIGHT
from strategies.base.arrays import Floats, Ints, day_number
from strategies.base.phrases import count_noun, join_with_and

NOTE_HEADER = re.compile("note|reason|comment|guest|name|source|channel", re.IGNORECASE)


class Status(IntEnum):
    """What a row says of its nights."""

    HELD = 0
    FREE = 1
    CANCELLED = 2  # it held them once
    UNCONFIRMED = 3  # an inquiry, or a request that was declined or expired: it may never have held them


STATUS_BY_MEANING = {FREE: Status.FREE, CANCELLED: Status.CANCELLED, INQUIRY: Status.UNCONFIRMED}


@dataclass(frozen=True, eq=False)
class Spans:
    """A calendar's good rows as spans of nights from `start` up to but not including `stop`, sorted by home.

    `home` indexes `home_ids`. `keys` has each reservation's own id or None, and is None if the file gives no
    ids. `homes_with_bad_rows` are those that a skipped row may be about, and `has_unidentified_rows` says
    that some skipped row could be about any home. A file that `has_only_rates` says nothing of which nights
    are free, so its `status` means nothing.
    """

    markets: list[MarketRow]
    home_ids: list[str]
    home: Ints
    start: Ints
    stop: Ints
    status: NDArray[np.int8]
    terms: RowTerms
    keys: list[str | None] | None
    is_nightly: bool
    has_only_rates: bool
    homes_with_bad_rows: set[str]
    has_unidentified_rows: bool

    @cached_property
    def lists_free_nights(self) -> bool:
        return self.is_nightly and bool((self.status == Status.FREE).any())


def read_spans(session: Session, table: Table, market: MarketRow | None, home: str | None = None) -> Spans:
    """Match the rows with homes, check them, and return the good ones. `home` is for a one-home file."""
    is_nightly, shape = "check_in" not in table, shape_of(table.layout)
    if shape is Shape.UNCLEAR:
        raise RatesOrReservationsError(table.layout)
    _refuse_borrowed_answer(session, table)
    has_only_rates = shape is Shape.RATES
    _check_unread_availability(session, table, has_only_rates=has_only_rates)
    status = _statuses(table)
    if not is_nightly:
        _leave_out_undated(table, status)
    homes = match_homes(session, table, market, home)
    refuse_demo(homes.markets)
    _convert_to_market_zones(table, homes)
    start = table.floats("date" if is_nightly else "check_in")
    if not has_only_rates:
        _refuse_possible_rate_sheet(table, is_nightly=is_nightly)
    if is_nightly:
        nights = home_days(np.where(status >= Status.CANCELLED, -1, homes.first_home), start)
        cause = "is listed more than once for this home, on rows that differ"
        table.one_row_each(nights, "date", cause, AVAILABILITY_FIELDS + TERM_FIELDS)
        del nights  # as large as the file
        if "status" in table:
            table.refuse(table.cells("status").blank, "status", "is missing")
    else:
        stop = _check_out_days(table, start, "range" if has_only_rates else "stay")
        if has_only_rates:
            stop = check_rate_ranges(session, table, homes, start, stop)
    table.settle()
    _note_transparent(table, status)

    rows, home_indexes = homes.row_home_pairs(table.good)
    if (home_indexes[1:] < home_indexes[:-1]).any():
        order = np.argsort(home_indexes, kind="stable")
        rows, home_indexes = rows[order], home_indexes[order]
    keys = None if is_nightly else _reservation_keys(table, homes.key_field, rows)
    if keys is None and homes.key_field and not is_nightly:
        title = table.title(homes.key_field)
        table.notes.append(
            f"The column “{title}” seems only to number the rows, so reservations are known by home and "
            "dates. If it holds their ids, choose it as the reservation id."
        )
    first = start[rows].astype(np.int64)
    after_last, status = first + 1 if is_nightly else stop[rows].astype(np.int64), status[rows]
    # The price of a blocked range may be a reservation's total.
    priced = (status == Status.FREE) | is_nightly | has_only_rates
    return Spans(
        homes.markets,
        homes.ids,
        home_indexes,
        first,
        after_last,
        status,
        read_terms(table, homes, (rows, home_indexes), (first, after_last), status <= Status.FREE, priced),
        keys,
        is_nightly,
        has_only_rates,
        _homes_with_bad_rows(session, table, homes),
        bool((table.is_ragged | homes.unidentified).any()),
    )


def _refuse_borrowed_answer(session: Session, table: Table) -> None:
    """Ask again whether a file has rates or reservations, if the saved answer was given for other headers.

    A saved mapping also serves files with nearly the same headers, but one more column can change the shape.
    """
    layout = table.layout
    is_remembered = layout.uses_saved_mapping and not table.options.columns
    if is_remembered and choices_decide_shape(layout) and not _has_own_mapping(session, table):
        raise RatesOrReservationsError(layout, "Its headers differ from those of the last such file.")


def _has_own_mapping(session: Session, table: Table) -> bool:
    """Return whether a mapping is saved for exactly this file's headers."""
    saved = session.scalars(select(MappingRow.choices).filter_by(kind=CALENDAR.name))
    return table.layout.mapping.headers in [choices["headers"] for choices in saved]


def _check_unread_availability(session: Session, table: Table, *, has_only_rates: bool) -> None:
    """Ask before a saved mapping leaves unread the column that says which nights are free.

    It may have been set aside to read one file's rates alone. A later calendar would then lose its bookings
    or, if it has no rates, block all its nights.
    """
    layout = table.layout
    if not layout.uses_saved_mapping or {*AVAILABILITY_FIELDS} & {*table.fields}:
        return
    found = match_headers(layout.header, CALENDAR)
    given_now = {find_field(name, CALENDAR) for name in table.options.columns}
    for field in ("available", "blocked"):
        if field not in found or field not in layout.chosen or field in given_now:
            continue
        title = layout.titles[found[field][0]]
        if has_only_rates:
            hint = command_hint(f'--column "{field}={title}"')
            table.concerns.append(
                f"“{title}” was left unread last time and would be again, so no night would be blocked or "
                f"freed. To read it, choose it as “{field.capitalize()}”{hint}."
            )
        elif not _has_own_mapping(session, table):
            raise MayBeFreeError([title])


def _homes_with_bad_rows(session: Session, table: Table, homes: RowHomes) -> set[str]:
    """Find the homes that a skipped row may be about: by its id, its name, or its stored reservation."""
    home_ids = {
        homes.ids[code] for code in np.unique(homes.row_home_pairs(table.bad)[1]).tolist()
    } | homes.ambiguous_homes
    if keys := set(filter(None, _reservation_keys(table, homes.key_field, np.flatnonzero(table.bad)) or ())):
        holders = select(ReservationRow.home_id).where(is_among(ReservationRow.external_id, keys))
        home_ids.update(session.scalars(holders))
    return home_ids


def _statuses(table: Table) -> NDArray[np.int8]:
    """Return each row's `Status`. A row that gives none holds its nights."""
    status = np.full(len(table), Status.HELD, np.int8)
    status[(table.floats("available") == 1) | (table.floats("blocked") == 0)] = Status.FREE
    if "status" in table:
        for meaning, row_status in STATUS_BY_MEANING.items():
            status[table.texts("status").matches(meaning)] = row_status
    # A request that is declined gets a cancellation date too. A date yet to come is a deadline.
    tomorrow = day_number(datetime.now(UTC).date()) + 1
    cancelled = (table.floats("cancelled") == 1) | (table.floats("cancelled_on") <= tomorrow)
    status[cancelled & (status != Status.UNCONFIRMED)] = Status.CANCELLED
    return status


def _leave_out_undated(table: Table, status: NDArray[np.int8]) -> None:
    """Leave out inquiries that name no dates, and rows such as payouts that name no stay and no home."""
    blank = {
        field: table.cells(field).blank & ~table.is_ragged
        for field in ("check_in", "check_out", "id", "home_name", "reservation")
        if field in table
    }
    undated = (blank["check_in"] & (status == Status.UNCONFIRMED)) | np.all(list(blank.values()), axis=0)
    if undated.any():
        table.leave_out(undated)
        table.notes.append(f"Left out for naming no stay: {count_noun(int(undated.sum()), 'row')}.")


def _convert_to_market_zones(table: Table, homes: RowHomes) -> None:
    """Convert each time that has a UTC offset to its day in the time zone of its home's market."""
    zones, moved_midnights = set(), []
    for field in ("date", "check_in", "check_out", "last_night"):
        if (instants := table.instants(field)) is None:
            continue
        written_days, timed = table.floats(field), np.isfinite(instants) & ~table.refused(field)
        for market in homes.markets:
            if (rows := timed & homes.rows_in(market)).any():
                table.convert_to_zone(field, rows, market.time_zone)
                zones.add(market.time_zone)
        moved_midnights.append(
            ((table.floats(field) < written_days) & (instants % SECONDS_PER_DAY == 0))[timed].all()
        )
    if zones:
        table.notes.append(f"Times with an offset are put on the clock of {join_with_and(sorted(zones))}.")
        if all(moved_midnights):
            table.warnings.append(
                "Every time is midnight in UTC, which is the evening before on the market's clock. If the "
                "file means whole days, export it with dates alone."
            )


def _note_transparent(table: Table, status: NDArray[np.int8]) -> None:
    """Add a note that counts the iCalendar events marked as free time, which block nothing."""
    if table.layout.source.is_icalendar and "status" in table:
        unheld = table.cells("status").matches("transparent") & (status != Status.HELD)
        if events := int(unheld.sum()):
            counted = count_noun(events, "event")
            table.notes.append(
                f"Marked as free time (the status “transparent”), and blocking nothing: {counted}."
            )


def _reservation_keys(table: Table, field: str | None, rows: Ints) -> list[str | None] | None:
    """Return these rows' reservation ids, with None for placeholders and rounded ids, which are not unique.

    Return None if there is no such field, or it only numbers the rows.
    """
    if field is None or (is_plain_id(table.layout, field) and _is_row_counter(table, field)):
        return None
    keys = table.texts(field)
    unusable = keys.matches(f"{UNKNOWN_CELL}|0|{SCIENTIFIC_NOTATION}")[rows].tolist()
    return [None if bad else key for key, bad in zip(keys.take(rows).to_pylist(), unusable, strict=True)]


def _is_row_counter(table: Table, field: str) -> bool:
    """Return whether a column is only a row counter, which another export would number differently.

    The rows may have been sorted since, and up to half of them deleted.
    """
    ids = table.texts(field)
    filled = np.flatnonzero(~ids.blank)
    if not len(filled) or not ids.matches(r"\d{1,9}")[filled].all():
        return False
    numbers = ids.take(filled).cast(pa.int64()).to_numpy()
    from_the_top = numbers.min() <= 1 and numbers.max() <= 2 * len(table)
    return bool(from_the_top or (numbers == table.row_numbers[filled]).all())


class MayBeFreeError(RankdeskError):
    """Some columns suggest that a calendar lists free nights too, and none says which."""

    def __init__(self, titles: list[str]) -> None:
        self.explanation = (
            "No column says whether a night is free, and a file with "
            f"{join_with_and([f'“{title}”' for title in titles[:8]])} may be a sheet of rates or "
            "may list free nights."
        )
        super().__init__(
            f"{self.explanation} Name the column with --column available=HEADER or --column blocked=HEADER. "
            "For a sheet of rates, name the price of one night with --column price=HEADER. "
            "If all its nights are blocked, give --column available= with no header."
        )


def _refuse_possible_rate_sheet(table: Table, *, is_nightly: bool) -> None:
    """Raise `MayBeFreeError` if no column says which nights are free, yet the file may be a sheet of rates.

    Rows block their nights by default, which would be wrong for such a sheet.
    """
    layout = table.layout
    if {*AVAILABILITY_FIELDS} & {*table.fields, *layout.chosen}:
        return
    suspect_titles = [
        layout.titles[index] for index in match_headers(layout.header, CALENDAR).get("min_nights", [])
    ]
    if is_nightly:
        suspect_titles += [title for title in layout.unused_titles if not NOTE_HEADER.search(title)]
    else:
        suspect_titles += possible_rate_titles(layout)
    if suspect_titles:
        raise MayBeFreeError(suspect_titles)


def _check_out_days(table: Table, check_in: Floats, noun: str) -> Floats:
    """Return each row's check-out day, and refuse the stays that have no night or end too late."""
    field = next(name for name in ("check_out", "last_night", "nights") if name in table)
    given = table.floats(field)
    stop = {"check_out": given, "last_night": given + 1, "nights": check_in + given}[field]
    if table.layout.source.is_icalendar:  # an event within one day takes that day
        stop = np.where(stop == check_in, stop + 1, stop)
    table.refuse(stop <= check_in, field, f"leaves the {noun} without a night")
    table.refuse(stop > day_number(LATEST_NIGHT) + 1, field, f"ends after {LATEST_NIGHT.year}")
    return stop
