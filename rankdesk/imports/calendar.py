"""Importing availability, from one row a night or one row a reservation."""

from collections.abc import Iterator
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
from rankdesk.imports.calendar_columns import CALENDAR
from rankdesk.imports.calendar_rows import Spans, Status, read_spans
from rankdesk.imports.known_homes import refuse_demo
from rankdesk.imports.options import DEFAULTS, Options
from rankdesk.imports.report import LISTED, Listing, Outcome, Report
from rankdesk.imports.running import import_table
from rankdesk.imports.table import Table
from rankdesk.markets import existing_market
from strategies.arrays import Ints, Mask, day_number, day_of
from strategies.calendar import PackedCalendar
from strategies.phrases import count, listing, long_date

HOMES_A_STEP = 2_000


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
    store = partial(
        _store, market=market, covers=list(map(day_number, covers)), whole_market=whole_market, home=home
    )
    return import_table(desk, actor, path, CALENDAR, options, store, [Lock.CALENDARS])


def _store(
    write: BulkWrite,
    table: Table,
    *,
    market: str | None,
    covers: list[int],
    whole_market: bool,
    home: str | None,
) -> Outcome:
    session = write.session
    named = existing_market(session, market) if market is not None else None
    refuse_demo([named] if named else [])
    spans = read_spans(session, table, named, home)
    markets = spans.markets
    if spans.lists_free_nights and (covers or whole_market):
        raise RankdeskError("This calendar lists free nights, so it shows by itself what it covers.")
    first = min([int(spans.start.min()), *covers])
    stop = max([int(spans.stop.max()), *(night + 1 for night in covers)])
    others: list[str] = []
    if named and whole_market:
        listed = set(spans.home_ids)
        others = [
            one
            for one in session.scalars(select(HomeRow.id).filter_by(market_id=named.id))
            if one not in listed
        ]
        if spans.has_strays:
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
        for home_id, nights in some.items():
            blocked, freed, verdict = _compare(stored.get(home_id), merged[home_id], nights)
            counts[verdict] += 1
            counts["nights_blocked"] += blocked
            counts["nights_freed"] += freed
            if verdict == "unchanged":
                del merged[home_id]
            elif len(examples) < LISTED:
                examples.append({"Id": home_id, "Nights newly blocked": blocked, "Nights freed": freed})
        if not table.options.dry_run:
            store_calendars(write, merged)

    shape = (
        "one row a night" if spans.is_nightly else "one row a reservation, whose check-out night stays free"
    )
    ending = (
        "Nights after a home's last one cannot be booked."
        if spans.lists_free_nights
        else "Unlisted nights are free."
    )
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


def _news(
    table: Table, spans: Spans, first: int, stop: int, others: list[str]
) -> Iterator[tuple[str, Nights]]:
    homes, edges = np.unique(spans.home, return_index=True)
    ends = spans.lists_free_nights
    for code, low, high in zip(homes.tolist(), edges, [*edges[1:], len(spans.home)], strict=True):
        home_id = spans.home_ids[code]
        starts, stops, blocks = (
            spans.start[low:high],
            spans.stop[low:high],
            spans.status[low:high] == Status.HELD,
        )
        begin, end = (int(starts.min()), int(stops.max())) if ends else (first, stop)
        starts, stops = starts - begin, stops - begin
        minimums = None
        if spans.minimum is not None:
            minimums = np.zeros(end - begin, np.int64)
            minimums[starts] = spans.minimum[low:high]
        blocked = _covered(starts[blocks], stops[blocks], end - begin)
        unknown = ~_covered(starts, stops, end - begin) if home_id in spans.doubted else None
        yield home_id, Nights(begin, blocked, minimums, ends, unknown)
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
