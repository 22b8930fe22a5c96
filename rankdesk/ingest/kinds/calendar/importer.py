"""Importing availability, prices and stay rules, from rows of nights, reservations or ranges of rates."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from models import CalendarRow, HomeRow, MarketRow
from rankdesk.core.actors import Actor
from rankdesk.core.database.bulk import is_among
from rankdesk.core.database.locks import Lock
from rankdesk.core.errors import RankdeskError, command_hint
from rankdesk.ingest.concerns import is_four_fifths, last_export_days, record_export_days
from rankdesk.ingest.kinds.calendar.columns import CALENDAR
from rankdesk.ingest.kinds.calendar.merging import (
    find_moved_reservations,
    nightly_merger,
    reservation_merger,
    terms_merger,
)
from rankdesk.ingest.kinds.calendar.rows import Spans, read_spans
from rankdesk.ingest.kinds.calendar.shapes import MAY_BE_AVAILABILITY
from rankdesk.ingest.kinds.calendar.storage import TERM_NAMES, CalendarWriter, calendar_coverage
from rankdesk.ingest.known_homes import refuse_demo
from rankdesk.ingest.options import DEFAULTS, Options
from rankdesk.ingest.parsing.headers import header_key
from rankdesk.ingest.parsing.table import Table
from rankdesk.ingest.pipeline import import_table
from rankdesk.ingest.report import Listing, Outcome, Report
from rankdesk.inventory.markets import existing_market
from rankdesk.store.catalog.loading import market_from_row
from rankdesk.store.desk import BulkWrite, Desk
from rankdesk.store.packed_calendars import EARLIEST_NIGHT, LATEST_NIGHT
from strategies.base.arrays import day_number, day_of
from strategies.base.phrases import count_noun, join_with_and, long_date


def import_calendar(
    desk: Desk,
    actor: Actor,
    path: Path,
    market: str | None = None,
    options: Options = DEFAULTS,
    *,
    first_night: date | None = None,
    last_night: date | None = None,
    whole_market: bool = False,
    home: str | None = None,
) -> Report:
    """Set the nights that a nightly calendar lists, or add, move and cancel the reservations of a list.

    A list frees a night that it does not mention only where it is declared complete: for its own homes from
    `first_night` to `last_night`, or with `whole_market` for all homes of `market`. A sheet of rates sets
    only prices and stay rules.
    """
    if whole_market and market is None:
        raise RankdeskError(f"Name the market that the file covers in whole{command_hint('--market')}.")
    covers = [day for day in (first_night, last_night) if day]
    if covers != sorted(covers) or not all(EARLIEST_NIGHT <= day <= LATEST_NIGHT for day in covers):
        raise RankdeskError(
            f"The first and last night must be in order, from {EARLIEST_NIGHT.year} to {LATEST_NIGHT.year}."
        )
    if len(covers) == 1 and not whole_market:
        raise RankdeskError("To say that a list is complete, give both its first night and its last.")
    declared = _DeclaredCoverage(first_night, last_night, whole_market)
    store = partial(_store, market=market, declared=declared, home=home)
    return import_table(desk, actor, path, CALENDAR, options, store, [Lock.CALENDARS])


@dataclass(frozen=True)
class _DeclaredCoverage:
    """What the user declares a list of reservations to cover, beyond its rows."""

    first_night: date | None
    last_night: date | None
    whole_market: bool

    @property
    def is_complete(self) -> bool:
        return self.whole_market or self.first_night is not None

    def nights(self, spans: Spans) -> tuple[int, int]:
        """Return the file's first night and the night after its last: as declared, or else as listed."""
        first = day_number(self.first_night) if self.first_night else None
        stop = day_number(self.last_night) + 1 if self.last_night else None
        if not (len(spans.start) or (first and stop)):
            raise RankdeskError("The file lists no nights, so give the first and last night that it covers.")
        first = first or int(spans.start.min())
        return first, max(stop or int(spans.stop.max()), first)


