"""Nightly prices and stay rules: from calendars, sheets of rates and the API, and what leaves them alone."""

from datetime import UTC, date, datetime, timedelta

import pytest
from pydantic import ValidationError
from sqlalchemy import select, update

from models import CalendarChangeRow
from rankdesk.core.errors import RankdeskError
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.inventory.health import homes_without_calendar
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import undo
from rankdesk.store.catalog.calendars import load_calendars
from rankdesk.store.packed_calendars import blocked_night_set, nights_of
from tests.ingest.files import everything, stored_term
from tests.support.stock import order_of

STAY = "007,2090-03-01,2090-03-04"
EVERY_TERM = (
    "Listing ID,Date,Price,Min LOS,Max stay,CTA,Check-out allowed",
    '007,2090-03-01,"$1,250.50",2,2147483647,no,yes',
    "007,2090-03-03,$99,,5,yes,no",
)


def calendar_of(desk, home_id="007"):
    with desk.read() as session:
        return load_calendars(session, [home_id]).get(home_id)


def send(desk, actor, first=1, stop=3, **fields):
    nights = {"check_in": date(2090, 3, first), "check_out": date(2090, 3, stop)}
    return update_availability(desk, actor, [NightsUpdate(home_id="007", **nights | fields)])


def test_a_sheet_of_rates_sets_every_term_gives_no_calendar_and_exports_again(stocked, actor, file, command):
    edit_market(stocked, actor, "Asheville", {"needs_calendar": True})
    report = import_calendar(stocked, actor, file(*EVERY_TERM))
    assert report.summary == "Imported the rates of 1 home in Asheville: 1 added"
    assert report.listings[0].rows[0]["Nightly prices changed"] == 2
    terms = ("price", "min_nights", "max_nights", "closed_to_arrival", "closed_to_departure")
    assert [stored_term(stocked, "007", term, nights=3) for term in terms] == [
        [1250.5, 0, 99], [2, 0, 0], [65535, 0, 5], [0, 0, 1], [0, 0, 1],
    ]  # fmt: skip
    send(stocked, actor, 6, 7, price=1.125, min_nights=2)
    with stocked.read() as session:
        assert homes_without_calendar(session, ["007"]) == ["007"]
    assert order_of(stocked, market="Asheville", check_in="2090-03-01", check_out="2090-03-05") == []

    rates, exported = calendar_of(stocked), command("export", "rates").out
    send(stocked, actor, 1, 2, price=5, closed_to_arrival=True)
    import_calendar(stocked, actor, file(*exported.splitlines()))
    assert calendar_of(stocked) == rates


def test_terms_outlast_every_change_to_which_nights_are_free(stocked, actor, file):
    import_calendar(stocked, actor, file(*EVERY_TERM))
    terms = calendar_of(stocked)[3:]
    send(stocked, actor, available=False)
    import_calendar(stocked, actor, file("id,check_in,check_out,price", "007,2090-03-05,2090-03-07,ask"))
    import_calendar(stocked, actor, file("id,date,available,price", "007,2090-03-03,t,", "007,2090-03-09,f,"))
    send(stocked, actor, available=True)
    assert blocked_night_set(calendar_of(stocked)).bit_count() == 3
    edit_market(stocked, actor, "Asheville", {"lets_by": "month"})
    import_homes(stocked, actor, file("id,available_from", "007,2090-05-01"), "Asheville")
    assert calendar_of(stocked)[3:] == terms

    assert (
        "let by the month"
        in import_calendar(stocked, actor, file("id,date,price", "007,2090-03-01,7")).warnings[0]
    )
    with pytest.raises(RankdeskError, match="let by the month"):
        send(stocked, actor, price=7)
    with pytest.raises(RankdeskError, match="could be a sheet of rates"):  # or tenancies, with their rent
        import_calendar(stocked, actor, file("id,start,end,price", f"{STAY},900"))
    assert calendar_of(stocked)[3:] == terms


def test_ranges_end_as_their_headers_and_rows_show(stocked, actor, file, subtests):
    for said, prices, *lines in [
        (
            "includes the night of “End date”",
            [90, 90, 90, 90, 0],
            "id,Start date,End date,Price",
            f"{STAY},90",
        ),
        ("as a check-out day", [90, 90, 90, 0, 0], "id,check_in,check_out,price,min stay", f"{STAY},90,2"),
        ("the next begins", [7, 7, 7, 8, 0], "id,from,to,rate", f"{STAY},7", "007,2090-03-04,2090-03-05,8"),
        ("shorter range", [7, 9, 7, 7, 0], "id,from,to,rate", "007,2090-03-02,2090-03-02,9", f"{STAY},7"),
        ("sheet of rates", [7, 7, 9, 9, 0], "id,from,to,rate,weekend rate,extra guest fee", f"{STAY},7,9,5"),
        ("sheet of rates", [1, 0, 1, 1, 1], "id,date,price", "007,2090-03-02,"),
    ]:
        with subtests.test(lines[0]):
            send(stocked, actor, 1, 6, price=1 if "date,price" in lines[0] else 0)
            assert said in " ".join(import_calendar(stocked, actor, file(*lines)).notes)
            assert stored_term(stocked, "007", nights=5) == prices
            assert nights_of(calendar_of(stocked)) is None


