from playwright.sync_api import expect

from tests.browsing import press, visit
from tests.learning.kept import report_on, store_run
from tests.stock import add_homes
from tests.strategies.builders import home


def test_training_runs_beside_the_page_and_a_report_leads_to_a_test(desk, console, page):
    add_homes(desk, [home("a")])
    market = desk.snapshot().market("Nashville")
    store_run(desk, market, report_on("reviews"))
    visit(page, f"{console.url}/learning")
    expect(page.get_by_role("heading", name="“reviews” puts booked homes higher")).to_be_in_viewport()
    expect(page.get_by_text("It may only be repeating the old order")).to_be_in_viewport()
    page.emulate_media(color_scheme="dark")
    expect(page.locator("svg text", has_text="onion (live)").first).to_have_css("fill", "rgb(232, 237, 239)")

    press(page, "Train a model")
    page.get_by_role("button", name="Start", exact=True).click()
    expect(page.get_by_text("Training needs at least 100 searches")).to_be_visible(timeout=60_000)

    press(page, "Start an A/B test")
    press(page, "Start now")
    page.wait_for_url("**/experiments?*")
    assert [arm.strategy for arm in desk.snapshot().library.running[market.id].arms] == ["onion", "reviews"]

    # That click changed the address twice, and one step back is enough.
    page.go_back()
    expect(page).to_have_url(f"{console.url}/learning")