def _store(
    write: BulkWrite, table: Table, *, market: str | None, declared: _DeclaredCoverage, home: str | None
) -> Outcome:
    session = write.session
    named_market = existing_market(session, market) if market is not None else None
    refuse_demo([named_market] if named_market else [])
    spans = read_spans(session, table, named_market, home)
    if spans.lists_free_nights and declared.is_complete:
        raise RankdeskError("This calendar lists free nights, so it shows by itself what it covers.")
    if spans.has_only_rates and declared.is_complete:
        raise RankdeskError("This is a sheet of rates, so it cannot be a complete list of reservations.")
    first, stop = declared.nights(spans)
    codes, starts = np.unique(spans.home, return_index=True)
    ends = [*starts[1:].tolist(), len(spans.home)]
    rows = {
        spans.home_ids[code]: slice(low, high)
        for code, low, high in zip(codes.tolist(), starts.tolist(), ends, strict=False)
    }
    covered = set(rows) | ({home} if home else set())
    if named_market and declared.whole_market:
        if spans.has_unidentified_rows:
            raise RankdeskError("Some rows have no usable id, so the file cannot stand for the whole market.")
        covered |= (
            set(session.scalars(select(HomeRow.id).filter_by(market_id=named_market.id)))
            - spans.homes_with_bad_rows
        )
    # A skipped row may be a reservation, so a home that has one keeps its unlisted nights as they are.
    complete = covered - spans.homes_with_bad_rows if declared.is_complete else set()

    if spans.has_only_rates:
        merge_home = None
    elif spans.is_nightly:
        merge_home = nightly_merger(spans, rows, complete, first, stop)
    else:
        moved, previous_holders = find_moved_reservations(session, spans) if home is None else (set(), set())
        merge_home = reservation_merger(spans, rows, complete, first, stop, moved)
        covered |= previous_holders - spans.homes_with_bad_rows
    if spans.lists_free_nights:
        for market_row in spans.markets:
            _check_export_age(write, table, market_row, rows, day_of(first), day_of(stop - 1))
    write.expect_rows(len(covered))
    writer = CalendarWriter(write, spans.markets, spans.terms.values, lists_nights=not spans.has_only_rates)
    writer.replace(
        sorted(covered),
        terms_merger(spans, rows, merge_home),
        lambda share: table.options.progress("Storing calendars", 0.5 + share / 2),
    )
    table.concerns += writer.concerns()

    counts, names = writer.counts, [market_row.name for market_row in spans.markets]
    notes = [
        f"The file {_describe_shape(spans)}.",
        f"It covers {long_date(day_of(first))} to {long_date(day_of(stop - 1))}.",
    ]
    if not spans.has_only_rates:
        notes.append(
            f"Nights newly blocked: {counts['nights_blocked']:,}. Nights freed: {counts['nights_freed']:,}."
        )
    if spans.terms.values:
        changes = (f"{TERM_NAMES[term]}: {homes:,}" for term, homes in writer.changed_terms.items())
        notes.append(f"Homes with new {'; '.join(changes)}.")
    if spans.lists_free_nights:
        notes.append("Nights before a home's first one and after its last cannot be booked.")
        for market_row in spans.markets:
            notes += _require_calendars(write, market_row, rows)
    elif spans.has_only_rates:
        notes.append("It does not change which nights are free.")
        table.warnings += [
            f"The column “{title}” is not read. If it says which nights are free, choose it as “Available” "
            f"or “Blocked”{command_hint('--column available=HEADER')}."
            for title in table.layout.unused_titles
            if MAY_BE_AVAILABILITY(header_key(title)) and "available" not in table.layout.chosen
        ]
    else:
        notes.append(
            f"Nights that it does not list {'are free' if declared.is_complete else 'stay as they were'}."
        )
        if counts["added"] and any(market_row.needs_calendar for market_row in spans.markets):
            notes.append(
                f"Given a first calendar, and so bookable on any unblocked night: {counts['added']:,}."
            )
    write.details["can_be_undone"] = True
    contents = "rates" if spans.has_only_rates else "calendars"
    return Outcome(
        subject=f"the {contents} of {count_noun(len(covered), 'home')} in {join_with_and(names)}",
        counts=counts,
        markets=names,
        changed_fields={term: homes for term, homes in writer.changed_terms.items() if homes},
        listings=[Listing("Added or changed", counts["added"] + counts["changed"], writer.examples)],
        notes=notes,
    )


def _describe_shape(spans: Spans) -> str:
    """Complete the sentence "The file ..."."""
    if spans.has_only_rates:
        return f"is a sheet of rates, with one row a {'night' if spans.is_nightly else 'range of nights'}"
    if spans.is_nightly:
        return "has one row a night"
    return "has one row a reservation, whose check-out night stays free"


def _check_export_age(
    write: BulkWrite, table: Table, market: MarketRow, listed: Collection[str], first: date, last: date
) -> None:
    """Add a concern if a nightly calendar looks older than the market's last one.

    If it lists nearly all active homes and starts by today, record its span for the next such check.
    """
    session = write.session
    before = last_export_days(session, CALENDAR.name, market.id) or _stored_span(session, market)
    if before and first < before[0] and last < before[1]:
        table.concerns.append(
            f"It begins on {long_date(first)}, and the last calendar of {market.name} began on "
            f"{long_date(before[0])}, so it looks like an older export."
        )
    figures = select(func.count().filter(is_among(HomeRow.id, listed)), func.count())
    homes = session.execute(figures.where(HomeRow.market_id == market.id, HomeRow.active)).one()
    if not is_four_fifths(*homes):
        return
    if first <= market_from_row(market).today(datetime.now(UTC)):  # else it is only a future season
        record_export_days(write.details, CALENDAR.name, market.id, first, last)


def _stored_span(session: Session, market: MarketRow) -> list[date] | None:
    """Return the first and last night of a market's stored calendars, for when no import recorded a span."""
    span = select(func.min(CalendarRow.first_night), func.max(CalendarRow.last_night)).join(HomeRow)
    first, last = session.execute(
        span.where(HomeRow.market_id == market.id, CalendarRow.last_night.is_not(None))
    ).one()
    return (
        [first, last]
        if market.needs_calendar and first and last and first <= datetime.now(UTC).date()
        else None
    )


def _require_calendars(write: BulkWrite, market: MarketRow, listed: Collection[str]) -> list[str]:
    """Make homes with no calendar unbookable once nearly all have a nightly one. Return notes to show."""
    is_listed = is_among(HomeRow.id, listed)
    active, nightly, lacking = calendar_coverage(write.session, market.id, is_listed)
    if market.needs_calendar is None and is_four_fifths(nightly, active):
        if not write.is_preview:
            undecided = update(MarketRow).filter_by(id=market.id, needs_calendar=None)
            write.session.execute(undecided.values(needs_calendar=True))
        write.details.setdefault("required_calendars", []).append(market.id)
        return [
            f"Nearly all homes of {market.name} have a nightly calendar, so from now on one with no calendar "
            f"cannot be booked: {count_noun(lacking, 'home')} at present. Markets has the setting."
        ]
    needs_note = market.needs_calendar and lacking
    return (
        [f"Not bookable, for lack of a calendar: {count_noun(lacking, 'home')} in {market.name}."]
        if needs_note
        else []
    )