@pytest.mark.slow
def test_reservations_and_rates_are_never_taken_for_each_other(stocked, actor, file, subtests):
    def reading(header, cells, **columns):
        path = file(f"id,{header}", f"{STAY},{cells}")
        try:
            report = import_calendar(stocked, actor, path, options=Options(dry_run=True, columns=columns))
        except RankdeskError as error:
            return "asks" if "could be a sheet of rates" in str(error) else str(error)
        return {(3, False): "blocks", (0, True): "prices"}[
            report.counts["nights_blocked"], "price" in report.changed_fields
        ]

    for header, cells, expected in [
        ("check_in,check_out,price", "570", "blocks"),
        ("start,end,price,guest name", "570,Ada", "blocks"),
        ("start,end,nightly rate,total", "190,570", "blocks"),
        ("start,end,price,status", "570,confirmed", "blocks"),
        ("start,end,rate,reservation id", "190,R1", "blocks"),
        ("start,end,price,available", "570,no", "blocks"),
        ("start,end,price,season", "240,High", "prices"),
        ("start,end,price", "570", "asks"),  # three nights at the home's own price
        ("arrival,departure,nightly rate", "190", "asks"),
        ("from,to,rate,min stay,status", "190,2,active", "asks"),
    ]:
        with subtests.test(header):
            assert reading(header, cells) == expected
            if expected == "asks":
                assert reading(header, cells, price=header.split(",")[2], status="") == "prices"
                assert reading(header, cells, available="") == "blocks"
    import_calendar(stocked, actor, file("id,start,end", STAY))
    assert reading("start,end,price", "240") == "asks", "it repeats a stored reservation"
    import_calendar(
        stocked,
        actor,
        file("id,start,end,price", "31,2090-03-01,2090-03-02,9"),
        options=Options(columns={"available": ""}),
    )
    send(stocked, actor, 1, 4, available=True)
    assert reading("start,end,price", "240") == "blocks", "the answer is remembered"
    assert reading("start,end,price,min stay", "240,2") == "asks", "but only for the same headers"
    assert reading("start,end,price,min stay", "240,2", price="price") == "prices"


def test_rates_under_an_unknown_header_block_nothing(stocked, actor, file, subtests):
    def counts(*lines, **columns):
        options = Options(dry_run=True, columns=columns)
        report = import_calendar(stocked, actor, file(*lines), options=options)
        return report.counts["nights_blocked"], "price" in report.changed_fields

    for header, *lines in [
        ("Tarif", "id,start,end,Tarif", f"{STAY},90"),
        ("NewRate", "id,from,to,NewRate", f"{STAY},90"),
        ("Amount", "id,from,to,Amount,Season", f"{STAY},90,High"),
        ("New price", "id,date,New price", "007,2090-03-01,90"),
    ]:
        with subtests.test(header):
            with pytest.raises(RankdeskError, match=r"may be a sheet of rates.*--column price=HEADER"):
                counts(*lines)
            assert counts(*lines, price=header) == (0, True)
            assert counts(*lines, available="")[0]
    for header in ("check_in,check_out,Rate plan", "start,end,Total price", "start,end,Generated"):
        assert counts(f"id,{header}", f"{STAY},90") == (3, False)


def test_reading_only_rates_once_does_not_hide_later_calendars(stocked, actor, file):
    def take(*lines, **options):
        return import_calendar(stocked, actor, file(*lines), options=Options(**options))

    priced = ("id,date,available,price", "007,2090-03-01,f,90", "007,2090-03-02,t,90")
    take(*priced, columns={"available": ""})
    with pytest.raises(RankdeskError, match="“available” was left unread last time"):
        take(*priced)
    with pytest.raises(RankdeskError, match=r"“available” may .* list free nights"):
        take("id,date,available", "007,2090-03-02,t")
    take(*priced, columns={"available": ""})
    take(*priced, confirm=lambda concerns: True)
    assert nights_of(calendar_of(stocked)) is None
    assert take(*priced, columns={"available": "available"}).counts["nights_blocked"] == 1
    assert not take(*priced).concerns


