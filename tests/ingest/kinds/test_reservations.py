"""Lists of reservations add, move and cancel just their own, beside nightly calendars and the API."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rankdesk.core.actors import SYSTEM
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.inventory.reservations import ImportedReservations, Reservation, held_nights, merge_reservations
from rankdesk.merchandising.history import undo
from rankdesk.store.packed_calendars import (
    CalendarPatch,
    blocked_night_set,
    merge_calendar,
    night_set,
    pack_calendar,
    runs_of,
    with_blocked,
)
from tests.ingest.files import blocked_nights, everything
from tests.support.stock import order_of

MARCH = {"first_night": date(2026, 3, 1), "last_night": date(2026, 3, 31)}


@pytest.fixture
def load(stocked, actor, file):
    """A function that imports rows such as "A 31 1-4 cancelled": an id or -, a home, March days, a status."""

    def run(*rows, market=None, **declared):
        lines = ["Reservation ID,Unit ID,Arrival,Departure,Status"]
        for key, home_id, days, *status in map(str.split, rows):
            dates = [f"2026-03-{int(day):02}" for day in days.split("-")]
            lines.append(",".join([key.strip("-"), home_id, *dates, *(status or ["confirmed"])]))
        return import_calendar(stocked, actor, file(*lines), market, **declared)

    return run


@pytest.fixture
def blocked(stocked):
    return lambda home_id="31": [int(night[3:]) for night in blocked_nights(stocked, home_id)]


@pytest.fixture
def send(stocked):
    def run(first, after, *, available=False):
        nights = {"check_in": date(2026, 3, first), "check_out": date(2026, 3, after)}
        return update_availability(
            stocked, SYSTEM, [NightsUpdate(home_id="31", available=available, **nights)]
        )

    return run


def test_a_list_of_new_arrivals_frees_nothing(load, blocked):
    load("- 31 1-10")
    report = load("- 31 20-22", "- 007 5-8")
    assert (blocked(), report.counts["nights_freed"]) == ([*range(1, 10), 20, 21], 0)


def test_a_reservation_moves_to_other_dates_and_to_another_home_by_its_id(load, blocked):
    load("HMA 31 1-3", "HMB 31 5-7")
    load("HMA 31 10-12")
    assert blocked() == [5, 6, 10, 11]
    load("HMA 007 14-15")
    assert (blocked(), blocked("007")) == ([5, 6], [14])


def test_a_night_is_free_once_nothing_holds_it(load, blocked, send):
    load("HMA 31 1-5", "HMB 31 4-7")
    send(2, 3)
    load("HMA 31 1-5 cancelled")
    assert blocked() == [2, 4, 5, 6]
    load("- 31 4-7 cancelled", "- 31 2-3 cancelled")  # known by home and dates
    assert blocked() == []


def test_files_and_the_api_are_one_source(load, blocked, send):
    send(1, 3)
    load("HMA 31 1-3", "HMB 31 5-9")
    load("HMA 31 1-3 cancelled")
    send(6, 7, available=True)
    assert blocked() == [5, 7, 8]
    load("HMC 31 6-7")
    load("HMC 31 6-7 cancelled")
    assert blocked() == [5, 7, 8]
    load("HMB 31 5-9 cancelled")
    assert blocked() == []


@pytest.mark.parametrize("key", ["HMA", "-"])
def test_a_cancellation_frees_nights_of_unknown_origin_but_only_once(
    key, stocked, actor, file, load, blocked
):
    nights = file("id,date", "31,2026-03-01", "31,2026-03-02", "31,2026-03-09")
    import_calendar(stocked, actor, nights)
    load(f"{key} 31 1-3 cancelled")
    assert blocked() == [9]
    import_calendar(stocked, actor, nights)  # another guest
    load(f"{key} 31 1-3 cancelled")
    assert blocked() == [1, 2, 9]


def test_an_old_cancellation_does_not_free_the_next_guests_nights(load, blocked, send):
    load("HMA 31 1-3")
    send(1, 3, available=True)
    send(1, 3)
    load("HMA 31 1-3 cancelled")
    assert blocked() == [1, 2]


def test_a_declined_request_frees_only_what_it_held(stocked, actor, file, load, blocked):
    import_calendar(stocked, actor, file("id,date", "31,2026-03-01"))
    load("HMA 31 5-6 pending")
    load("HMA 31 5-6 declined", "HMB 31 1-2 declined", "- 31 1-2 inquiry")
    assert blocked() == [1]


@pytest.mark.parametrize(
    ("lists", "left"),
    [
        (["- 31 1-3", "- 31 1-3 cancelled", "HMA 31 1-3", "- 31 1-3 cancelled"], [1, 2]),
        (["- 31 1-3 cancelled; - 31 1-3", "- 31 1-3 cancelled"], [1, 2]),
        (["- 31 1-3 cancelled; - 31 1-3", "- 31 1-3 cancelled; - 31 1-3 cancelled"], []),
        (["- 31 1-3", "- 31 1-3 cancelled", "- 31 1-3", "- 31 1-3 cancelled"], []),
        (["HMA 31 1-3; HMA 007 1-3", "HMA 007 1-3 cancelled"], [1, 2]),
        (["HMA 31 1-3; HMA 007 1-3", "HMA 007 1-3; HMA 33 1-3"], []),
        (["HMA 31 1-3 inquiry", "- 31 1-3", "HMA 31 1-3 cancelled"], [1, 2]),
    ],
)
def test_overlapping_lists_of_rebookings_groups_and_inquiries(lists, left, load, blocked):
    for rows in lists:
        load(*rows.split("; "))
    assert blocked() == left


def test_a_complete_list_ends_the_reservations_that_it_lacks(load, blocked):
    load("HMA 31 1-5")
    load("HMB 31 1-5", **MARCH)
    load("HMB 31 1-5 cancelled")
    assert blocked() == []


def test_a_row_that_holds_nothing_makes_no_calendar(stocked, load):
    assert load("HMA 31 1-5 inquiry", "HMB 007 1-5 cancelled").counts["unchanged"] == 2
    assert everything(stocked)["calendars"] == []


def test_a_cancellation_date_yet_to_come_is_a_deadline(stocked, actor, file, blocked):
    import_calendar(
        stocked, actor, file("id,check_in,check_out,Cancellation date", "31,2026-03-01,2026-03-02,2099-01-01")
    )
    assert blocked() == [1]


def test_a_first_nightly_calendar_covers_no_earlier_night_and_frees_none(stocked, actor, file, load):
    load("HMA 31 1-5")
    assert (
        import_calendar(stocked, actor, file("id,date,available", "31,2026-03-20,t")).counts["nights_freed"]
        == 0
    )
    assert "31" not in order_of(
        stocked, market="Asheville", check_in="2026-03-10", check_out="2026-03-13", as_of="2026-01-01"
    )


def test_a_file_imported_twice_is_undone_twice(stocked, actor, load):
    first, second = load("HMA 31 1-5"), load("HMA 31 1-5")
    assert undo(stocked, actor, second.change).endswith("it had changed nothing.")
    undo(stocked, actor, first.change)
    assert everything(stocked)["calendars"] == []


def test_a_complete_list_frees_what_it_lacks_within_its_dates_and_homes(load, blocked):
    load("HMA 31 1-4", "HMB 31 10-12", "HMC 007 10-11")
    load("HMD 31 2-3", "HME 31 20-21", first_night=date(2026, 3, 3), last_night=date(2026, 3, 10))
    assert (blocked(), blocked("007")) == ([1, 2, 11, 20], [10])
    load("HMD 31 2-3", market="Asheville", whole_market=True, **MARCH)
    assert (blocked(), blocked("007")) == ([2], [])
    with pytest.raises(RankdeskError, match="both its first night and its last"):
        load("HMD 31 2-3", first_night=date(2026, 3, 1))


def test_nightly_rows_leave_unlisted_nights_alone_unless_declared_complete(
    stocked, actor, file, load, blocked
):
    load("HMA 31 5-6")
    import_calendar(stocked, actor, file("id,date", "31,2026-03-01", "31,2026-03-09"))
    import_calendar(stocked, actor, file("id,date,available", "31,2026-03-01,t", "31,2026-03-20,f"))
    assert blocked() == [5, 9, 20]
    import_calendar(stocked, actor, file("id,date", "31,2026-03-09"), **MARCH)
    assert blocked() == [9]


def test_undo_puts_back_nights_and_reservations_and_keeps_later_bookings(stocked, actor, load, blocked, send):
    load("HMA 31 1-3")
    wrong = load("HMA 31 5-7", "HMB 31 10-12", "HMC 007 1-2")
    send(10, 11)
    send(20, 21)
    assert undo(stocked, actor, wrong.change).endswith("2 calendars put back.")
    assert blocked() == [1, 2, 10, 20]
    assert (
        stocked.snapshot().catalog.calendar.blocked_nights(
            stocked.snapshot().catalog.homes["slot"][stocked.snapshot().row_of("007")], 20_000, 21_000
        )
        == []
    )
    with pytest.raises(ConflictError, match="undone already"):
        undo(stocked, actor, wrong.change)
    load("HMA 31 25-26")
    assert blocked() == [10, 20, 25]


def test_undo_leaves_a_home_that_a_later_file_lists_until_that_is_undone(stocked, actor, load, blocked):
    before = everything(stocked)
    first, second = load("HMA 31 1-3", "HMB 007 1-2"), load("HMA 31 1-3", "HMC 31 5-6")
    assert undo(stocked, actor, first.change).endswith("1 calendar put back; later changes to 1 home stayed.")
    assert blocked() == [1, 2, 5]
    undo(stocked, actor, second.change)
    undo(stocked, actor, first.change)
    assert everything(stocked) | {"changes": []} == before | {"changes": []}


DAY = 20_500
RESERVATIONS = st.frozensets(
    st.builds(
        lambda key, start, nights, is_held: Reservation(key, DAY + start, DAY + start + nights, is_held),
        st.sampled_from([None, "A", "B", "C"]),
        st.integers(0, 4),
        st.integers(1, 3),
        st.booleans(),
    ),
    max_size=4,
)


@given(RESERVATIONS, RESERVATIONS)
def test_a_list_holds_its_nights_frees_none_that_is_held_and_changes_nothing_the_second_time(stored, listed):
    after, freed = merge_reservations(stored, ImportedReservations(set(listed)))
    assert held_nights(listed) & ~held_nights(after) == 0 == freed & held_nights(after)
    assert held_nights(stored) & ~held_nights(after) & ~freed == 0
    assert merge_reservations(after, ImportedReservations(set(listed))) == (after, 0)


@given(st.integers(DAY, DAY + 70), st.lists(st.booleans(), min_size=1, max_size=150))
def test_sets_of_nights_agree_with_packed_calendars(first, flags):
    calendar = pack_calendar(first, np.array(flags), first + len(flags))
    nights = blocked_night_set(calendar)
    assert [night - first for run in runs_of(nights) for night in range(*run)] == np.flatnonzero(
        flags
    ).tolist()
    assert with_blocked(calendar._replace(blocked=b""), nights | night_set(DAY - 5, DAY)) == calendar


def test_only_a_calendar_of_free_nights_makes_earlier_nights_bookable():
    stored = pack_calendar(DAY, np.zeros(5, bool), DAY + 4)
    assert merge_calendar(stored, CalendarPatch(DAY - 9, np.ones(2, bool))) == stored
    earlier = merge_calendar(stored, CalendarPatch(DAY - 9, np.zeros(2, bool), ends=True))
    assert (earlier.first_night, runs_of(blocked_night_set(earlier))) == (DAY - 9, [(DAY - 7, DAY)])
