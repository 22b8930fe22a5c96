"""Whole files, imports that stop to ask, and undoing an import of homes."""

from datetime import UTC, date, datetime, timedelta

import pytest
from sqlalchemy import text

from rankdesk.admin.jobs.runs import run_job_here
from rankdesk.core.errors import ConflictError, RankdeskError
from rankdesk.ingest.concerns import UnconfirmedError
from rankdesk.ingest.kinds.calendar.importer import import_calendar
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.kinds.traffic.importer import import_traffic
from rankdesk.ingest.options import Options
from rankdesk.ingest.updates.availability import NightsUpdate, update_availability
from rankdesk.ingest.updates.homes import HomeUpdate, update_homes
from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import edit_market
from rankdesk.merchandising.history import undo
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from strategies.index.priorities import Priority
from tests.ingest.files import everything, stored_homes
from tests.support.stock import order_of

TODAY = datetime.now(UTC).date()
YES = Options(confirm=lambda concerns: True)
PLAIN = "id,latitude,longitude,price"
AIRBNB = f"{PLAIN},last_scraped,host_id,calculated_host_listings_count"


@pytest.fixture
def export(desk, actor, file):
    """A function that imports homes by number, in the layout of Inside Airbnb."""

    def run(numbers, day="2025-06-01", price="$100", options=Options(), **choices):  # noqa: B008
        rows = (f"{number},50.06,19.94,{price},{day},7,1" for number in numbers)
        return import_homes(desk, actor, file(AIRBNB, *rows), "Kraków", options, **choices)

    return run


def inactive(desk):
    return sorted(home_id for home_id, home in stored_homes(desk).items() if not home["active"])


def test_a_whole_export_deactivates_what_it_lacks_and_the_next_brings_it_back(desk, actor, export):
    export(range(20))
    update_homes(desk, actor, [HomeUpdate(id="api", market="Kraków", latitude=50.0, longitude=19.9)])
    edit_home(desk, actor, "5", {"active": False})
    assert export(range(2, 20), keep_missing=True).counts["missing"] == 2 and inactive(desk) == ["5"]
    report = export(range(3, 20))
    assert (report.counts["deactivated"], inactive(desk)) == (3, ["0", "1", "2", "5"])
    assert "since the API added them: 1 home" in " ".join(report.notes)

    update_homes(desk, actor, [HomeUpdate(id="1", active=False)])  # a person's word outranks a later file
    assert export([0]).counts["missing"] == 16 and len(inactive(desk)) == 4, "a partial file"
    counts = export([0, 1, *range(3, 20)]).counts
    assert (counts["reactivated"], counts["inactive"], inactive(desk)) == (1, 2, ["1", "2", "5"])
    assert export([1, 5], reactivate=True).counts["reactivated"] == 2 and inactive(desk) == ["2"]


def test_another_layout_is_whole_only_when_declared(desk, actor, file, export):
    export(range(10))
    path = file("id,price", *(f"{number},90" for number in range(9)))
    import_homes(desk, actor, path, "Kraków")
    assert inactive(desk) == []
    import_homes(desk, actor, path, "Kraków", deactivate_missing=True)
    assert inactive(desk) == ["9"]


def test_a_skipped_row_is_no_missing_home(desk, actor, file, export):
    export(range(10))
    rows = [f"{number},50.06,19.94,{'ask' if number == 3 else 90},2025-06-01,7,1" for number in range(9)]
    import_homes(desk, actor, file(AIRBNB, *rows), "Kraków", Options(skip_bad_rows=True))
    assert inactive(desk) == ["9"]


DOUBTFUL = {
    "clear the price of 3 of the 10 active homes in Kraków": ["id,price", "0,", "1,", "2,", "3,90"],
    "deactivate 3 of the 10 active homes": ["id,active", "0,no", "1,no", "2,no"],
    "marked €, but those of Kraków are in PLN": ["id,price", "0,€40"],
    "marked \\$, but those of Kraków are in PLN": ["id,price", "0,$40"],
    "Most of its 2 homes would be about 25\\d km from the centre": [PLAIN, "a,52.23,21.01,1", "b,52.2,21,1"],
    "an export of 28 July 2020.*later one, of 1 June 2025": ["id,last_scraped,price", "0,2020-07-28,5"],
    "those of a calendar": ["listing_id,date,available,price", "0,2026-03-01,t,7"],
    "those of traffic": ["Date,Item ID,Items viewed,Revenue", "20260301,0,5,70"],
    "those of priorities": ["id,price,priority,reason", "0,7,80,Why"],
}