def test_bad_rates_store_nothing(stocked, actor, file, subtests):
    before = everything(stocked)
    for cause, lines in {
        "Row 2.*“ask” is not a number": ["id,date,price", "007,2090-03-01,ask"],
        "Row 2.*more than once": ["id,date,price", "007,2090-03-01,1", "007,2090-03-01,2"],
        "Row 2.*the same range": ["id,from,to,rate", f"{STAY},1", f"{STAY},2"],
        "Row 2.*over 1,125 nights": ["id,from,to,rate", "007,2030-01-01,2099-12-31,1"],
        "Row 2.*range without a night": ["id,from,to,rate", "007,2090-03-02,2090-03-01,1"],
        "marked EUR, but those of Asheville are in USD": ["id,date,price,currency", "007,2090-03-01,1,EUR"],
        "whatever “Days” may say": ["id,from,to,rate,Days", f"{STAY},1,Fri"],
    }.items():
        with subtests.test(cause), pytest.raises(RankdeskError, match=f"(?s){cause}"):
            import_calendar(stocked, actor, file(*lines))
    for cause, fields in {
        "has 1 price for 2 nights": {"prices": [1]},
        "not both": {"prices": [1, 2], "price": 1},
        "greater than or equal to 0": {"prices": [1, -2]},
        "at least one of": {},
    }.items():
        with subtests.test(cause), pytest.raises(ValidationError, match=cause):
            send(stocked, actor, **fields)
    assert everything(stocked) == before


def test_undoing_rates_keeps_what_the_api_changed_since(stocked, actor, file):
    undo(stocked, actor, import_calendar(stocked, actor, file(*EVERY_TERM)).change)
    assert calendar_of(stocked) is None
    send(stocked, actor, 1, 5, price=10, max_nights=9)
    report = import_calendar(stocked, actor, file("id,from,to,rate,cta", f"{STAY},20,yes"))
    send(stocked, actor, 2, 3, price=30, max_nights=4, available=False)
    undo(stocked, actor, report.change)
    assert stored_term(stocked, "007", nights=4) == [10, 30, 10, 10]
    assert stored_term(stocked, "007", "max_nights", nights=4) == [9, 4, 9, 9]
    assert calendar_of(stocked).closed_to_arrival == b""
    assert blocked_night_set(calendar_of(stocked)).bit_count() == 1


def test_a_record_that_has_only_minimum_stays_still_undoes(stocked, actor, file):
    report = import_calendar(stocked, actor, file("id,date,available,min_nights", "007,2090-03-01,t,3"))
    with stocked.unaudited_transaction() as session:
        before, (after, reservations) = session.scalar(select(CalendarChangeRow.difference))
        session.execute(update(CalendarChangeRow).values(difference=[before, [after[:4], reservations]]))
    send(stocked, actor, price=10)
    undo(stocked, actor, report.change)
    assert nights_of(calendar := calendar_of(stocked)) is None and calendar.min_nights == b""
    assert stored_term(stocked, "007", nights=3) == [10, 10, 0]


def test_new_prices_drop_those_long_past_but_none_of_their_own_batch(stocked, actor, file):
    today = datetime.now(UTC).date()
    days = [today - timedelta(ago) for ago in (200, 91, 90, 0)]
    items = [NightsUpdate(home_id="007", check_in=day, check_out=day + timedelta(1), price=5) for day in days]

    def prices():
        return [stored_term(stocked, "007", first=day, nights=1)[0] for day in days]

    update_availability(stocked, actor, items)
    assert prices() == [5, 5, 5, 5]
    update_availability(stocked, actor, items[1:2])
    assert prices() == [0, 5, 5, 5]
    report = import_calendar(stocked, actor, file("id,date,price", f"007,{today},6"))
    assert prices() == [0, 0, 5, 6]
    undo(stocked, actor, report.change)
    assert prices() == [0, 5, 5, 5]


def test_the_real_case_of_nightly_prices_and_maximum_stays(desk, actor, real_file):
    import_homes(desk, actor, real_file("cases/cabins-homes.csv"))
    import_calendar(desk, actor, real_file("cases/nightly-price-maxstay.csv"))

    def is_found(first, stop, **options):
        stay = {"check_in": f"2027-07-0{first}", "check_out": f"2027-07-0{stop}", "as_of": "2027-01-01"}
        return "118" in order_of(desk, market="Cabins", **stay, **options)

    assert [is_found(1, 3), is_found(1, 5), is_found(2, 4), is_found(1, 3, max_price=150)] == [
        True,
        False,
        False,
        False,
    ]
