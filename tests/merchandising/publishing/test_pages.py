"""The strategies page and the editor, in Chromium."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from rankdesk.inventory.homes import edit_home
from rankdesk.merchandising.publishing.files import read_file
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import save_version
from tests.merchandising.publishing.changes import guests_get, with_capacity_weight
from tests.support.browsing import choose, enter, settle, visit

pytestmark = pytest.mark.usefixtures("markets")


def press(page, name):
    """The button with this name, in the dialog if one is open."""
    dialog = page.get_by_role("dialog")
    scope = dialog if dialog.count() else page
    scope.get_by_role("button", name=re.compile(rf"(^| ){re.escape(name)}$")).first.click()
    settle(page)


@pytest.mark.slow
def test_a_manager_copies_edits_compares_publishes_and_rolls_back(desk, console, page):
    name = "**Groups** <b>:red[x]"
    visit(page, f"{console.url}/strategies?show=priority")
    expect(page.get_by_text("All guests get onion.")).to_be_visible()
    press(page, "Copy")
    page.get_by_label("Name", exact=True).fill(name)
    press(page, "Create and edit")
    expect(page.get_by_label("Weight of Capacity")).to_be_visible()
    choose(page, "Market", "Nashville")

    enter(page, "Weight of Capacity", 400)
    first = page.get_by_role("table", name="Page one as guests").get_by_role("row").nth(1)
    expect(first).to_contain_text(re.compile(r"Home no\. 1\D.*off\spage\sone.*Home no\. 80.*▲\s12", re.S))
    expect(page.get_by_role("button", name="Publish")).to_be_disabled()

    press(page, "Closeness")
    enter(page, "Fades over (mi)", 2)
    expect(page.get_by_label(re.compile("^Points by distance.* at 6$")).first).to_be_visible()
    expect(page.get_by_test_id("stVegaLiteChart")).to_contain_text("Distance from the centre (mi)")
    enter(page, "Share left by then", 1.5)
    expect(page.get_by_test_id("stColumn").filter(has_text="Share left")).to_contain_text(
        "should be a number, above 0 and below 1"
    )
    expect(page.get_by_role("button", name="Save", exact=True)).to_be_disabled()
    enter(page, "Share left by then", 0.5)

    press(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        ["Capacity, weight: 25 → 400", "Closeness, fades over: 5 mi → 2 mi"]
    )
    press(page, "Save version")
    expect(page.get_by_text("Version 2", exact=True)).to_be_visible()
    assert guests_get(desk) == "onion@1"
    press(page, "Publish")
    press(page, "Publish now")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (guests_get(desk), guests_get(desk, "Basel")) == (f"{name}@2", "onion@1")

    visit(page, f"{console.url}/strategies")
    assert name in page.get_by_text("Guests in Nashville get").inner_text()
    expect(page.get_by_role("button", name="Delete").first).to_be_disabled()
    press(page, "Roll back to onion")
    expect(page.get_by_text("All guests get onion.")).to_be_visible()
    assert guests_get(desk) == "onion@1"


@pytest.mark.slow
def test_rings_are_drawn_as_they_change_and_a_second_editor_loses_nothing(desk, actor, summer, console, page):
    visit(page, f"{console.url}/strategy_editor?edit=Summer&market=Basel")
    press(page, "Add a signal")
    page.get_by_role("menuitem", name="Near a target or recent").click()
    expect(page.get_by_text("No home in Basel has a value for “Listed on”")).to_be_visible()
    press(page, "Remove")

    page.get_by_role("tab", name="Rings").click()
    page.get_by_text("Arrange in rings").click()
    edge, take = page.get_by_label("Outer edge (km)").first, page.get_by_label("Homes taken each turn").first
    for box, value in ((edge, "2"), (take, "7")):
        box.fill(value)
        box.press("Enter")
        settle(page)
    expect(
        page.get_by_label(re.compile("^Page one takes 7 homes within 2 km, 10 homes")).first
    ).to_be_visible()
    expect(page.locator(".legend")).to_contain_text("Within 2 km")

    theirs = save_version(desk, replace(actor, name="Ana"), summer, with_capacity_weight(summer, 40))
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Ana saved version 2.*25 → 40", re.S))
    expect(page.get_by_role("button", name="Save version")).to_be_disabled()
    page.get_by_text("Save mine without their changes").click()
    press(page, "Save version")
    expect(page.get_by_text("Version 3", exact=True)).to_be_visible()
    library = desk.snapshot().registry
    assert library.find("Summer@2") == theirs
    assert library.find("Summer@3").strategy.onion.rings[0].edge_miles == pytest.approx(2 / 1.609344)


@pytest.mark.slow
def test_a_file_is_imported_scheduled_cancelled_exported_and_deleted(desk, actor, example, console, page):
    publish(desk, actor, "distance", "Basel")
    visit(page, f"{console.url}/strategies")
    press(page, "Import")
    upload = page.locator("input[type=file]")
    upload.set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": b"{"})
    expect(page.get_by_text("The file is not JSON")).to_be_visible()
    upload.set_input_files(example)
    press(page, "Import strategy")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("heading", name="Été à la plage")).to_be_visible()

    press(page, "Publish")
    choose(page, "Where", "Only in Basel")
    page.get_by_text("At a set time").click()
    press(page, "Schedule")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator(".st-key-live_board")).to_contain_text(
        re.compile(r"Scheduled.*in Basel from .*06:00 CES?T")
    )
    expect(page.get_by_role("radio", name=re.compile("Été à la plage.*Scheduled"))).to_be_checked()
    press(page, "Cancel")
    press(page, "Use the default")
    expect(page.get_by_text("All guests get onion.")).to_be_visible()
    assert not desk.snapshot().registry.scheduled(datetime.now(UTC))

    with page.expect_download() as download:
        press(page, "Export")
    assert read_file(Path(download.value.path()).read_bytes()) == read_file(example.read_bytes())
    press(page, "Delete")
    press(page, "Delete strategy")
    expect(page.get_by_role("heading", name="onion")).to_be_visible()
    assert desk.snapshot().registry.latest_named("Été à la plage") is None


@pytest.mark.slow
def test_a_manager_switches_a_page_rule_on_and_adds_revenue_per_view(desk, actor, console, page):
    edit_home(desk, actor, "Nashville-1", {"confirmed_on": date(2020, 1, 1)})
    held = []  # as on a slow connection, where the page runs again before a box's script arrives
    page.route(re.compile("Selectbox.*js"), lambda route: held.append(route))
    visit(page, f"{console.url}/strategy_editor?market=Nashville")
    page.get_by_role("tab", name="Page rules").click()
    expect(page.get_by_text("Stale listings", exact=True)).to_be_visible()
    held.pop().continue_()
    expect(page.get_by_role("combobox", name="Market")).to_have_value("Nashville")
    page.get_by_text("Stale listings", exact=True).click()
    expect(page.get_by_text("Its page rules show 1 home fewer.")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="by a page rule").first).to_contain_text("Home no. 1")
    enter(page, "Days until stale", 0)
    expect(page.get_by_text("It should be a whole number, at least 1 and at most 3,650")).to_be_visible()

    page.get_by_role("tab", name="Order").click()
    press(page, "Add a signal")
    page.get_by_text("More of a value").click()
    choose(page, "Value", "Revenue per view, 7 days")
    expect(page.get_by_label("Cap", exact=True)).to_have_value("5")
