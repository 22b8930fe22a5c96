from playwright.sync_api import expect

from rankdesk.actors import SYSTEM
from rankdesk.forecast.runs import cancel_forecast
from tests.access.tab import open_tab
from tests.browsing import choose, enter, press, visit
from tests.forecast.kept import store_forecast
from tests.stock import add_homes
from tests.strategies.builders import home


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
    page.get_by_label("Name", exact=True).fill("Found")
    page.get_by_role("button", name="Save as a draft").click()
    page.wait_for_url("**/strategy_editor?*")
    assert desk.snapshot().library.find("Found").note.startswith("Try 2")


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
