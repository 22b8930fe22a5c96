"""Importing availability, from one row a night or one row a reservation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from sqlalchemy import select

from models import HomeRow
from rankdesk.actors import Actor
from rankdesk.availability import calendars_before, store_calendars
from rankdesk.calendars import EARLIEST_NIGHT, LATEST_NIGHT, Nights, merge, unpack
from rankdesk.database.locks import Lock
from rankdesk.desk import BulkWrite, Desk
from rankdesk.errors import RankdeskError
from rankdesk.imports.calendar_columns import CALENDAR, CANCELLED, FREE
from rankdesk.imports.headers import usual_places
from rankdesk.imports.known_homes import refuse_demo, require_homes
from rankdesk.imports.options import DEFAULTS, Options
from rankdesk.imports.report import LISTED, Listing, Outcome, Report
from rankdesk.imports.running import import_table
from rankdesk.imports.table import Table
from rankdesk.markets import existing_market
from strategies.arrays import Floats, Ints, Mask, day_number, day_of
from strategies.calendar import PackedCalendar
from strategies.phrases import count, listing, long_date

HOMES_A_STEP = 2_000
JUST_A_NOTE = re.compile("note|reason|comment|guest|name|source|channel", re.IGNORECASE)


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
) -> Report:
    """Replace the nights of the file's homes within the file's dates.

    A list of reservations cannot show that it also covers dates or homes on which it has none.
    `first_night` and `last_night` widen its dates, and `whole_market` makes it cover all of `market`.
    """
    if whole_market and market is None:
        raise RankdeskError("Name the market that the file covers in whole with --market.")
    covers = [day for day in (first_night, last_night) if day]
    if covers != sorted(covers) or not all(EARLIEST_NIGHT <= day <= LATEST_NIGHT for day in covers):
        raise RankdeskError(
            f"The first and last night must be in order, from {EARLIEST_NIGHT.year} to {LATEST_NIGHT.year}."
        )
    store = partial(_store, market=market, covers=list(map(day_number, covers)), whole_market=whole_market)
    return import_table(desk, actor, path, CALENDAR, options, store, [Lock.CALENDARS])


@dataclass(frozen=True, eq=False)
class _Spans:
    """The good rows as runs of nights from `start` up to `stop`, in order of home."""

    home: Ints
    start: Ints
    stop: Ints
    blocked: Mask
    minimum: Ints | None
    is_nightly: bool
    ends: bool


def _store(
    write: BulkWrite, table: Table, *, market: str | None, covers: list[int], whole_market: bool
) -> Outcome:
    session = write.session
    named = existing_market(session, market) if market is not None else None
    refuse_demo([named] if named else [])
    markets = require_homes(session, table, named)
    refuse_demo(markets)
    spans = _spans(table)
    if spans.ends and (covers or whole_market):
        raise RankdeskError("This calendar lists free nights, so it shows by itself what it covers.")
    first = min([int(spans.start.min()), *covers])
    stop = max([int(spans.stop.max()), *(night + 1 for night in covers)])
    others: list[str] = []
    if named and whole_market:
        listed = set(table.texts("id").distinct.to_pylist())
        others = [
            one
            for one in session.scalars(select(HomeRow.id).filter_by(market_id=named.id))
            if one not in listed
        ]
        if table.refused("id").any() and table.misshapen.any() | table.texts("id").blank.any():
            raise RankdeskError("Some rows have no usable id, so the file cannot stand for the whole market.")

    counts = dict.fromkeys(("added", "changed", "unchanged", "nights_blocked", "nights_freed"), 0)
    examples: list[dict[str, object]] = []
    homes = len(np.unique(spans.home)) + len(others)
    write.expect(homes)
    news = _news(table, spans, first, stop, others)
    for done in range(0, homes, HOMES_A_STEP):
        table.options.progress("Storing calendars", 0.5 + 0.5 * done / homes)
        some = dict(islice(news, HOMES_A_STEP))
        stored = calendars_before(write, some)
        merged = {home: merge(stored.get(home), nights) for home, nights in some.items()}
        for home, nights in some.items():
            blocked, freed, verdict = _compare(stored.get(home), merged[home], nights)
            counts[verdict] += 1
            counts["nights_blocked"] += blocked
            counts["nights_freed"] += freed
            if verdict == "unchanged":
                del merged[home]
            elif len(examples) < LISTED:
                examples.append({"Id": home, "Nights newly blocked": blocked, "Nights freed": freed})
        if not table.options.dry_run:
            store_calendars(write, merged)

    shape = (
        "one row a night" if spans.is_nightly else "one row a reservation, whose check-out night stays free"
    )
    ending = "Nights after a home's last one cannot be booked." if spans.ends else "Unlisted nights are free."
    return Outcome(
        subject=f"the calendars of {count(homes, 'home')} in {listing([one.name for one in markets])}",
        counts=counts,
        markets=[one.name for one in markets],
        listings=[Listing("Added or changed", counts["added"] + counts["changed"], examples)],
        notes=[
            f"The file has {shape}. It covers {long_date(day_of(first))} to {long_date(day_of(stop - 1))}.",
            f"Nights newly blocked: {counts['nights_blocked']:,}. Nights freed: {counts['nights_freed']:,}.",
            ending,
        ],
    )


def _spans(table: Table) -> _Spans:
    """Check the rows, and give the good ones."""
    is_nightly = "check_in" not in table
    homes = table.texts("id").codes
    start = table.floats("date" if is_nightly else "check_in")
    # A row that says nothing else is a night that is taken.
    free = (table.floats("available") == 1) | (table.floats("blocked") == 0)
    cancelled = np.zeros(len(table), bool)
    if "status" in table:
        free |= table.texts("status").matches(FREE)
        cancelled |= table.texts("status").matches(CANCELLED)
    cancelled |= (table.floats("cancelled") == 1) | np.isfinite(table.floats("cancelled_on"))
    _refuse_doubtful(table, is_nightly=is_nightly)
    if is_nightly:
        stop = start + 1
        nights = np.where(
            np.isnan(start) | cancelled,
            -1,
            homes.astype(np.int64) << 20 | np.nan_to_num(start).astype(np.int64),
        )
        cause = "is listed more than once for this home, on rows that differ"
        table.one_row_each(nights, "date", cause, ("available", "blocked", "status", "min_nights"))
        if "status" in table:
            table.refuse(table.texts("status").blank, "status", "is missing")
    else:
        stop = _check_out(table, start)
    table.settle()

    rows = np.flatnonzero(table.good)
    rows = rows[np.argsort(homes[rows], kind="stable")]
    minimum = (
        np.nan_to_num(table.floats("min_nights")[rows]).astype(np.int64) if "min_nights" in table else None
    )
    ends = is_nightly and bool((free & ~cancelled)[rows].any())
    first, after = start[rows].astype(np.int64), stop[rows].astype(np.int64)
    return _Spans(homes[rows], first, after, ~(free | cancelled)[rows], minimum, is_nightly, ends)


def _refuse_doubtful(table: Table, *, is_nightly: bool) -> None:
    """Rows that do not say otherwise block their nights, which would be wrong for a sheet of rates."""
    layout = table.layout
    if {"available", "blocked", "status"} & {*table.fields, *layout.chosen}:
        return
    doubts = [layout.titles[place] for place in usual_places(layout.header, CALENDAR).get("min_nights", [])]
    if is_nightly:
        doubts += [title for title in layout.unused if not JUST_A_NOTE.search(title)]
    if doubts:
        raise RankdeskError(
            "No column says whether a night is free, and a file with "
            f"{listing([f'“{title}”' for title in doubts[:8]])} may list free nights. Name the column with "
            "--column available=HEADER or --column blocked=HEADER. If all its nights are blocked, give "
            "--column available= with no header."
        )


def _check_out(table: Table, check_in: Floats) -> Floats:
    field = next(name for name in ("check_out", "last_night", "nights") if name in table)
    given = table.floats(field)
    stop = {"check_out": given, "last_night": given + 1, "nights": check_in + given}[field]
    table.refuse(stop <= check_in, field, "leaves the stay without a night")
    table.refuse(stop > day_number(LATEST_NIGHT) + 1, field, f"ends after {LATEST_NIGHT.year}")
    return stop


def _news(
    table: Table, spans: _Spans, first: int, stop: int, others: list[str]
) -> Iterator[tuple[str, Nights]]:
    ids = table.texts("id")
    # A skipped row may be a reservation, so nothing that such a home's other rows leave unsaid is freed.
    doubted = set(np.unique(ids.codes[table.bad]).tolist())
    homes, edges = np.unique(spans.home, return_index=True)
    for home, home_id, low, high in zip(
        homes.tolist(),
        ids.distinct.take(homes).to_pylist(),
        edges,
        [*edges[1:], len(spans.home)],
        strict=True,
    ):
        starts, stops, blocks = spans.start[low:high], spans.stop[low:high], spans.blocked[low:high]
        begin, end = (int(starts.min()), int(stops.max())) if spans.ends else (first, stop)
        starts, stops = starts - begin, stops - begin
        minimums = None
        if spans.minimum is not None:
            minimums = np.zeros(end - begin, np.int64)
            minimums[starts] = spans.minimum[low:high]
        blocked = _covered(starts[blocks], stops[blocks], end - begin)
        unknown = ~_covered(starts, stops, end - begin) if home in doubted else None
        yield home_id, Nights(begin, blocked, minimums, spans.ends, unknown)
    for home_id in others:
        yield home_id, Nights(first, np.zeros(stop - first, bool))


def _covered(starts: Ints, stops: Ints, length: int) -> Mask:
    """The nights that are in at least one of the runs."""
    steps = np.bincount(starts, minlength=length + 1) - np.bincount(stops, minlength=length + 1)
    return steps.cumsum()[:length] > 0


def _compare(old: PackedCalendar | None, new: PackedCalendar, news: Nights) -> tuple[int, int, str]:
    """The nights newly blocked, the nights freed, and whether the calendar is added, changed or unchanged."""
    if old is None:
        return int(news.blocked.sum()), 0, "added"
    if old == new:
        return 0, 0, "unchanged"
    before, after = (unpack(calendar, news.first, news.stop)[0] for calendar in (old, new))
    return int((after & ~before).sum()), int((before & ~after).sum()), "changed"
