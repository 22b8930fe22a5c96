import re

import pytest
from playwright.sync_api import expect

from rankdesk.inventory.homes import edit_home
from rankdesk.inventory.markets import rename_areas
from tests.strategies.builders import home
from tests.support.browsing import press, settle, type_days, visit
from tests.support.stock import add_homes, detail


@pytest.mark.slow
def test_editing_a_home_saves_what_the_form_shows(page, console, desk, actor):
    add_homes(desk, [home("a", 1, price=90, capacity=2), home("b", 2)])
    visit(page, f"{console.url}/?market=Nashville&home=a")
    dialog, edit = page.get_by_role("dialog"), page.locator(".st-key-edit_home button:visible")
    price, save = dialog.get_by_label("Price"), dialog.get_by_role("button", name="Save home")
    edit.click()
    dialog.get_by_text("Active: shown in searches").click()
    dialog.get_by_role("button", name="Close").click()
    edit_home(desk, actor, "a", {"capacity": 6})
    edit.click()
    settle(page)
    expect(dialog.get_by_label("Sleeps")).to_have_value("6")
    price.fill("120")
    save.dblclick()
    expect(page.get_by_text(re.compile("Saved .*: price"))).to_be_visible()
    assert [detail(desk, "a", name) for name in ("active", "price", "capacity")] == [True, 120, 6]

    settle(page)
    edit.click()
    settle(page)
    longitude = dialog.get_by_label("Longitude")
    stored = longitude.input_value()
    longitude.fill(stored.removeprefix("-"))
    save.click()
    expect(dialog).to_contain_text("The longitude seems to have lost or gained a minus sign")
    longitude.fill(stored)
    price.fill("130")
    edit_home(desk, actor, "a", {"price": 150})
    for _ in range(2):
        press(page, "Save home")
        expect(dialog).to_contain_text("tester has since changed the price to 150.")
        expect(dialog.get_by_test_id("stAlert")).to_be_in_viewport(ratio=1)
    press(page, "Drop my change")
    expect(dialog).to_be_hidden()
    assert detail(desk, "a", "price") == 150


@pytest.mark.slow
def test_date_boxes_take_enter_and_follow_back(page, console, desk):
    add_homes(desk, [home("a", 1)])
    visit(page, f"{console.url}/?market=Nashville")
    box = page.get_by_test_id("stDateInput")

    def expect_stay(*days):
        expect(page).to_have_url(
            re.compile(f"check_in={days[0]}&check_out={days[1]}" if days else "Nashville$")
        )
        parts = [part for day in days or ["yyyy-mm-dd"] * 2 for part in day.split("-")]
        expect(box.get_by_role("spinbutton")).to_have_text(parts, ignore_case=True)

    stays = [("2030-07-04", "2030-07-08"), ("2030-08-01", "2030-08-05")]
    for stay in stays:
        type_days(box, *stay)
        page.keyboard.press("Enter")
        settle(page)
        expect_stay(*stay)
    page.go_back()
    expect_stay(*stays[0])
    type_days(box, "2030-07-05")  # typed, and then left by Back
    page.go_back()
    expect_stay()
    page.go_forward()
    expect_stay(*stays[0])
    box.get_by_role("button").last.click()
    page.get_by_role("button", name="July 17").click()  # a check-in alone, and then Back
    expect(page).to_have_url(re.compile("Nashville$"))
    settle(page)
    page.keyboard.press("Escape")
    page.go_back()
    expect_stay(*stays[0])


@pytest.mark.slow
def test_a_link_follows_an_area_that_takes_its_markets_name(page, console, desk, actor):
    add_homes(desk, [home("a", 1, area="37201"), home("b", 8, area="37203"), home("c", 1, area="37201")])
    rename_areas(desk, actor, "Nashville", {"37203": "Nashville"})
    visit(page, f"{console.url}/?market=Nashville&place=37203&radius_miles=1")
    expect(page.get_by_text("1 home within 1 mi of Nashville, Nashville")).to_be_visible()
