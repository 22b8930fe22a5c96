import pytest
from playwright.sync_api import expect

from rankdesk.analysis.learning.runs import list_runs
from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy, delete_strategy
from tests.analysis.learning.stored_runs import finish_run, report_on, store_run
from tests.strategies.builders import home
from tests.support.browsing import choose, click_twice, press, visit
from tests.support.stock import add_homes


@pytest.mark.slow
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
    assert [arm.strategy for arm in desk.snapshot().registry.running_experiments[market.id].arms] == [
        "onion",
        "reviews",
    ]

    # That click changed the address twice, and one step back is enough.
    page.go_back()
    expect(page).to_have_url(f"{console.url}/learning")


@pytest.mark.slow
def test_the_forms_start_what_they_show_once_whatever_colleagues_do_meanwhile(desk, console, page):
    add_homes(desk, [home("a")])
    market = desk.snapshot().market("Nashville")
    copy_strategy(desk, SYSTEM, "onion", "mine")
    store_run(desk, market, report_on("reviews"))
    finishing, _ = store_run(desk, market), store_run(desk, market)
    visit(page, f"{console.url}/learning")
    dialog = page.get_by_role("dialog")
    click_twice(page.get_by_role("button", name="Cancel").first)
    expect(page.get_by_text("cancelled it")).to_be_visible()
    expect(page.get_by_text("not running any more")).to_have_count(0)

    press(page, "Start an A/B test")
    dialog.get_by_role("textbox", name="Name").fill("Cancelled")
    finish_run(desk, finishing)  # which must not close the form
    expect(page.get_by_text("It goes on if you leave this page")).to_have_count(0)
    publish(desk, SYSTEM, "capacity", "Nashville")
    press(dialog, "Start now")
    expect(dialog).to_contain_text("get “A: capacity”")
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()

    press(page, "Replay a strategy")
    choose(dialog, "Strategy", "mine")
    delete_strategy(desk, SYSTEM, "mine")
    copy_strategy(desk, SYSTEM, "priority", "mine")
    press(dialog, "Start")
    expect(dialog).to_contain_text("mine (version 1) has been deleted")
    press(dialog, "Drop my change")

    for typed in ("Cancelled", "Wanted"):
        press(page, "Train a model")
        expect(name := dialog.get_by_role("textbox", name="Save as")).to_have_value("learned Nashville")
        name.fill(typed)
        if typed == "Cancelled":
            dialog.get_by_role("button", name="Close").click()
            expect(dialog).to_be_hidden()
    click_twice(dialog.get_by_role("button", name="Start"))
    expect(page.get_by_text("Training needs at least 100 searches")).to_be_visible(timeout=60_000)
    expect(page.get_by_text("rankdesk import")).to_have_count(0)
    assert [run.plan.save_as for run in list_runs(desk, SYSTEM, market)] == ["Wanted", None, None, None]

    press(page, "Start an A/B test")
    expect(dialog.get_by_role("textbox", name="Name")).to_have_value("reviews in Nashville")
    click_twice(dialog.get_by_role("button", name="Start now"))
    page.wait_for_url("**/experiments?*")
    (test,) = desk.snapshot().registry.experiments
    assert [arm.strategy for arm in test.arms] == ["capacity", "reviews"]
