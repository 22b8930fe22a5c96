import csv
from datetime import UTC, date, datetime

import pytest

from rankdesk.admin.demo.markets import DEMO_MARKET
from rankdesk.core.actors import Actor, Role
from rankdesk.core.errors import AccessError, RankdeskError
from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.ingest.options import Options
from rankdesk.merchandising.history import list_changes
from rankdesk.merchandising.priorities.edits import Edit, save_priorities
from strategies.index.priorities import Priority
from tests.ingest.files import LONG_ID, SAMPLES, everything, stored_homes
from tests.support.stock import detail, order_of

PLACED = "id,latitude,longitude"


def market_names(desk):
    return [market.name for market in desk.snapshot().markets]


def test_an_update_changes_only_the_file_s_columns_and_never_priorities(stocked, actor, command, file):
    save_priorities(stocked, actor, [Edit("007", Priority(90))], "Renovated")
    before, priorities = stored_homes(stocked), everything(stocked)["priorities"]
    path = file("id,price,priority", "007,200,5", "31,420.25,5", "33,,5")
    report = command("import", "homes", path, "--market", "asheville", "--format", "json").json
    assert (report["added"], report["changed"], report["unchanged"], report["missing"]) == (0, 2, 1, 2)
    before["007"]["price"], before["33"]["price"] = 200, None
    assert stored_homes(stocked) == before
    assert (everything(stocked)["priorities"], detail(stocked, "007", "priority")) == (priorities, 90)
    assert (
        list_changes(stocked, actor)[0].summary == "Imported 3 homes into Asheville: 2 changed, 1 unchanged"
    )


def test_an_empty_cell_clears_an_attribute_but_not_whether_a_home_is_active(desk, actor, file):
    header = f"{PLACED},active,attributes.Floor"
    import_homes(desk, actor, file(header, "a,35.6,-82.5,no,2"), "Asheville")
    import_homes(desk, actor, file(header, "a,35.6,-82.5,,", "b,35.6,-82.5,,"), "Asheville")
    stored = {id: (home["active"], home["attributes"]) for id, home in stored_homes(desk).items()}
    assert stored == {"a": (False, None), "b": (True, None)}


def test_an_interrupted_import_keeps_nothing_and_the_next_one_works(stocked, actor, file):
    def interrupt(doing, share):
        if doing == "Storing homes":
            raise InterruptedError

    before, path = everything(stocked), file(PLACED, "new,35.6,-82.5")
    with pytest.raises(InterruptedError):
        import_homes(stocked, actor, path, "Asheville", Options(progress=interrupt))
    assert everything(stocked) == before
    assert import_homes(stocked, actor, path, "Asheville").counts["added"] == 1


def test_a_dry_run_shows_the_difference_and_stores_nothing(stocked, command, file):
    before = everything(stocked)
    path = file("Ref,lat,lng,Rate", "007,35.59512,-82.55148,$200", "new,35.6,-82.5,$80")
    options = ("--column", "id=Ref", "--column", "price=Rate", "--deactivate-missing", "--dry-run")
    shown = command("import", "homes", path, "--market", "Asheville", *options).out
    assert "Would import 2 homes into Asheville: 1 added, 1 changed, 4 deactivated" in shown
    assert "Price: 189.5 → 200" in shown and "No longer listed: 4" in shown
    assert everything(stocked) == before


def test_unlisted_homes_leave_the_search_only_on_request(stocked, actor, file):
    import_homes(stocked, actor, file(PLACED, "far,36.16,-86.78"), "Nashville")
    path = file("id,price", "007,200", "31,ask")
    skipping = Options(skip_bad_rows=True, confirm=lambda concerns: True)
    import_homes(stocked, actor, path, "Asheville", skipping)
    assert len(order_of(stocked, market="Asheville")) == 5
    import_homes(stocked, actor, path, "Asheville", skipping, deactivate_missing=True)
    assert sorted(order_of(stocked, market="Asheville")) == ["007", "31"]
    assert list(order_of(stocked)) == ["far"]


def test_nothing_is_deactivated_when_an_id_cannot_be_read(stocked, actor, file):
    path = file("id,price", "007,200", "1.23457E+18,90")
    with pytest.raises(RankdeskError, match="no usable id"):
        import_homes(stocked, actor, path, "Asheville", Options(skip_bad_rows=True), deactivate_missing=True)
    assert stored_homes(stocked)[LONG_ID]["active"]


@pytest.mark.slow
def test_one_bad_row_is_named_and_changes_nothing(stocked, command, file, subtests):
    before = everything(stocked)
    for row, words in {
        "b,35.6,82.55": "column “longitude”: “82.55” seems to have lost or gained a minus sign",
        "b,-82.55,35.6": "column “latitude”: “-82.55” looks swapped",
        "b,0,0": "column “latitude”: “0” is zero",
        "b,35.6,0": "column “longitude”: “0” is zero",
        "b,35.6,": "column “longitude”: the value is missing",
        "b,95,120": "column “latitude”: “95” is not between",
        ",35.6,-82.5": "column “id”: the value is missing",
        "a,35.7,-82.5": "column “id”: “a” is on several rows that differ (row 2 has another “latitude”)",
    }.items():
        with subtests.test(row):
            refused = command("import", "homes", file(PLACED, "a,35.6,-82.5", row), "--market", "Asheville")
            assert (refused.code, refused.out) == (1, "")
            assert f"Row 3, {words}" in refused.err
    assert everything(stocked) == before


