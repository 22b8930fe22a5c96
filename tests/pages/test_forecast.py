import pytest
from playwright.sync_api import expect

from rankdesk.analysis.forecast.runs import cancel_forecast, list_forecasts
from rankdesk.core.actors import SYSTEM
from rankdesk.merchandising.publishing.publications import publish
from rankdesk.merchandising.publishing.versions import copy_strategy
from tests.analysis.forecast.stored_runs import store_forecast
from tests.console.access.tab import open_tab
from tests.strategies.builders import home
from tests.support.browsing import choose, click_twice, enter, press, visit
from tests.support.stock import add_homes


@pytest.mark.slow
def test_a_forecast_outlives_a_reload_and_a_point_of_the_frontier_becomes_a_draft(desk, console, page):
    # Only the review sort shows the well-reviewed home first, and guests much prefer it.
    plain = [home(name, 1, price=100, reviews=0, area="All") for name in "ab"]
    add_homes(desk, [*plain, home("loved", 1.1, price=100, reviews=999, rating=5, area="All")])
    market = desk.snapshot().market("Nashville")
    store_forecast(desk, market, "finished", "forecast", rival="distance")
    store_forecast(desk, market, "finished", "frontier")
    earlier, _ = (store_forecast(desk, market, "running", "forecast") for _ in range(2))
    visit(page, f"{console.url}/compare?view=forecast")
    choose(page, "Kept results", "reviews, distance")
    assert "strategies=reviews&strategies=distance&" in f"{page.url}&"
    expect(page.get_by_role("heading", name="“distance” earns the most")).to_be_in_viewport()

    page.get_by_role("button", name="Cancel").first.click()
    expect(page.get_by_text("The last forecast did not finish")).to_be_visible()

    press(page, "New forecast")
    enter(page, "Searches a month", 30)
    cancel_forecast(desk, SYSTEM, earlier)  # which must not close the form
    expect(page.get_by_text("It goes on if you leave this page")).to_have_count(0)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(page.get_by_role("heading", name="“reviews” earns the most")).to_be_in_viewport()
    expect(page.get_by_text("Clear: ahead in 3 of 3 runs.").first).to_be_in_viewport()

    page.get_by_text("Find a better strategy").click()
    expect(page.get_by_role("heading", name="Try 1 reaches the aim")).to_be_visible()
    page.locator('path[aria-roledescription="point"][aria-label*="Try 2"]').last.click()
    expect(page.get_by_text("One run only")).to_be_visible()
    page.get_by_role("textbox", name="Name").fill("Found")
    page.get_by_role("button", name="Save as a draft").click()
    page.wait_for_url("**/strategy_editor?*")
    assert desk.snapshot().registry.find("Found").note.startswith("Try 2")


def test_the_latest_forecast_is_cut_to_the_chosen_strategies_and_a_named_one_is_whole(desk, console):
    add_homes(desk, [home("a", price=100)])
    add_homes(desk, [home("b", price=100)], market="Basel")
    number = store_forecast(
        desk, desk.snapshot().market("Nashville"), "finished", "forecast", rival="distance"
    )
    with open_tab(console) as tab:

        def shown(more):
            return tab.open(f"compare?view=forecast&strategies=reviews&{more}").content.decode(
                errors="ignore"
            )

        assert "“distance” earns the most" in shown("strategies=distance")
        assert "Simulated figures" in (alone := shown("")) and "earns the most" not in alone
        assert "no forecast of these strategies" in shown("strategies=onion")
        assert "“distance” earns the most" in shown(f"forecast={number}")
        assert "Basel has no forecast yet" in shown(f"forecast={number}&market=Basel")
        assert "There is no forecast" in (gone := shown(f"forecast={number + 1}")) and "New forecast" in gone


def test_a_tab_that_is_behind_does_not_pin_the_previous_result(desk, console):
    add_homes(desk, [home("a", price=100)])
    market = desk.snapshot().market("Nashville")
    store_forecast(desk, market, "finished", "forecast")
    address = "compare?view=forecast&market=Nashville&strategies=reviews&strategies=onion"
    with open_tab(console) as tab:
        (box,) = [one for one in tab.open(address).elements("selectbox") if one.label == "Kept results"]
        store_forecast(desk, market, "finished", "forecast", asked_by="newer")
        for _ in range(2):  # a hidden tab goes on reporting what it last drew
            assert b"Run by newer" in tab.open(address, choices=[(box, box.options[0])]).content