@pytest.mark.parametrize("concern", DOUBTFUL)
def test_a_doubtful_file_of_homes_stops_until_confirmed(concern, desk, actor, file, export):
    export(range(10))
    before, path = everything(desk), file(*DOUBTFUL[concern])
    with pytest.raises(UnconfirmedError, match=concern) as stopped:
        import_homes(desk, actor, path, "Kraków")
    assert everything(desk) == before
    report = import_homes(desk, actor, path, "Kraków", YES)
    assert report.concerns == stopped.value.concerns and everything(desk)["homes"] != before["homes"]


def test_ordinary_files_ask_nothing(desk, actor, file, export):
    export(range(10))
    for lines in (
        ["id,price", "0,", "1,", "2,200 zł"],
        ["id,price,Notes", "0,120 PLN,"],
        [PLAIN, "a,50.1,20,1"],
    ):
        assert import_homes(desk, actor, file(*lines), "Kraków").concerns == []
    assert export(range(10), "2025-09-01").concerns == []


def test_a_preview_gives_the_concerns_and_other_kinds_have_them_too(desk, actor, file, export):
    export(range(10))
    report = export(range(5), "2025-01-01", "", Options(dry_run=True), deactivate_missing=True)
    assert [concern.split()[2] for concern in report.concerns] == ["an", "deactivate", "clear"]
    with pytest.raises(UnconfirmedError, match="marked €"):
        import_traffic(desk, actor, file("day,home_id,views,revenue", "2026-03-01,0,5,€70"))
    with pytest.raises(RankdeskError, match="those of homes, and it is being imported as a calendar"):
        import_calendar(desk, actor, file(PLAIN, "0,50,20,1"))


def test_a_home_of_an_old_export_is_not_the_newest(desk, export):
    export(range(10))
    export([41], "2020-07-28", options=YES)
    assert stored_homes(desk)["41"]["listed_on"] == date(2020, 7, 28)


def nights(file, first, days, free_days, homes=range(10)):
    days = [(TODAY + timedelta(first + day), day < free_days) for day in range(days)]
    return file("id,date,available", *(f"{home},{day},{is_free}" for home in homes for day, is_free in days))


def test_a_calendar_that_frees_much_or_is_older_stops(desk, actor, file, export):
    export(range(10))
    import_calendar(desk, actor, nights(file, 0, 105, 5))
    assert import_calendar(desk, actor, nights(file, 0, 105, 25)).counts["nights_freed"] == 200
    before, much = everything(desk), nights(file, 0, 105, 42)
    concern = "It would free 170 of the 800 blocked future nights in Kraków."
    assert import_calendar(desk, actor, much, options=Options(dry_run=True)).concerns == [concern]
    with pytest.raises(UnconfirmedError, match=concern):
        import_calendar(desk, actor, much)
    with pytest.raises(UnconfirmedError, match="older export"):
        import_calendar(desk, actor, nights(file, -30, 105, 5))
    assert everything(desk) == before
    assert import_calendar(desk, actor, nights(file, 0, 105, 105, homes=[0])).counts["nights_freed"] == 80


def test_undo_gives_back_fields_and_delisted_homes_and_removes_new_ones(desk, actor, export):
    export(range(10))
    before = stored_homes(desk)
    wrong = export(range(2, 13), "2025-09-01", "", YES)
    edit_home(desk, actor, "5", {"price": 55})
    edit_home(desk, actor, "6", {"name": "Loft"})
    update_homes(desk, actor, [HomeUpdate(id="1", active=False)])
    save_priorities(desk, actor, [Edit("12", Priority(90))], "Launch")
    assert undo(desk, actor, wrong.change) == (
        f"Undid change {wrong.change}: 8 homes put back, 2 new homes removed, "
        "1 new home deactivated, as in use since; later changes to 2 homes stayed."
    )
    after = stored_homes(desk)
    assert not after.pop("12")["active"]
    later = {"1": {"active": False}, "5": {"price": 55}, "6": {"name": "Loft"}}
    assert after == {home_id: home | later.get(home_id, {}) for home_id, home in before.items()}
    assert len(desk.snapshot().catalog.homes) == 11
    assert export(range(10)).concerns == [], "the later export no longer counts"


