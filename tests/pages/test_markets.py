from playwright.sync_api import expect

from tests.browsing import choose, enter, press, settle, type_in_cell, visit
from tests.stock import add_homes, detail
from tests.strategies.builders import home


def test_a_markets_settings_and_area_names_are_edited(page, console, desk):
    add_homes(desk, [home("a", 1, area="37201", price=90)])
    visit(page, f"{console.url}/markets")
    enter(page, "Name", "Music City")
    choose(page, "Distances in", "Kilometres")
    press(page, "Save settings")
    expect(page.get_by_role("combobox", name="Market")).to_have_value("Music City")
    assert desk.snapshot().market("Music City").distance_unit == "km"

    type_in_cell(page.get_by_test_id("stDataFrame"), 0, 400, "Downtown")
    press(page, "Save names")
    expect(page.get_by_text("Renamed 1 area")).to_be_visible()
    assert detail(desk, "a", "area") == "Downtown"


def test_a_market_is_made_to_require_calendars(page, console, desk):
    add_homes(desk, [home("a")])
    visit(page, f"{console.url}/markets")
    page.get_by_text("Homes with no calendar cannot be booked").click()
    press(page, "Save settings")
    expect(page.get_by_text("Saved the settings.")).to_be_visible()
    assert desk.snapshot().markets[0].needs_calendar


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