def test_a_new_market_whose_every_row_is_swapped_is_refused(desk, actor, file):
    with pytest.raises(RankdeskError, match="swapped"):
        import_homes(desk, actor, file(PLACED, "a,-82.55,35.6", "b,-82.56,35.61"), "Asheville")
    assert market_names(desk) == []


def test_a_failure_after_the_homes_are_written_keeps_none_of_them(stocked, actor, file, tmp_path):
    before = everything(stocked)
    path = file(PLACED, "007,35.7,-82.5", "new,35.6,-82.5", "bad,0,0")
    options = Options(
        skip_bad_rows=True, bad_rows=tmp_path / "no such folder" / "bad.csv", confirm=lambda concerns: True
    )
    with pytest.raises(RankdeskError, match="nothing was imported"):
        import_homes(stocked, actor, path, "Asheville", options, deactivate_missing=True)
    assert everything(stocked) == before


def test_skipped_rows_go_to_a_file_that_imports_once_corrected(desk, command, file, tmp_path):
    path = file(f"{PLACED},name", "a,35.6,-82.5,Loft", "b,35.6,west,=1+1")
    done = command("import", "homes", path, "--market", "Asheville", "--skip-bad-rows")
    skipped = tmp_path / "file1-bad-rows.csv"
    assert "1 added, 1 skipped" in done.out and str(skipped) in done.err
    text = skipped.read_text("utf-8-sig")
    assert list(csv.reader(text.splitlines()))[1:] == [
        ["b", "35.6", "west", "'=1+1", "row 3", "column “longitude”: “west” is not a number"]
    ]
    command("import", "homes", file(text.replace("west", "-82.6")), "--market", "Asheville")
    assert {id: home["name"] for id, home in stored_homes(desk).items()} == {"a": "Loft", "b": "=1+1"}


def test_a_home_changes_market_only_on_request(stocked, command, file):
    arguments = ("import", "homes", file(PLACED, "007,36.16,-86.78"), "--market", "Nashville")
    refused = command(*arguments).err
    assert "belongs to another market (Asheville)" in refused and "--move" in refused
    assert market_names(stocked) == ["Asheville"]
    assert command(*arguments, "--move").code == 0
    assert list(order_of(stocked)) == ["007"]


def test_a_mapping_is_remembered_for_files_with_those_headers(desk, command, file):
    header = "Ref,North,East,Sauna"
    mapping = ("--column", "id=ref", "--column", "latitude=North", "--column", "longitude=East")
    command("import", "homes", file(header, "a,35.6,-82.5,yes"), "--market", "A", *mapping, "--keep", "Sauna")
    again = command("import", "homes", file(header, "b,35.7,-82.5,no"), "--market", "A")
    assert "as they were last time" in again.err
    assert [(home["latitude"], home["attributes"]) for _, home in sorted(stored_homes(desk).items())] == [
        (35.6, {"Sauna": "yes"}),
        (35.7, {"Sauna": "no"}),
    ]
    assert "no id column" in command("import", "homes", file("Ref,Up,Down", "c,1,2"), "--market", "A").err


def test_a_home_is_listed_by_its_first_review_or_its_first_appearance(desk, actor, file):
    header = f"{PLACED},first_review,host_since"
    import_homes(desk, actor, file(header, "a,35.6,-82.5,,2011-01-01"), "Asheville")
    rows = ("a,35.6,-82.5,,2011-01-01", "b,35.6,-82.5,,2011-01-01", "c,35.6,-82.5,2020-05-01,2011-01-01")
    import_homes(desk, actor, file(header, *rows), "Asheville")
    today = desk.snapshot().market("Asheville").today(datetime.now(UTC))
    listed = {id: home["listed_on"] for id, home in stored_homes(desk).items()}
    assert listed == {"a": None, "b": today, "c": date(2020, 5, 1)}


@pytest.mark.slow
def test_only_a_successful_import_removes_the_demo(desk, actor, command, file, demo):
    strategies = everything(desk)["strategies"]
    demo_home = next(iter(stored_homes(desk)))
    sample = ("import", "homes", SAMPLES / "homes.csv", "--market", "Asheville")
    assert command("import", "homes", file(PLACED, "a,0,0"), "--market", "Asheville").code == 1
    assert "demo market" in command("import", "calendar", file("id,date", f"{demo_home},2026-03-01")).err
    assert "replace the demo market" in command(*sample, "--dry-run").err
    assert market_names(desk) == [DEMO_MARKET]

    assert command(*sample).code == 0
    left = everything(desk)
    assert (market_names(desk), len(desk.snapshot().catalog.homes)) == (["Asheville"], 6)
    assert (left["priorities"], left["calendars"], left["strategies"]) == ([], [], strategies)


def test_progress_only_goes_forward_and_support_may_not_import(desk, actor):
    shares = []
    options = Options(progress=lambda doing, share: shares.append(share))
    with pytest.raises(AccessError):
        import_homes(desk, Actor("Sam", Role.SUPPORT), SAMPLES / "homes.csv", "Asheville", options)
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville", options)
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)


def test_the_command_names_the_columns_that_it_did_not_read(stocked, command, file):
    result = command("import", "homes", file("id,price,Tariff", "007,1,2"), "--market", "Asheville")
    assert "Columns not read: Tariff." in result.err