def test_imports_are_undone_newest_first_down_to_the_market(desk, actor, file, export):
    reports = [export(range(10), price=f"${price}") for price in (100, 200, 300)]
    with pytest.raises(ConflictError, match="10 homes had a later change"):
        undo(desk, actor, reports[1].change)
    undo(desk, actor, reports[2].change)
    undo(desk, actor, reports[1].change)
    assert {home["price"] for home in stored_homes(desk).values()} == {100}
    with pytest.raises(ConflictError, match="undone already"):
        undo(desk, actor, reports[1].change)
    wrong = import_homes(desk, actor, file(PLAIN, "x,40,-74,1"), "Typo")
    assert undo(desk, actor, wrong.change).endswith("1 new home removed, the market Typo removed.")
    assert [market.name for market in desk.snapshot().markets] == ["Kraków"]


def test_what_a_later_file_lists_stays_until_that_is_undone_too(desk, actor, export):
    first, second, third = (
        export(range(10)),
        export(range(1, 11), price="$200"),
        export(range(1, 11), price="$200"),
    )
    assert undo(desk, actor, second.change).endswith("1 home put back; later changes to 10 homes stayed.")
    assert undo(desk, actor, first.change).endswith("1 new home removed; later changes to 9 homes stayed.")
    assert {(home["price"], home["active"]) for home in stored_homes(desk).values()} == {(200, True)}
    for report in (third, second, first):
        said = undo(desk, actor, report.change)
    assert said.endswith("9 new homes removed, the market Kraków removed.")


def test_an_older_export_is_doubted_where_no_import_noted_its_day(desk, actor, file, export):
    import_homes(desk, actor, file(f"{PLAIN},reviews,first_review", "0,50.06,19.94,9,3,2025-08-01"), "Kraków")
    with pytest.raises(UnconfirmedError, match="1 August 2025 or after"):
        export([0])


def test_an_import_can_be_undone_for_thirty_days(desk, actor, file, export):
    export(range(10))
    old = import_calendar(desk, actor, nights(file, 0, 3, 1))
    with desk.unaudited_transaction() as session:
        session.execute(text("UPDATE changes SET at = now() - interval '31 days'"))
    recent = import_calendar(desk, actor, nights(file, 0, 3, 2, homes=[0]))
    run_job_here(desk, actor, "retention")
    assert len(everything(desk)["calendar_changes"]) == 1
    with pytest.raises(RankdeskError, match="for 30 days"):
        undo(desk, actor, old.change)
    assert undo(desk, actor, recent.change).endswith("1 calendar put back.")


def test_a_nightly_calendar_of_nearly_all_homes_makes_the_others_unbookable(desk, actor, file, export):
    def bookable(days_ahead):
        first = TODAY + timedelta(days_ahead)
        return sorted(order_of(desk, market="Kraków", check_in=first, check_out=first + timedelta(1)))

    def send(days_ahead, **terms):
        first = TODAY + timedelta(days_ahead)
        update_availability(
            desk,
            actor,
            [NightsUpdate(home_id="new", check_in=first, check_out=first + timedelta(2), **terms)],
        )

    export(range(10))
    import_calendar(desk, actor, nights(file, 0, 9, 9, homes=range(7)))
    assert len(bookable(2)) == 10
    report = import_calendar(desk, actor, nights(file, 0, 9, 9, homes=[7]))
    assert "cannot be booked: 2 homes at present" in report.notes[-1] and len(bookable(2)) == 8

    new = HomeUpdate(id="new", market="Kraków", latitude=50.0, longitude=19.9)
    assert update_homes(desk, actor, [new]).without_calendar == ["new"]
    send(20, min_nights=1)
    assert bookable(20) == bookable(40) == []
    send(15, available=True)
    assert (bookable(14), bookable(15), bookable(17)) == ([], ["new"], [])

    undo(desk, actor, report.change)
    assert len(bookable(2)) == 10
    edit_market(desk, actor, "Kraków", {"needs_calendar": False})
    import_calendar(desk, actor, nights(file, 0, 9, 9, homes=range(9)))
    assert "9" in bookable(2), "a person's decision stands"
