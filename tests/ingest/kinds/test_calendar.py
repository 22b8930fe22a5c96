from datetime import date

import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.options import Options
from tests.ingest.files import SAMPLES, blocked_nights, everything
from tests.support.stock import order_of

STAYS = "Unit ID,Arrival,Departure,Status"


def is_found(desk, home_id, check_in, check_out):
    stay = {"check_in": f"2026-{check_in}", "check_out": f"2026-{check_out}", "as_of": "2026-01-01"}
    return home_id in order_of(desk, market="Asheville", **stay)


def test_nights_decide_what_a_search_finds(stocked, actor):
    import_calendar(stocked, actor, SAMPLES / "nights.csv")
    assert blocked_nights(stocked, "007") == ["03-12", "03-13"]
    assert is_found(stocked, "31", "03-12", "03-14")
    assert is_found(stocked, "31", "03-12", "03-13"), "the night's own minimum stay applies"
    assert not is_found(stocked, "31", "03-12", "03-15")
    assert not is_found(stocked, "31", "03-20", "03-23"), "the calendar has ended"


def test_a_file_replaces_only_its_homes_nights_within_its_dates(stocked, actor, file):
    import_calendar(stocked, actor, SAMPLES / "nights.csv")
    path = file("id,date,available", "007,2026-03-13,t", "007,2026-03-14,f")
    counts = import_calendar(stocked, actor, path).counts
    assert (counts["nights_blocked"], counts["nights_freed"]) == (1, 1)
    assert blocked_nights(stocked, "007") == ["03-12", "03-14"]
    assert blocked_nights(stocked, "31") == ["03-11", "03-14"]
    assert import_calendar(stocked, actor, path).counts["unchanged"] == 1


def test_a_reservation_leaves_its_check_out_night_free(stocked, actor):
    import_calendar(stocked, actor, SAMPLES / "reservations.csv")
    assert blocked_nights(stocked, "007") == ["03-11", "03-12", "03-13"]
    assert is_found(stocked, "007", "03-14", "03-16") and is_found(stocked, "007", "09-01", "09-05")
    assert is_found(stocked, "31", "03-02", "03-05"), "that reservation is cancelled"


def test_cancelled_reservations_free_their_nights_and_unlisted_ones_stay(stocked, actor, file):
    first, last = "31,2026-03-01,2026-03-02", "31,2026-03-20,2026-03-21"
    import_calendar(
        stocked, actor, file(STAYS, f"{first},Paid", "31,2026-03-10,2026-03-11,Paid", f"{last},Paid")
    )
    assert blocked_nights(stocked, "31") == ["03-01", "03-10", "03-20"]
    import_calendar(
        stocked, actor, file(STAYS, f"{first},Cancelled", f"{last},Owner stay", f"{last},Canceled")
    )
    assert blocked_nights(stocked, "31") == ["03-10", "03-20"]


@pytest.mark.parametrize(
    ("header", "gone"), [("Cancellation date", "2026-02-20"), ("State", "Canceled by you")]
)
def test_other_ways_to_say_cancelled(stocked, actor, file, header, gone):
    rows = f"31,2026-03-01,2026-03-02,{gone}", "31,2026-03-05,2026-03-06,"
    import_calendar(stocked, actor, file(f"Unit ID,Arrival,Departure,{header}", *rows))
    assert blocked_nights(stocked, "31") == ["03-05"]


def test_an_export_can_cover_dates_and_homes_without_reservations(stocked, actor, command, file):
    import_calendar(stocked, actor, SAMPLES / "reservations.csv")
    arguments = ("import", "calendar", file(STAYS, "31,2026-03-05,2026-03-06,Paid"), "--market", "Asheville")
    command(*arguments)
    assert (len(blocked_nights(stocked, "31")), len(blocked_nights(stocked, "007"))) == (14, 3)
    command(*arguments, "--whole-market", "--first-night", "2026-03-01", "--last-night", "2026-03-31")
    assert (blocked_nights(stocked, "31"), blocked_nights(stocked, "007")) == (["03-05", "04-01"], [])


def test_a_skipped_reservation_frees_nothing(stocked, actor, file):
    import_calendar(stocked, actor, file(STAYS, "31,2026-03-10,2026-03-11,Paid"))
    path = file(STAYS, "31,2026-03-01,2026-03-02,Paid", "31,2026-03-10,soon,Paid")
    march = {"first_night": date(2026, 3, 1), "last_night": date(2026, 3, 31)}
    import_calendar(stocked, actor, path, options=Options(skip_bad_rows=True), **march)
    assert blocked_nights(stocked, "31") == ["03-01", "03-10"]


def test_a_doubtful_calendar_changes_nothing(stocked, actor, file, subtests):
    before = everything(stocked)
    for cause, lines in {
        "Row 3.*“7” is not the id of a stored home": ["id,date", "31,2026-03-01", "7,2026-03-01"],
        "Row 2.*--date-order": [STAYS, "31,03/04/2026,05/04/2026,Paid"],
        "Row 2.*without a night": [STAYS, "31,2026-03-04,2026-03-04,Paid"],
        "Row 2.*“Maybe” does not say": [STAYS, "31,2026-03-04,2026-03-06,Maybe"],
        "Row 2.*more than once": ["id,date,available", "31,2026-03-01,t", "31,2026-03-01,f"],
        "whether a night is free.*“Cost”": ["id,date,Cost", "31,2026-03-01,120"],
        "Row 3.*“status”.*missing": ["id,date,status", "31,2026-03-01,booked", "31,2026-03-02,"],
        "“ID” and “Property” could each": ["ID,Property,date", "31,007,2026-03-01"],
        "whether a night is free.*“Open”": ["id,date,Open", "31,2026-03-01,t"],
    }.items():
        with subtests.test(cause), pytest.raises(RankdeskError, match=f"(?s){cause}"):
            import_calendar(stocked, actor, file(*lines))
    assert everything(stocked) == before
