"""Merging a calendar file's rows into each home's stored nights and reservations."""

from collections.abc import Callable

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from models import HomeRow, ReservationRow
from rankdesk.core.database.bulk import is_among
from rankdesk.ingest.kinds.calendar.rows import Spans, Status
from rankdesk.inventory.reservations import (
    Availability,
    ImportedReservations,
    Reservation,
    held_nights,
    merge_reservations,
    without_nights,
)
from rankdesk.store.packed_calendars import (
    CalendarPatch,
    blocked_night_set,
    merge_calendar,
    night_set,
    nights_of,
    with_blocked,
)

MergeHome = Callable[[str, Availability], Availability]
# As plain numbers, which NumPy and a loop over rows compare several times faster.
HELD, FREE, CANCELLED = int(Status.HELD), int(Status.FREE), int(Status.CANCELLED)


def terms_merger(spans: Spans, rows: dict[str, slice], merge_nights: MergeHome | None = None) -> MergeHome:
    """Return a function that sets one home's prices and stay rules, after `merge_nights` if there is one."""

    def merge_home(home_id: str, stored: Availability) -> Availability:
        calendar, reservations = merge_nights(home_id, stored) if merge_nights else stored
        return Availability(spans.terms.apply(calendar, rows.get(home_id, slice(0))), reservations)

    return merge_home


def nightly_merger(
    spans: Spans, rows: dict[str, slice], complete: set[str], first: int, stop: int
) -> MergeHome:
    """Return a function that merges a file of one row a night into one home's stored availability.

    `rows` has each home's slice of `spans`. For the homes in `complete`, unlisted nights from `first` up to
    `stop` are freed. A cancelled night is freed unless a reservation holds it.
    """
    is_bounded = spans.lists_free_nights
    # Fast path: most calendars give each home consecutive nights in order, each either free or blocked.
    is_plain, breaks = is_bounded and spans.status.max() <= FREE, np.diff(spans.start) != 1

    def merge_home(home_id: str, stored: Availability) -> Availability:
        home_rows = rows.get(home_id, slice(0))
        nights, status = spans.start[home_rows], spans.status[home_rows]
        if is_plain and home_rows.stop and not np.count_nonzero(breaks[home_rows.start : home_rows.stop - 1]):
            patch = CalendarPatch(int(nights[0]), status == HELD, is_bounded)
            return Availability(merge_calendar(stored.calendar, patch), stored.reservations)
        bounds = [int(nights.min()), int(nights.max()) + 1] if len(nights) else []
        bounds += [first, stop] if home_id in complete or not bounds else []
        begin, length = min(bounds), max(bounds) - min(bounds)
        blocked, unknown, offsets = np.zeros(length, bool), np.ones(length, bool), nights - begin
        if home_id in complete:
            unknown[first - begin : stop - begin] = False
        unknown[offsets[(status == HELD) | (status == FREE)]] = False
        blocked[offsets[status == HELD]] = True
        if (status == CANCELLED).any():
            held = held_nights(stored.reservations)
            cancelled = nights[status == CANCELLED].tolist()
            unknown[[night - begin for night in cancelled if not held & night_set(night, night + 1)]] = False
        if not (nights_of(stored.calendar) or is_bounded or blocked.any() or home_id in complete):
            return stored
        patch = CalendarPatch(begin, blocked, is_bounded, unknown)
        return stored._replace(calendar=merge_calendar(stored.calendar, patch))

    return merge_home


def reservation_merger(
    spans: Spans, rows: dict[str, slice], complete: set[str], first: int, stop: int, moved: set[str]
) -> MergeHome:
    """Return a function that merges a list of reservations into one home's stored availability.

    The arguments are those of `nightly_merger`, and `moved`, the ids of reservations that changed home. Rows
    that hold no nights do not give a home its first calendar.
    """
    keys = spans.keys or [None] * len(spans.home)
    every_row = list(zip(keys, spans.start.tolist(), spans.stop.tolist(), spans.status.tolist(), strict=True))
    window = night_set(first, stop)

    def merge_home(home_id: str, stored: Availability) -> Availability:
        listed, freed = ImportedReservations(), window if home_id in complete else 0
        for key, start, end, status in every_row[rows.get(home_id, slice(0))]:
            if status in (HELD, CANCELLED):
                listed.add(Reservation(key, start, end, status == HELD))
            elif status == FREE:
                freed |= night_set(start, end)
            elif key:
                listed.unconfirmed.add(Reservation(key, start, end, is_held=False))
        reservations, released = merge_reservations(
            stored.reservations, listed, () if home_id in spans.homes_with_bad_rows else moved
        )
        if freed:
            reservations = without_nights(reservations - listed.rows, freed) | listed.rows
        blocked = blocked_night_set(stored.calendar) & ~(freed | released) | held_nights(listed.rows)
        has_calendar = nights_of(stored.calendar) or blocked or freed
        return Availability(
            with_blocked(stored.calendar, blocked, first) if has_calendar else stored.calendar, reservations
        )

    return merge_home


def find_moved_reservations(session: Session, spans: Spans) -> tuple[set[str], set[str]]:
    """Return the reservation ids that the list gives to a new home, and the homes that held them before.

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
