"""Reservations as booking systems export them: whose they are, what they are called, and which nights."""

from datetime import UTC, datetime, timedelta

import pytest

from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.calendar.columns import CALENDAR
from rankdesk.ingest.kinds.calendar.home_matching import WhichHomeError
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.calendar.rows import Status, read_spans
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.ingest.parsing.reader import read_table
from rankdesk.inventory.markets import existing_market
from strategies.base.arrays import day_of
from tests.ingest.files import blocked_nights, everything

STAY = "2026-03-14,2026-03-17"
NIGHTS = ["03-14", "03-15", "03-16"]
HELD, CANCELLED, UNCONFIRMED = Status.HELD, Status.CANCELLED, Status.UNCONFIRMED


@pytest.fixture
def cabins(desk, actor, file):
    names = ["Fir Cabin", "Oak Cabin", "Elm Cabin", '"Loft, by the lake"', "Twin", "Twin", "Shared name"]
    homes = [f"{201 + place},Woods,{name},35.6,-82.55" for place, name in enumerate(names)]
    import_homes(desk, actor, file("id,market,name,lat,lon", *homes, "B1,Berlin,Shared name,52.52,13.4"))
    return desk


@pytest.fixture
def read(cabins, file):
    """A function from a file's lines to its spans."""

    def spans(*lines, market=None, home=None, **options):
        table = read_table(file(*lines), CALENDAR, Options(**options))
        with cabins.read() as session:
            return read_spans(session, table, market and existing_market(session, market), home)

    return spans


def stays(spans):
    """Each span's home, key and status."""
    keys = spans.keys or [None] * len(spans.home)
    homes = [spans.home_ids[home] for home in spans.home]
    return sorted(zip(homes, keys, spans.status.tolist(), strict=True), key=repr)


def dates(spans):
    return sorted(
        f"{day_of(one)} {day_of(other)}" for one, other in zip(spans.start, spans.stop, strict=True)
    )


def icalendar(*events):
    lines = [line for event in events for line in ("BEGIN:VEVENT", *event.split(" "), "END:VEVENT")]
    return ["BEGIN:VCALENDAR", "VERSION:2.0", *lines, "END:VCALENDAR"]


