import pytest
from playwright.sync_api import expect

from tests.strategies.builders import home
from tests.support.browsing import enter, press, visit
from tests.support.stock import add_homes
from tests.tracking.events.guests import send


@pytest.mark.slow
def test_staff_preview_a_search_as_a_member(page, console, desk):
    add_homes(desk, [home("near", 1, name="Near loft"), home("saved", 4, name="Saved cabin")])
    send(desk, "e", "favorite", "saved", member_id="*ann*")
    visit(page, f"{console.url}/?market=Nashville&strategy=personal")
    first = page.locator(".results .list .rows .row").first
    expect(first).to_contain_text("Near loft")
    press(page, "Filters")
    enter(page, "As member", "*ann*")
    expect(page.get_by_text("As member *ann*", exact=True)).to_be_visible()
    expect(first).to_contain_text("Saved cabin")
