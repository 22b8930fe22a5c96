from pathlib import Path

import pytest
from playwright.sync_api import expect
from python_calamine import CalamineWorkbook

from rankdesk.ingest.kinds.homes.importer import import_homes
from rankdesk.inventory.homes import edit_home
from rankdesk.merchandising.history import list_changes
from tests.ingest.files import SAMPLES, stored_homes, stored_traffic, write_rows, write_workbook
from tests.support.browsing import cell, choose, enter, settle, visit
from tests.support.stock import order_of


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).click()
    return Path(started.value.path())


def tick(page, label):
    page.get_by_text(label).click()
    settle(page)


def import_button(page):
    return page.get_by_test_id("stMain").get_by_role("button", name="Import")


@pytest.mark.slow
def test_a_file_is_mapped_previewed_imported_and_its_mapping_remembered(page, console, desk, actor, tmp_path):
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville")
    before = stored_homes(desk)
    rows = [
        ("Ref", "lat", "lon", "price", "listed"),
        ("007", "35,59512", "-82,55148", "200", "01/02/2026"),
        ("far", "38,9", "-77,01", "150", ""),
        ("31", "0", "0", "90", ""),
    ]
    path = write_rows(tmp_path / "homes.csv", rows, delimiter=";")

    visit(page, f"{console.url}/imports?market=Asheville")
    upload(page, path)
    expect(page.get_by_text("It has no id column")).to_be_visible()
    choose(page, "Id", "Ref")
    expect(page.get_by_text("1 added, 2 skipped")).to_be_visible()
    page.get_by_role("radio", name="1 February").first.click()
    expect(page.get_by_text("1 added, 1 changed, 1 skipped")).to_be_visible()
    expect(import_button(page)).to_be_disabled()
    assert "is zero" in download(page, "Download the bad rows").read_text("utf-8-sig")
    page.get_by_role("radio", name="No longer listed (3)").click()
    expect(cell(page.get_by_test_id("stDataFrame").first, 1, 1)).to_have_text("Garden studio")
    tick(page, "Skip the 1 bad row")
    tick(page, "Deactivate the 3 stored homes")
    expect(page.get_by_text("It would deactivate 3 of the 5 active homes in Asheville.")).to_be_visible()
    expect(import_button(page)).to_be_disabled()
    tick(page, "I have checked")
    assert stored_homes(desk) == before

    import_button(page).click()
    expect(page.get_by_text("1 added, 1 changed, 3 deactivated, 1 skipped.")).to_be_visible()
    assert sorted(order_of(desk, market="Asheville")) == ["007", "31", "far"]
    assert str(stored_homes(desk)["007"]["listed_on"]) == "2026-02-01"

    settle(page)
    upload(page, path)
    expect(page.get_by_text("Columns are mapped as they were last time")).to_be_visible()
    visit(page, f"{console.url}/health")
    expect(page.get_by_text("Far-off coordinates")).to_be_visible()
    expect(page.get_by_text("in the 3 active homes of Asheville")).to_be_visible()


@pytest.mark.slow
def test_traffic_with_a_doubt_is_settled_and_imported(page, console, desk, actor, tmp_path):
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville")
    rows = [("Date", "Item ID", "Item name", "Items viewed", "Item revenue")]
    rows += [("20260314", "31", "Pokój z łazienką w śródmieściu", views, 40) for views in (5, 7)]

    visit(page, f"{console.url}/imports?kind=traffic")
    upload(page, write_rows(tmp_path / "items.csv", rows, "cp1250"))
    tick(page, "Add up the rows of one home and day")
    import_button(page).click()
    expect(page.get_by_text("Imported the traffic of 1 home in Asheville: 1 added.")).to_be_visible()
    assert stored_traffic(desk) == {("31", "03-14"): (12, 80)}


@pytest.mark.slow
def test_priorities_go_out_to_a_workbook_and_come_back(page, console, desk, actor, tmp_path):
    import_homes(desk, actor, SAMPLES / "homes.csv", "Asheville")
    last = order_of(desk, market="Asheville", strategy="priority")[-1]

    visit(page, f"{console.url}/priorities?view=Spreadsheet&strategy=priority")
    with download(page, "Download the workbook").open("rb") as file:
        rows = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False).to_python()
    next(row for row in rows if row[0] == last)[rows[0].index("Priority")] = 100
    upload(page, write_workbook(tmp_path / "edited.xlsx", Priorities=rows))
    expect(page.locator(".st-key-outcome_edited td").nth(1)).to_have_text("▲ 5 → 1")
    enter(page, "Reason", "Empty in March")
    import_button(page).click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("1 changed, 5 unchanged")
    assert order_of(desk, market="Asheville", strategy="priority")[0] == last
    assert list_changes(desk, actor)[0].reason == "Empty in March"


@pytest.mark.slow
def test_a_whole_export_is_confirmed_as_it_was_seen_and_undone_from_history(
    page, console, desk, actor, tmp_path
):
    def export(numbers, price):
        header = "id", "latitude", "longitude", "price", "calculated_host_listings_count", "host_id"
        return write_rows(
            tmp_path / "listings.csv", [header, *((n, 35.6, -82.5, price, 1, 7) for n in numbers)]
        )

    import_homes(desk, actor, export(range(10), 100), "Asheville")
    before = stored_homes(desk)
    visit(page, f"{console.url}/imports?market=Asheville")
    upload(page, SAMPLES / "traffic.csv")
    expect(page.get_by_text("Its columns are those of traffic")).to_be_visible()
    expect(import_button(page)).to_have_count(0)

    upload(page, export(range(9), ""))
    expect(page.get_by_text("9 changed, 1 deactivated")).to_be_visible()
    tick(page, "Keep the 1 stored home")
    expect(page.get_by_text("1 deactivated")).to_have_count(0)
    tick(page, "Keep the 1 stored home")
    tick(page, "I have checked")
    edit_home(desk, actor, "0", {"price": None})  # a colleague, which makes it 8 prices
    import_button(page).click()
    expect(page.get_by_text("It would clear the price of 8 of the 10")).to_be_visible()
    expect(import_button(page)).to_be_disabled()
    tick(page, "I have checked")
    import_button(page).dblclick()
    page.get_by_role("link", name="Undo it in History").click()

    page.get_by_role("button", name="Undo this import").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert not stored_homes(desk)["9"]["active"]
    page.get_by_role("button", name="Undo this import").click()
    page.get_by_role("button", name="Undo the import").dblclick()
    expect(page.get_by_test_id("stMain").get_by_text("9 homes put back").first).to_be_attached()
    expect(page.get_by_text("nothing to undo")).to_have_count(0)
    assert stored_homes(desk) == before | {"0": before["0"] | {"price": None}}