@pytest.mark.slow
def test_a_colleagues_publication_changes_a_label_and_not_the_chosen_strategies(desk, console, page):
    add_homes(desk, [home("a", price=100)])
    visit(page, f"{console.url}/compare?view=forecast&strategies=onion&strategies=reviews")
    publish(desk, SYSTEM, "reviews", "Nashville")
    for view in ("Actual bookings", "Forecast"):
        page.get_by_role("radio", name=view).click()
        expect(page.get_by_text("reviews · live")).to_be_visible()
    choose(page, "Strategies", "distance")
    assert "strategies=onion&strategies=reviews&strategies=distance" in page.url


@pytest.mark.slow
def test_the_forecasts_forms_save_what_they_show_once(desk, console, page):
    add_homes(desk, [home("a", price=100, area="All")])
    market = desk.snapshot().market("Nashville")
    store_forecast(desk, market, "finished", "frontier")
    store_forecast(desk, market, "finished", "forecast", assumed={"review_pull": 9})
    visit(page, f"{console.url}/compare?view=forecast&strategies=reviews&strategies=onion")
    dialog = page.get_by_role("dialog")
    press(page, "New forecast")
    enter(dialog, "Months", 24)
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    press(page, "New forecast")
    expect(dialog.get_by_label("Months", exact=True)).to_have_value("1")
    enter(dialog, "Runs", 850)
    press(dialog, "Start")
    expect(dialog).to_be_visible()
    enter(dialog, "Runs", 50)
    enter(dialog, "Searches a month", 20_000)  # so that it lasts until it is cancelled
    click_twice(dialog.get_by_role("button", name="Start"))
    expect(dialog).to_be_hidden()
    started, *earlier = list_forecasts(desk, SYSTEM)
    assert (len(earlier), started.plan.runs, started.plan.months, started.plan.assumed) == (2, 50, 1, {})
    click_twice(page.get_by_role("button", name="Cancel"))
    expect(page.get_by_text("The last forecast did not finish")).to_be_visible()
    expect(page.get_by_text("not running any more")).to_have_count(0)

    page.get_by_role("radio", name="Find a better strategy").click()
    name = page.get_by_role("textbox", name="Name")
    name.fill("Found")
    copy_strategy(desk, SYSTEM, "onion", "Found")
    press(page, "Save as a draft")
    expect(page.get_by_text("There is already a strategy")).to_be_visible()
    name.fill("Found too")
    click_twice(page.get_by_role("button", name="Save as a draft"))
    page.wait_for_url("**/strategy_editor?*")
    expect(page.get_by_text("There is already a strategy")).to_have_count(0)
    assert desk.snapshot().registry.find("Found too").note.startswith("Try 1")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 820])
def test_the_frontier_and_its_details_fit_a_narrow_screen(desk, console, page, width):
    add_homes(desk, [home("a", price=100)])
    store_forecast(desk, desk.snapshot().market("Nashville"), "finished", "frontier")
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, f"{console.url}/compare?view=frontier")
    chart = page.get_by_test_id("stVegaLiteChart").bounding_box()
    button = page.get_by_role("button", name="Save as a draft").bounding_box()
    assert chart["width"] > 0.8 * width and button["x"] + button["width"] < width


def test_a_named_forecast_agrees_with_the_summary_of_the_chosen_strategies(desk, console):
    add_homes(desk, [home("a", price=100)])
    number = store_forecast(
        desk, desk.snapshot().market("Nashville"), "finished", "forecast", best="distance"
    )
    with open_tab(console) as tab:
        shown = tab.open(f"compare?view=forecast&forecast={number}&strategies=reviews&strategies=onion")
    assert "“onion” earns the most" in shown.content.decode(errors="ignore")


@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 820])
def test_the_summary_keeps_its_bars_and_choices_on_a_narrow_screen(desk, console, page, width):
    add_homes(desk, [home(f"h{n}", n, price=100, owner_id=f"o{n % 3}", area="All") for n in range(6)])
    copy_strategy(desk, SYSTEM, "onion", "Groups and newcomers first")
    publish(desk, SYSTEM, "Groups and newcomers first", "Nashville")
    page.set_viewport_size({"width": width, "height": 800})
    visit(page, f"{console.url}/compare")
    assert page.locator(".bars i").first.bounding_box()["width"] > 60
    assert page.locator(".figures thead th").first.bounding_box()["width"] > 90
    expect(page.get_by_test_id("stMultiSelect").get_by_text("capacity")).to_be_in_viewport(ratio=0.9)
