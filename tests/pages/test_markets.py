from playwright.sync_api import expect

from tests.browsing import choose, enter, press, type_in_cell, visit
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
