"""What a calendar file's rows make of each home's stored nights and reservations."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import HomeRow, ReservationRow
from rankdesk.core.database.bulk import is_among
from rankdesk.ingest.kinds.calendar.rows import Spans, Status
from rankdesk.inventory.reservations import (
    Availability,
    Listed,
    Reservation,
    after_list,
    held_nights,
    without_nights,
)
from rankdesk.store.packed_calendars import Nights, blocked_in, merge, night_set, with_blocked
from strategies.index.calendar import PackedCalendar

Wanted = Callable[[str, Availability], Availability]
# As plain numbers, which NumPy and a loop over rows compare several times faster.
HELD, FREE, CANCELLED = int(Status.HELD), int(Status.FREE), int(Status.CANCELLED)


def from_nights(spans: Spans, rows: dict[str, slice], complete: set[str], first: int, stop: int) -> Wanted:
    """What one row a night makes of each home. A cancelled night is freed unless a reservation holds it."""
    ends = spans.lists_free_nights
    # Most calendars give each home one run of nights in order, free or blocked, which needs no laying out.
    is_plain, breaks = ends and spans.status.max() <= FREE, np.diff(spans.start) != 1

    def wanted(home_id: str, stored: Availability) -> Availability:
        own = rows.get(home_id, slice(0))
        nights, status = spans.start[own], spans.status[own]
        minimums = None if spans.minimum is None else spans.minimum[own]
        if is_plain and own.stop and not np.count_nonzero(breaks[own.start : own.stop - 1]):
            news = Nights(int(nights[0]), status == HELD, minimums, ends)
            return Availability(merge(stored.calendar, news), stored.reservations)
        edges = [int(nights.min()), int(nights.max()) + 1] if len(nights) else []
        edges += [first, stop] if home_id in complete or not edges else []
        begin, length = min(edges), max(edges) - min(edges)
        blocked, unknown, places = np.zeros(length, bool), np.ones(length, bool), nights - begin
        if home_id in complete:
            unknown[first - begin : stop - begin] = False
        unknown[places[(status == HELD) | (status == FREE)]] = False
        blocked[places[status == HELD]] = True
        if (status == CANCELLED).any():
            held = held_nights(stored.reservations)
            cancelled = nights[status == CANCELLED].tolist()
            unknown[[night - begin for night in cancelled if not held & night_set(night, night + 1)]] = False
        if minimums is not None:
            listed, minimums = minimums, np.zeros(length, np.int64)
            minimums[places] = listed
        if not (stored.calendar or ends or blocked.any() or home_id in complete):
            return stored
        return stored._replace(
            calendar=merge(stored.calendar, Nights(begin, blocked, minimums, ends, unknown))
        )

    return wanted


def from_reservations(
    spans: Spans, rows: dict[str, slice], complete: set[str], first: int, stop: int, moved: set[str]
) -> Wanted:
    """What a list of reservations makes of each home. Rows that hold nothing give a home no calendar."""
    keys = spans.keys or [None] * len(spans.home)
    every_row = list(zip(keys, spans.start.tolist(), spans.stop.tolist(), spans.status.tolist(), strict=True))
    window, empty = night_set(first, stop), PackedCalendar(first, None, b"", b"")

    def wanted(home_id: str, stored: Availability) -> Availability:
        listed, freed = Listed(), window if home_id in complete else 0
        for key, start, end, status in every_row[rows.get(home_id, slice(0))]:
            if status in (HELD, CANCELLED):
                listed.add(Reservation(key, start, end, status == HELD))
            elif status == FREE:
                freed |= night_set(start, end)
            elif key:
                listed.unconfirmed.add(Reservation(key, start, end, is_held=False))
        reservations, released = after_list(
            stored.reservations, listed, () if home_id in spans.doubted else moved
        )
        if freed:
            reservations = without_nights(reservations - listed.rows, freed) | listed.rows
        blocked = blocked_in(stored.calendar) & ~(freed | released) | held_nights(listed.rows)
        has_calendar = stored.calendar or blocked or freed
        return Availability(
            with_blocked(stored.calendar or empty, blocked) if has_calendar else None, reservations
        )

    return wanted


def moves_of(session: Session, spans: Spans) -> tuple[set[str], set[str]]:
    """The ids that a list gives to a home that did not have them, and the homes that had those.

    A row about one unit of a booking for several is no move, and leaves the other units alone.
    """
    if not spans.keys:
        return set(), set()
    listed = {
        (key, spans.home_ids[home]) for key, home in zip(spans.keys, spans.home.tolist(), strict=True) if key
    }
    query = (
        select(ReservationRow.external_id, HomeRow.id)
        .join(HomeRow)
        .where(
            is_among(ReservationRow.external_id, {key for key, _ in listed}),
            HomeRow.market_id.in_([market.id for market in spans.markets]),
        )
    )
    stored = {(key, home_id) for key, home_id in session.execute(query)}
    moved = {key for key, _ in listed - stored}
    return moved, {home_id for key, home_id in stored if key in moved}
