"""Adding and removing a demo on Markets."""

import pytest
from playwright.sync_api import expect

from rankdesk.admin.demo.markets import DEMOS
from rankdesk.core.actors import SYSTEM
from rankdesk.inventory.markets import create_market
from rankdesk.store.catalog.loading import market_from_row
from tests.support.browsing import click_twice, press, settle, visit


@pytest.mark.slow
def test_a_demo_that_a_colleague_is_adding_is_opened_and_removed_once(desk, demo, console, page):
    visit(page, f"{console.url}/health?view=reposts")
    expect(page.get_by_text("This demo has no photos")).to_be_visible()

    visit(page, f"{console.url}/markets")
    with desk.write(SYSTEM, "demo") as write:  # a colleague's, which is still under way at the click
        rooms = DEMOS["bengaluru"]
        rooms.populate(
            desk, write, market_from_row(create_market(write, rooms.name, rooms.centre, is_demo=True))
        )
        page.get_by_role("button", name="Add Bengaluru").first.click()
        expect(page.get_by_text("Generating homes and guests")).to_be_visible()
    expect(page.get_by_test_id("stToast")).to_contain_text("A colleague has already added Bengaluru")
    page.wait_for_url("**/markets?market=Bengaluru*")
    expect(page.get_by_label("Name", exact=True).first).to_have_value("Bengaluru (demo)")
    settle(page)

    press(page, "Remove the demo")
    click_twice(page.get_by_role("button", name="Remove it"))
    expect(page.get_by_role("button", name="Add Bengaluru")).to_be_visible()
    assert [market.name for market in desk.snapshot().markets] == ["Nashville (demo)"]
    assert "Bengaluru" not in page.url