EXPORTS = {
    "Airbnb": (
        [
            "Confirmation code,Status,Guest name,Start date,End date,# of nights,Booked,Listing,Earnings",
            "HM1,Confirmed,Ann,3/14/2026,3/17/2026,3,2026-01-01,fir  cabin,$300.00",
            "HM2,Canceled by guest,Bo,3/14/2026,3/17/2026,3,2026-01-02,Oak Cabin,$0.00",
        ],
        [("201", "HM1", HELD), ("202", "HM2", CANCELLED)],
    ),
    "Airbnb's transactions": (
        [
            "Date,Type,Confirmation code,Start date,Nights,Guest,Listing,Amount",
            "03/15/2026,Payout,,,,,,300",
            "03/15/2026,Reservation,HM1,03/14/2026,3,Ann,Fir Cabin,300",
        ],
        [("201", "HM1", HELD)],
    ),
    "Vrbo": (
        [
            "Reservation ID,Listing Number,Property Name,Check-in,Check-out,Nights Stay,Status",
            f"HA-1,4455667,Fir Cabin,{STAY},3,Booked",
            f",4455668,Oak Cabin,{STAY},3,Inquiry",
        ],
        [("201", "HA-1", HELD), ("202", None, UNCONFIRMED)],
    ),
    "Booking.com": (
        [
            "Book number,Guest name(s),Check-in,Check-out,Status,Rooms,Unit type,Duration (nights)",
            f'401,Ann,{STAY},ok,2,"Fir Cabin, Loft, by the lake",3',
            f"402,Bo,{STAY},cancelled_by_hotel,1,Oak Cabin,3",
        ],
        [("201", "401", HELD), ("202", "402", CANCELLED), ("204", "401", HELD)],
    ),
    "Hostaway": (
        [
            "id,listingMapId,guestName,arrivalDate,departureDate,status,cancellationDate",
            f"202,201,Ann,{STAY},awaitingPayment,",
            f"204,203,Bo,{STAY},ownerStay,",
            f"205,203,Cy,{STAY},inquiryTimedout,",
            f"206,203,Di,{STAY},declined,2026-01-05",
            "207,203,Ed,,,inquiry,",
        ],
        [
            ("201", "202", HELD),
            ("203", "204", HELD),
            ("203", "205", UNCONFIRMED),
            ("203", "206", UNCONFIRMED),
        ],
    ),
    "a WordPress plugin": (
        [
            "ID,Status,Check-in,Check-out,Accommodation Type,Accommodation,First Name",
            "203,Pending Admin,14/03/2026,17/03/2026,Cabin,Fir Cabin,Ann",
            "207,Abandoned,14/03/2026,17/03/2026,Cabin,Oak Cabin,Bo",
        ],
        [("201", "203", HELD), ("202", "207", UNCONFIRMED)],
    ),
    "plain ids": (["id,check_in,check_out", f"201,{STAY}"], [("201", None, HELD)]),
    "plain names": (["name,check_in,check_out", f"Fir Cabin,{STAY}"], [("201", None, HELD)]),
    "several ids": (
        ["Unit ID,check_in,check_out", f'"201,202",{STAY}'],
        [("201", None, HELD), ("202", None, HELD)],
    ),
    "ids beside their names": (
        ["id,Listing,check_in,check_out", f"201,Fir Cabin,{STAY}", f"206,Twin,{STAY}"],
        [("201", None, HELD), ("206", None, HELD)],
    ),
    "numbered rows": (
        ["ID,Property,check_in,check_out", f"3,201,{STAY}", f"1,Oak Cabin,{STAY}"],
        [("201", None, HELD), ("202", None, HELD)],
    ),
    "ids that others could share": (
        ["Booking ID,Unit ID,check_in,check_out", f"N/A,201,{STAY}", f"4.1E+15,202,{STAY}"],
        [("201", None, HELD), ("202", None, HELD)],
    ),
}


def test_each_export_gives_its_homes_keys_and_statuses(read, subtests):
    for system, (lines, expected) in EXPORTS.items():
        with subtests.test(system):
            spans = read(*lines)
            assert stays(spans) == expected
            assert set(dates(spans)) == {"2026-03-14 2026-03-17"}


def test_a_name_must_fit_exactly_one_home_of_the_market(read):
    header = "Listing,check_in,check_out"
    with pytest.raises(RankdeskError, match=r"“Twin” is the name of several homes.*205 and 206"):
        read(header, f"Twin,{STAY}", market="Woods")
    with pytest.raises(RankdeskError, match="“Ash Cabin” is neither the name nor the id of a home of Woods"):
        read(header, f"Ash Cabin,{STAY}", market="Woods")
    with pytest.raises(RankdeskError, match="name the market"):
        read(header, f"Shared name,{STAY}")
    assert stays(read(header, f"Shared name,{STAY}", market="Berlin")) == [("B1", None, HELD)]
    spans = read(header, f"Twin,{STAY}", f"Fir Cabin,{STAY}", skip_bad_rows=True)
    assert (spans.homes_with_bad_rows, spans.has_unidentified_rows) == ({"205", "206"}, True)


def test_a_skipped_room_of_a_reservation_keeps_its_nights(cabins, actor, file):
    lines = ("Booking ID,Room,check_in,check_out", f"9,Fir Cabin,{STAY}")
    import_calendar(cabins, actor, file(*lines, f"9,Oak Cabin,{STAY}"))
    import_calendar(cabins, actor, file(*lines, f"9,Renamed,{STAY}"), options=Options(skip_bad_rows=True))
    assert blocked_nights(cabins, "202") == NIGHTS


