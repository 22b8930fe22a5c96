import pytest
from playwright.sync_api import expect

from rankdesk.inventory.markets import edit_market, rename_areas
from tests.strategies.builders import home
from tests.support.browsing import choose, enter, press, settle, type_in_cell, visit
from tests.support.stock import add_homes, detail


@pytest.mark.slow
def test_a_markets_settings_and_area_names_are_edited(page, console, desk):
    add_homes(desk, [home("a", 1, area="37201", price=90)])
    visit(page, f"{console.url}/markets")
    enter(page, "Name", "Music City")
    choose(page, "Distances in", "Kilometres")
    enter(page, "Service fee (%)", 12.25)
    press(page, "Save settings")
    expect(page.get_by_role("combobox", name="Market")).to_have_value("Music City")
    market = desk.snapshot().market("Music City")
    assert (market.distance_unit, market.service_fee) == ("km", 12.25)
    choose(page, "Homes are let by", "The month")
    press(page, "Save settings")
    expect(page.get_by_label("Service fee (%)", exact=True)).to_be_hidden()

    type_in_cell(page.get_by_test_id("stDataFrame"), 0, 400, "Downtown")
    press(page, "Save names")
    expect(page.get_by_text("Renamed 1 area")).to_be_visible()
    assert detail(desk, "a", "area") == "Downtown"


@pytest.mark.slow
def test_a_market_is_made_to_require_calendars(page, console, desk):
    add_homes(desk, [home("a")])
    visit(page, f"{console.url}/markets")
    page.get_by_text("Homes with no calendar cannot be booked").click()
    press(page, "Save settings")
    expect(page.get_by_text("Saved the settings.")).to_be_visible()
    assert desk.snapshot().markets[0].needs_calendar


@pytest.mark.slow
def test_deleting_asks_first_and_reaches_only_the_market_named(page, console, desk):
    add_homes(desk, [home("a"), home("b")])
    add_homes(desk, [home("c")], "Memphis")
    dialog = page.get_by_role("dialog")

    def names():
        return sorted(market.name for market in desk.snapshot().markets)

    visit(page, f"{console.url}/markets?market=Memphis")
    choose(page, "Market", "Nashville")
    press(page, "Delete this market")
    expect(dialog).to_contain_text("2 homes")
    press(page, "Cancel")
    expect(dialog).to_be_hidden()
    press(page, "Delete this market")
    page.go_back()
    expect(dialog).to_be_hidden()
    assert names() == ["Memphis", "Nashville"]

    choose(page, "Market", "Nashville")
    press(page, "Delete this market")
    dialog.get_by_role("button", name="Delete Nashville").dblclick()
    expect(dialog).to_be_hidden()
    expect(page.get_by_role("combobox", name="Market")).to_have_value("Memphis")
    page.go_back()
    settle(page)
    assert names() == ["Memphis"]

    press(page, "Delete this market")
    press(page, "Delete Memphis")
    expect(page.get_by_text("Deleted Memphis.")).to_be_visible()
    expect(dialog).to_be_hidden()
    assert names() == []


@pytest.mark.slow
def test_settings_carry_what_was_seen_and_old_names_keep_working(page, console, desk, actor):
    add_homes(desk, [home("a", 1, area="37201", capacity=4), home("b", 2, area="37203")])
    add_homes(desk, [home("c")], "Memphis")
    visit(page, f"{console.url}/markets?market=Nashville")
    page.get_by_label("Homes on a page", exact=True).fill("24")
    edit_market(desk, actor, "Nashville", {"name": "Music City", "page_size": 30})
    page.get_by_role("button", name="Save settings").dblclick()
    expect(page.get_by_text("tester has since changed the number of homes on a page to 30")).to_be_visible()
    press(page, "Save settings")
    assert desk.snapshot().market("Music City").page_size == 30
    press(page, "Replace theirs")
    expect(page.get_by_label("Name", exact=True)).to_have_value("Music City")
    assert desk.snapshot().market("Music City").page_size == 24

    rename_areas(desk, actor, "Music City", {"37201": "Downtown"})
    visit(page, f"{console.url}/?market=Nashville&place=37201")
    expect(page.get_by_role("combobox", name="Place")).to_have_value("Downtown")
    rename_areas(desk, actor, "Music City", {"Downtown": "Broadway"})
    edit_market(desk, actor, "Music City", {"name": "Athens of the South"})
    for guests in (2, 1):
        enter(page, "Guests", guests)
    expect(page.get_by_role("combobox", name="Market")).to_have_value("Athens of the South")
    expect(page.get_by_role("combobox", name="Place")).to_have_value("Broadway")
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