def test_an_id_that_may_be_the_reservation_s_is_asked_about(read, subtests):
    for lines in (
        ["ID,Obiekt,check_in,check_out", f"203,Fir Cabin,{STAY}"],
        ["ID,Obiekt,check_in,check_out", f"203,201,{STAY}"],
        ["ID,Room,check_in,check_out", f"203,Double,{STAY}"],
        ["ID,Guest,check_in,check_out", f"207,Ann,{STAY}", f"208,Bo,{STAY}"],
    ):
        with subtests.test(lines[1]), pytest.raises(WhichHomeError, match="may number the reservations"):
            read(*lines, skip_bad_rows=True)
    assert stays(read(*lines, home="202")) == [("202", "207", HELD), ("202", "208", HELD)]
    assert stays(read("id,name,check_in,check_out", f"201,Fir Cabin,{STAY}")) == [("201", None, HELD)]


def test_a_file_about_one_home_may_not_name_others(read):
    lines = ("Listing,check_in,check_out", f"Fir Cabin,{STAY}")
    with pytest.raises(RankdeskError, match="“Fir Cabin” is not home 202"):
        read(*lines, home="202")
    with pytest.raises(RankdeskError, match="“201” is not home 202"):
        read("id,check_in,check_out,note", f"201,{STAY},a", f"202,{STAY},b", home="202")
    with pytest.raises(RankdeskError, match="another market than Berlin"):
        read(*lines, home="201", market="Berlin")


def test_unknown_statuses_are_asked_for_once(cabins, file, command):
    header = ";ID;Przyjazd;Wyjazd;Miejsca;Status"
    rows = (
        "203;14.03.2026 15:00;17.03.2026 10:00;Fir Cabin;Przyjęta",
        "204;14.03.2026;17.03.2026;Oak Cabin;-1",
    )
    job = ("import", "calendar", file(header, f"1;{rows[0]}", f"2;{rows[1]}"))
    columns = ("--column", "check_in=Przyjazd", "--column", "check_out=Wyjazd")
    before = everything(cabins)
    assert "“ID” and “Miejsca” could each be" in " ".join(command(*job, *columns).err.split())
    job += (*columns, "--column", "id=Miejsca")
    refusal = " ".join(command(*job).err.split())
    assert all(part in refusal for part in ("“Przyjęta” does not say", "“-1” does not say", "--status"))
    assert "but not “yes”" in " ".join(command(*job, "--status", "Przyjęta=yes").err.split())
    assert everything(cabins) == before

    command(*job, "--status", "przyjeta=booked", "--status", "-1=cancelled")
    assert (blocked_nights(cabins, "201"), blocked_nights(cabins, "202")) == (NIGHTS, [])
    command("import", "calendar", file(header, "1;310;14.03.2026;17.03.2026;Elm Cabin;Przyjęta"))
    assert blocked_nights(cabins, "203") == NIGHTS


@pytest.mark.parametrize("status", ["unknown", "n/a", "Cancellation requested"])
def test_a_status_is_never_guessed(read, status):
    with pytest.raises(RankdeskError, match="does not say booked"):
        read("Unit ID,check_in,check_out,status", f"201,{STAY},{status}")


def test_times_with_an_offset_go_on_each_market_s_clock(read):
    spans = read(
        "Listing ID,start,end",
        "B1,2026-03-13T23:00:00.000Z,2026-07-16T22:00:00Z",
        "201,2026-04-14T02:00:00+01:00,2026-04-17 23:30",
        "202,2026-05-14,1779026400",
    )
    assert dates(spans) == ["2026-03-14 2026-07-17", "2026-04-13 2026-04-17", "2026-05-14 2026-05-17"]
    assert dates(read("id,date", "B1,2026-03-13T23:00:00Z")) == ["2026-03-14 2026-03-15"]


def test_days_written_as_midnight_in_utc_are_pointed_out_where_they_move(cabins, actor, file):
    for home, warnings in (("201", 1), ("B1", 0)):
        path = file("Unit ID,start,end", f"{home},2026-03-14T00:00:00Z,2026-03-17T00:00:00Z")
        assert len(import_calendar(cabins, actor, path).warnings) == warnings


def test_an_icalendar_file_is_imported_for_one_home_without_its_guests(cabins, file, command):
    event = (
        "UID:a@x DTSTART;VALUE=DATE:20260314 DTEND;VALUE=DATE:20260317 SUMMARY:Zebedee DESCRIPTION:555-0199"
    )
    path = file(*icalendar(event))
    assert "--home ID" in " ".join(command("import", "calendar", path).err.split())
    command("import", "calendar", path, "--home", "201")
    assert blocked_nights(cabins, "201") == NIGHTS
    assert not any(detail in repr(everything(cabins)) for detail in ("Zebedee", "555-0199"))
    command("import", "calendar", file(*icalendar("UID:a@x DTSTART:20260401")), "--home", "201")
    assert blocked_nights(cabins, "201") == ["04-01"], "the reservation has moved"
    complete = ("--first-night", "2026-03-01", "--last-night", "2026-05-31")
    command("import", "calendar", file(*icalendar()), "--home", "201", *complete)
    assert blocked_nights(cabins, "201") == []


def test_each_kind_of_event_gives_its_nights(read, subtests):
    for event, (nights, status) in {
        "DTSTART:20260314 DURATION:P3D": ("2026-03-14 2026-03-17", HELD),
        "DTSTART:20260314": ("2026-03-14 2026-03-15", HELD),
        "DTSTART:20260314 DTEND:20260314": ("2026-03-14 2026-03-15", HELD),
        "DTSTART:20260314 DTEND:20260317T100000": ("2026-03-14 2026-03-17", HELD),
        "DTSTART:20260313T230000Z DTEND:20260316T230000Z": ("2026-03-14 2026-03-17", HELD),
        "DTSTART;TZID=America/Denver:20260313T200000 DURATION:P2D": ("2026-03-14 2026-03-16", HELD),
        "DTSTART:20260314 STATUS:TENTATIVE": ("2026-03-14 2026-03-15", HELD),
        "DTSTART:20260314 STATUS:CANCELLED": ("2026-03-14 2026-03-15", CANCELLED),
        "DTSTART:20260314 TRANSP:TRANSPARENT": ("2026-03-14 2026-03-15", UNCONFIRMED),
    }.items():
        with subtests.test(event):
            spans = read(*icalendar(f"UID:7 {event}"), home="B1")
            assert (dates(spans), stays(spans)) == ([nights], [("B1", "7", status)])


def test_an_icalendar_file_may_have_any_line_ends_and_trailing_spaces(read):
    assert stays(read(" \r".join(icalendar("UID:7 DTSTART:20260314")), home="201")) == [("201", "7", HELD)]


def test_an_event_that_repeats_gives_each_time_a_key_that_survives_a_move(read):
    first = datetime.now(UTC).date() + timedelta(10)
    second, third, moved = (first + timedelta(days) for days in (7, 14, 15))
    spans = read(
        *icalendar(
            f"UID:w DTSTART:{first:%Y%m%d} RRULE:FREQ=WEEKLY;COUNT=3 EXDATE;VALUE=DATE:{second:%Y%m%d}",
            f"UID:w RECURRENCE-ID;VALUE=DATE:{third:%Y%m%d} DTSTART:{moved:%Y%m%d}",
        ),
        home="201",
    )
    found = {
        key: (day_of(day), status)
        for key, day, status in zip(spans.keys, spans.start, spans.status, strict=True)
    }
    assert found == {
        f"w/{first}": (first, HELD),
        f"w/{second}": (second, UNCONFIRMED),
        f"w/{third}": (moved, HELD),
    }


def test_an_empty_calendar_has_no_spans_but_a_damaged_one_is_refused(read):
    spans = read(*icalendar(), home="201")
    assert (spans.home_ids, stays(spans), [market.name for market in spans.markets]) == (
        ["201"],
        [],
        ["Woods"],
    )
    with pytest.raises(RankdeskError, match="cut short"):
        read(*icalendar("UID:1 DTSTART:20260314")[:-1], home="201")
    for event in ("DTSTART:soon", "SUMMARY:x", "DTSTART:20260314 RRULE:FREQ=SECONDLY"):
        with pytest.raises(RankdeskError, match="Event 2, property “Start”"):
            read(*icalendar("UID:1 DTSTART:20260314", f"UID:2 {event}"), home="201")
